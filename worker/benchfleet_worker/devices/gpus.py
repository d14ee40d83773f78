"""This machine's NVIDIA GPUs, through NVML, which opens no CUDA context."""

import logging
import platform
from collections.abc import Callable, Sequence
from typing import Any

import pynvml
from pydantic import JsonValue

from benchfleet_contract.conditions import Conditions
from benchfleet_contract.devices import DeviceReport, Offer
from benchfleet_worker.devices.host import cpu_model, host_facts, host_frequencies_khz, host_resource, os_name
from benchfleet_worker.faults import LabFault
from benchfleet_worker.sensors import local, nvidia
from benchfleet_worker.transports.base import Process
from benchfleet_worker.transports.local import LocalTransport

log = logging.getLogger(__name__)


class GpuDevice:
    default_cooldown_s = 0.0
    reads_quietly = True

    def __init__(self, worker: str, index: int, transport: LocalTransport, offers: Sequence[Offer]) -> None:
        self.transport = transport
        self._handle: Any = pynvml.nvmlDeviceGetHandleByIndex(index)
        uuid = pynvml.nvmlDeviceGetUUID(self._handle)
        self.agent_env = {"CUDA_VISIBLE_DEVICES": uuid}
        self._report = DeviceReport(
            key=f"gpu:{uuid}",
            suggested_name=f"{worker}-gpu{index}",
            kind="gpu",
            model=pynvml.nvmlDeviceGetName(self._handle),
            offers=tuple(offers),
            claims={host_resource(): "shared"},
            facts=host_facts() | {"uuid": uuid, "driver": pynvml.nvmlSystemGetDriverVersion()},
        )

    def refresh(self) -> None:
        reading: dict[str, object] = {"state": "online", "remedy": None, "temperature_c": None}
        try:
            celsius = pynvml.nvmlDeviceGetTemperature(self._handle, pynvml.NVML_TEMPERATURE_GPU)
            reading["temperature_c"] = float(celsius)
        except pynvml.NVMLError as error:
            if error.value == pynvml.NVML_ERROR_GPU_IS_LOST:
                reading |= {"state": "offline", "remedy": "The GPU has fallen off the bus. Reboot its host."}
        self._report = self._report.model_copy(update=reading)

    def conditions(self, agent: Process | None = None) -> Conditions:
        clocks = {"sm": pynvml.NVML_CLOCK_SM, "memory": pynvml.NVML_CLOCK_MEM}
        milliwatts = self._ask(pynvml.nvmlDeviceGetPowerUsage)
        found = nvidia.gpu_conditions(
            self._ask(pynvml.nvmlDeviceGetTemperature, pynvml.NVML_TEMPERATURE_GPU),
            {name: self._ask(pynvml.nvmlDeviceGetClockInfo, clock) for name, clock in clocks.items()},
            None if milliwatts is None else milliwatts / 1000,
            # The older of its two names, which every driver has.
            self._ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons),
        )
        users = self._ask(pynvml.nvmlDeviceGetComputeRunningProcesses)
        others = (
            None if users is None else nvidia.other_processes([u.pid for u in users], local.family(agent))
        )
        return found.model_copy(update={"other_processes": others, "cpu": local.cpu_counters(agent)})

    def _ask(self, query: Callable[..., Any], *arguments: int) -> Any:
        """None for what this GPU or driver can't tell."""
        try:
            return query(self._handle, *arguments)
        except pynvml.NVMLError:
            return None

    def report(self) -> DeviceReport:
        return self._report

    def environment(self) -> dict[str, JsonValue]:
        try:
            driver = pynvml.nvmlSystemGetDriverVersion()
        except pynvml.NVMLError as error:
            raise LabFault(f"The NVIDIA driver does not answer: {error}") from error
        return {
            "os": os_name(),
            "hardware": self._report.model,
            "driver": driver,
            "arch": platform.machine(),
            "host_cpu": cpu_model(),
        }

    def cpu_frequencies_khz(self) -> dict[int, int]:
        return host_frequencies_khz()

    def memory_mb(self, process: Process) -> float | None:
        """None in most containers, where NVML gives the host's process ids."""
        pid = getattr(process, "pid", None)
        try:
            processes = pynvml.nvmlDeviceGetComputeRunningProcesses(self._handle)
        except pynvml.NVMLError:
            return None
        used = [user.usedGpuMemory for user in processes if user.pid == pid]
        return used[0] / 2**20 if len(used) == 1 and used[0] else None


class GpuSource:
    def __init__(self, worker: str, transport: LocalTransport, offers: Sequence[Offer]) -> None:
        self._gpus: list[GpuDevice] = []
        try:
            pynvml.nvmlInit()
            count = pynvml.nvmlDeviceGetCount()
        except pynvml.NVMLError as error:
            if error.value != pynvml.NVML_ERROR_LIBRARY_NOT_FOUND:
                log.warning("NVIDIA GPUs can't be listed: %s", error)
            return
        for index in range(count):
            try:
                self._gpus.append(GpuDevice(worker, index, transport, offers))
            except pynvml.NVMLError as error:
                log.warning("Leaving out GPU %d: %s", index, error)

    def scan(self) -> Sequence[GpuDevice]:
        for gpu in self._gpus:
            gpu.refresh()
        return self._gpus
