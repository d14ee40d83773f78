"""llama.cpp, through upstream's llama-bench."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from benchfleet_agents.protocol import PROGRAMS
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.runtimes.base import Lacks, Runner, Runtime, try_program
from benchfleet_worker.transports.base import Bundle, Platform
from benchfleet_worker.transports.local import LocalTransport

PROGRAM = "llama-bench"


class LlamaCpp(Runtime):
    """Every backend is on offer, since a job may bring its own build, and only a build can list its GPUs."""

    remedy = f"put a {PROGRAM} on the worker's PATH; without one, a job downloads an official release"

    @property
    def on_demand(self) -> bool:
        return not shutil.which(PROGRAM)

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        from benchfleet_worker.native.build import why_no_agent

        return dict.fromkeys(self.spec.backends, why_no_agent(platform) if packages is None else None)

    def examine(self, config: WorkerConfig) -> str | None:
        from benchfleet_worker.runtimes.llamacpp.output import listed_gpus

        if not (program := shutil.which(PROGRAM)):
            return None
        gpus = listed_gpus(try_program([program, "--list-devices"], whole=True))
        found = ", ".join(f"{gpu.description} ({gpu.backend})" for gpu in gpus) or "no GPU"
        return f"{program} starts, and finds {found}"

    def warm_up(self, local: LocalTransport) -> None:
        local.warm_up(PROGRAMS)

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        from benchfleet_worker.runtimes.llamacpp.bench_runner import BenchRunner

        return BenchRunner(case, device, bundles, home)
