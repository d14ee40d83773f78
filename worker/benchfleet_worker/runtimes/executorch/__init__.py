"""ExecuTorch: its wheel where a device's Python has it, and the user's build of its runner elsewhere."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.errors import missing_extra
from benchfleet_contract.runtimes.executorch import brings_runner
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.environments.recipes import Recipe
from benchfleet_worker.runtimes.base import IDLE_BLAS, Lacks, Runner, Runtime, try_program
from benchfleet_worker.transports.base import Bundle, Platform

# A wheel is linked against one PyTorch, but asks for the newest: it may not load, and is gigabytes of CUDA.
_TORCH_BY_RELEASE = {"1.1": "2.10.0", "1.2": "2.11.0", "1.3": "2.12.0"}
_TORCH_BY_RELEASE |= dict.fromkeys(("1.4", "1.5", "1.6"), "2.13.0")
_CUDA_RUNTIME = "nvidia-cuda-runtime>=13,<14; sys_platform == 'linux'"  # 1.6 links to it, GPU or not.
_PHONES_ONLY: Lacks = {
    "vulkan": "its wheel has no Vulkan backend, so that runs only on phones",
    "qnn": "its wheel can only emulate Qualcomm's NPU, so that runs only on phones",
}


class ExecuTorch(Runtime):
    agent = "executorch_method"
    variables = IDLE_BLAS
    needs = ("executorch", "torch", "numpy")
    distribution = "executorch"
    remedy = missing_extra("ExecuTorch", "executorch")

    def on_host(self, kind: DeviceKind, config: WorkerConfig) -> Lacks:
        return {name: _PHONES_ONLY.get(name, lack) for name, lack in super().on_host(kind, config).items()}

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        """Whatever is installed, a case can bring the runner."""
        lacks = {} if kind == "android" else _PHONES_ONLY
        return {backend: lacks.get(backend) for backend in self.spec.backends}

    def examine(self, config: WorkerConfig) -> str | None:
        """Importing the package alone would load none of the runtime."""
        if not self.is_installed:
            return None
        code = f"from benchfleet_agents.runtimes.{self.agent} import VERSION; print(VERSION)"
        return f"executorch {try_program([sys.executable, '-P', '-c', code], self.variables)} loads"

    def recipe(self, case: Case, device: LabDevice) -> Recipe | None:
        """The rest of what its wheel asks for is the exporter's. An unknown release gets it all."""
        if (recipe := super().recipe(case, device)) is None:
            return None
        named = re.search(r"(\d+\.\d+)\.", recipe.wheel.entry if recipe.wheel else recipe.requirements[0])
        if not named or named[1] not in _TORCH_BY_RELEASE:
            return recipe
        base = (f"torch=={_TORCH_BY_RELEASE[named[1]]}", *[_CUDA_RUNTIME] * (named[1] == "1.6"))
        return replace(recipe, base=base, with_dependencies=False)

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        from benchfleet_worker.runtimes.executorch.executor_runner import ExecutorRunner
        from benchfleet_worker.runtimes.executorch.wheel_runner import WheelRunner

        return (ExecutorRunner if brings_runner(case) else WheelRunner)(case, device, bundles, home)
