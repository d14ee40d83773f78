"""A machine at the end of an SSH link, and its CPU and GPUs as lab devices."""

import logging
import posixpath
from urllib.parse import quote

from pydantic import JsonValue

from benchfleet_contract.conditions import Conditions
from benchfleet_contract.devices import DeviceReport
from benchfleet_worker.config_ssh import SshSettings, short_name
from benchfleet_worker.devices.cuda import CudaDevice
from benchfleet_worker.devices.ssh import probe
from benchfleet_worker.faults import LabFault
from benchfleet_worker.runtimes.registry import needed_modules, remote_offers
from benchfleet_worker.sensors.remote import BOARD, RemoteSensors, gpu_script
from benchfleet_worker.transports.base import Process, RemotePython
from benchfleet_worker.transports.ssh.connection import SILENCE_S, SshLink
from benchfleet_worker.transports.ssh.hosts import Refused
from benchfleet_worker.transports.ssh.shell import SshShell
from benchfleet_worker.transports.ssh.transport import SshTransport, Workspace

log = logging.getLogger(__name__)

_QUERY_TIMEOUT_S = 45.0


class _BoardDevice:
    default_cooldown_s = 0.0
    reads_quietly = False

    def __init__(self, board: "Board", report: DeviceReport, sensing: str = BOARD) -> None:
        self.board = board
        self.described = report
        self.transport = board.new_transport()
        self._sensors = RemoteSensors(self._ask, sensing)

    def report(self) -> DeviceReport:
        trouble = self.board.trouble
        if trouble is None:
            return self.described.model_copy(update=self._sensors.live())
        state = "unauthorized" if isinstance(trouble, Refused) else "offline"
        return self.described.model_copy(update={"state": state, "remedy": str(trouble)})

    def conditions(self, agent: Process | None = None) -> Conditions:
        return self._sensors.read(agent)

    def cpu_frequencies_khz(self) -> dict[int, int]:
        return self.describe().frequencies_khz

    def reconnect(self) -> None:
        self.transport.shell.link.close()
        self.board.check()
        if trouble := self.board.trouble:
            raise trouble

    def describe(self) -> probe.Description:
        return probe.parse_description(self._ask(probe.DESCRIBE_SCRIPT))

    def _ask(self, script: str) -> str:
        return self.transport.shell.run(script, timeout_s=_QUERY_TIMEOUT_S)


class BoardCpu(_BoardDevice):
    def environment(self) -> dict[str, JsonValue]:
        found = self.describe()
        return {
            "os": found.facts["os"],
            "hardware": found.model,
            "arch": found.platform.arch,
            "cpus": found.cpus,
        }


class BoardGpu(_BoardDevice):
    def __init__(self, board: "Board", report: DeviceReport, cuda: CudaDevice | None) -> None:
        # A Jetson's GPU is on its processor's die, and among its thermal zones.
        sensing = gpu_script(cuda.gpu_uuid, is_whole=cuda.instance is None) if cuda else BOARD
        super().__init__(board, report, sensing)
        self._uuid = cuda.uuid if cuda else None
        self.gpu_uuid = cuda.gpu_uuid if cuda else None
        self.agent_env = {"CUDA_VISIBLE_DEVICES": self._uuid or "0"}

    def environment(self) -> dict[str, JsonValue]:
        found = self.describe()
        gpu = next((gpu for gpu in found.gpus if gpu.uuid == self._uuid), None)
        if gpu is None:
            raise LabFault(f"nvidia-smi on {self.board.name} no longer lists the GPU {self._uuid}")
        return {
            "os": found.facts["os"],
            "hardware": gpu.model,
            "driver": gpu.driver,
            "arch": found.platform.arch,
            "host_cpu": found.model,
        }

    def memory_mb(self, process: Process) -> float | None:
        """Unknown, because running nvidia-smi beside a measurement would disturb it."""
        return None


class Board:
    def __init__(
        self, worker: str, host: str, settings: SshSettings, limit_bytes: int, silence_s: float = SILENCE_S
    ) -> None:
        self.name = short_name(host)
        self._host, self._settings, self._silence_s = host, settings, silence_s
        # One writer a folder, even where boards share a home over NFS or workers share a board.
        self._cache_folder = posixpath.join(
            settings.cache_folder.removeprefix("~/"), quote(worker, safe=""), quote(host, safe="@")
        )
        self._workspace = Workspace(limit_bytes)
        self._fault: LabFault | None = LabFault(f"Connecting to {host}.")
        self._key = f"ssh:{worker[:70]}:{host}"
        self.cpu = BoardCpu(self, DeviceReport(key=self._key, suggested_name=self.name, kind="ssh"))
        self.gpus: dict[str, BoardGpu] = {}

    @property
    def devices(self) -> list[BoardCpu | BoardGpu]:
        return [self.cpu, *self.gpus.values()]

    @property
    def trouble(self) -> LabFault | None:
        link = self.cpu.transport.shell.link
        return self._fault or (None if link.connected else link.lost())

    def new_transport(self) -> SshTransport:
        link = SshLink(self._host, self._settings.config_file, self._silence_s)
        return SshTransport(SshShell(link), self._workspace)

    def check(self) -> None:
        """Connect if need be and ask what it has. This blocks for as long as the board takes."""
        self._fault = self.trouble
        try:
            self._admit(self.cpu.describe(), self._find_python())
            self._fault = None
        except LabFault as fault:
            if str(fault) != str(self._fault):
                log.warning("SSH host %s: %s", self._host, fault)
            self._fault = fault

    def close(self) -> None:
        for device in self.devices:
            device.transport.shell.link.close()

    def _find_python(self) -> RemotePython | None:
        chosen = self._settings.python_for(self._host)
        script = probe.python_script(chosen or "python3")
        python = probe.parse_python(self.cpu.transport.shell.run(script, timeout_s=_QUERY_TIMEOUT_S))
        if isinstance(python, RemotePython):
            return python
        if chosen:
            raise LabFault(f"Can't use {chosen}: {python}. Mend `ssh.python` in the worker's configuration.")
        return None

    def _admit(self, found: probe.Description, python: RemotePython | None) -> None:
        if not found.platform.system.startswith("linux"):
            raise LabFault(f"It runs {found.facts['os']}, and an SSH device must run Linux.")
        space = self._workspace
        space.root = posixpath.join(found.home, self._cache_folder)
        space.platform, space.python = found.platform, python
        packages = python.packages if python else None
        facts = found.facts | {"ssh": self._host, "python": python.version if python else "none"}
        runtimes = {*needed_modules()} - {"numpy"}
        facts |= {
            name: v for name, v in (packages or {}).items() if v and name.removesuffix("-gpu") in runtimes
        }
        machine = f"host:{found.boot_id}"
        self.cpu.described = DeviceReport(
            key=self._key,
            suggested_name=self.name,
            kind="ssh",
            model=found.model,
            offers=tuple(remote_offers("ssh", found.platform, packages)),
            claims={machine: "exclusive"},
            facts=facts,
        )
        gpus = {}
        for gpu in found.gpus:
            report = DeviceReport(
                key=f"gpu:{gpu.uuid or self._key}",
                suggested_name=f"{self.name}-{gpu.cuda.suffix if gpu.cuda else 'gpu0'}",
                kind="gpu",
                model=gpu.model,
                offers=tuple(remote_offers("gpu", found.platform, packages)),
                claims={machine: "shared", **(gpu.cuda.claims if gpu.cuda else {})},
                facts=facts | {"driver": gpu.driver} | ({"uuid": gpu.uuid} if gpu.uuid else {}),
            )
            gpus[report.key] = self.gpus.get(report.key) or BoardGpu(self, report, gpu.cuda)
            gpus[report.key].described = report
        for key in self.gpus.keys() - gpus.keys():
            self.gpus[key].transport.shell.link.close()
        self.gpus = gpus
