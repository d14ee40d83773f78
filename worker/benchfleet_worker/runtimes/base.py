"""What every runtime provides."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from pydantic import JsonValue

from benchfleet_agents.runtimes import AGENT_VARIABLE
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.errors import BenchfleetError
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.results import Caveat
from benchfleet_contract.runtimes import RuntimeSpec
from benchfleet_worker.attempts.agent import Agent, Loaded, Report
from benchfleet_worker.attempts.timing import Plan, Times
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.devices.cores import affinity_for
from benchfleet_worker.environments.recipes import Recipe, wheel_recipe
from benchfleet_worker.faults import JobFault
from benchfleet_worker.transports.base import Bundle, Platform, Process
from benchfleet_worker.transports.local import LocalTransport

if TYPE_CHECKING:
    from benchfleet_worker.answers.checker import Checker

TRIAL_S = 45
NVIDIA_BACKENDS = ("cuda", "tensorrt")
# NumPy only holds the inputs, and its BLAS threads would spin beside the runtime's own.
IDLE_BLAS = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
Lacks = Mapping[str | None, str | None]
"""Each backend that is offered, with why it can't be used, or None if it can."""


@dataclass(frozen=True)
class Ready:
    """What is known of a run once its agent is ready to measure."""

    loaded: Loaded
    environment: dict[str, JsonValue] = field(default_factory=dict)
    caveats: Sequence[Caveat] = ()
    inputs_per_run: int | None = None
    items_per_run: float | None = None
    requests_per_run: int = 1


class Runner(Protocol):
    """One case on one device. `folders` are where the device holds `bundles`, in their order."""

    @property
    def bundles(self) -> Sequence[Bundle]: ...

    def launch(self, folders: Sequence[str]) -> Process: ...

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        """Load the model and bind its inputs."""


@runtime_checkable
class TimesItself(Protocol):
    """What a Runner provides as well if an upstream program loads and times the model."""

    def time(self, agent: Agent, folders: Sequence[str], plan: Plan) -> tuple[Ready, Times, Report]:
        """Its Ready replaces that of `prepare`."""


@runtime_checkable
class Inspectable(Protocol):
    """What a Runner provides as well if its runtime can be checked and profiled."""

    @property
    def checker(self) -> "Checker | None":
        """None if the case asks for no check."""

    def prepare_reference(self, agent: Agent, folders: Sequence[str]) -> None:
        """Load the model on the CPU, unoptimised, and bind the inputs that `prepare` last did."""

    def prepare_profile(self, agent: Agent, folders: Sequence[str]) -> Ready:
        """As `prepare`, with the profiler on."""

    def operator_times(self, trace: bytes) -> list[OperatorTime]:
        """What the agent's answer to `profile` says, slowest first."""


class Runtime:
    """A runtime on the worker. As it stands, it runs `agent` in a Python that has the modules in `needs`."""

    agent: str | Path | None = None
    """Whose `load` the Python agent calls: a module of `benchfleet_agents.runtimes`, or a plug-in's path."""
    variables: Mapping[str, str] = {}
    """Set before `agent` is imported, and for the native agent."""
    needs: tuple[str, ...] = ()
    """The runtime's own module comes first."""
    distribution: str | None = None
    """What pip installs for a `runtime_version`, and for a host that lacks it."""
    with_dependencies = True
    """Without them, its environment has only NumPy and `also_installs`."""
    also_installs: tuple[str, ...] = ()
    numpy_2_since = "0"
    has_native_agent = False
    """With no `agent`, the native one runs every case."""

    def __init__(self, spec: RuntimeSpec) -> None:
        self.spec = spec

    @property
    def start_variables(self) -> dict[str, str]:
        """Those of its Python agent on this machine."""
        return {**self.variables, AGENT_VARIABLE: str(self.agent or "")}

    @property
    def is_installed(self) -> bool:
        return all(find_spec(name.partition(".")[0]) for name in self.needs)

    @property
    def on_demand(self) -> bool:
        """Whether a job on this machine installs or downloads it, because the worker lacks it."""
        return bool(self.distribution and not self.is_installed and find_spec("pip"))

    @property
    def remedy(self) -> str:
        """For a host that lacks it."""
        return f"install {self.distribution or ' and '.join(self.needs)} in the worker's Python"

    def on_host(self, kind: DeviceKind, config: WorkerConfig) -> Lacks:
        """For this machine's CPU or one of its GPUs."""
        backends = [
            each for each in self.spec.backends if kind != "gpu" or each in (*NVIDIA_BACKENDS, "vulkan")
        ]
        return dict.fromkeys(backends, None if self.is_installed or self.on_demand else self.remedy)

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        """For a phone or a board, GPUs included. `packages` are its Python's, if it has one."""
        lacking = [name for name in self.needs if name not in (packages or {})]
        lack = f"its Python lacks {' and '.join(lacking)}" if lacking else None
        return dict.fromkeys(
            self.spec.backends, "it has no Python 3.9 or newer" if packages is None else lack
        )

    def examine(self, config: WorkerConfig) -> str | None:
        """For `doctor`: what worked, or None if it is not installed. Raises if it is broken."""
        if not self.needs:
            return "needs nothing installed"
        if not self.is_installed:
            return None
        code = f"import {', '.join(self.needs)}; print(getattr({self.needs[0]}, '__version__', ''))"
        return f"{self.needs[0]} {try_program([sys.executable, '-P', '-c', code], self.variables)} loads"

    def warm_up(self, local: LocalTransport) -> None:
        """Begin whatever makes the first job on this machine start sooner. Returns at once."""

    def recipe(self, case: Case, device: LabDevice) -> Recipe | None:
        """The environment that a case needs on the worker's host, if the worker's own won't do."""
        if self.distribution is None:
            return None
        return wheel_recipe(
            case,
            self.distribution,
            case.runtime_version,
            also=self.also_installs,
            with_dependencies=self.with_dependencies,
            numpy_2_since=self.numpy_2_since,
            module=self.needs[0].partition(".")[0] if self.needs else None,
            on_demand=self.on_demand,
        )

    def usual_threads(self, case: Case, device: LabDevice) -> int:
        """What streams share out, where a case gives no `threads`."""
        if affinity := affinity_for(case, device):
            return len(affinity)
        counters = device.conditions(None).cpu
        return counters.cores if counters else len(device.cpu_frequencies_khz())

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        from benchfleet_worker.runtimes.launch import ModelRunner

        return ModelRunner(case, device, bundles, home)


def try_program(argv: Sequence[str], variables: Mapping[str, str] = {}, *, whole: bool = False) -> str:
    """Unless `whole`, the last line printed. Its own process, as a bad driver crashes whoever loads it."""
    try:
        ran = subprocess.run(
            argv, capture_output=True, text=True, timeout=TRIAL_S, env={**os.environ, **variables}
        )
    except subprocess.TimeoutExpired:
        raise BenchfleetError(f"{argv[0]} gave no answer within {TRIAL_S} s") from None
    if ran.returncode:
        last_words = ran.stderr.strip().rpartition("\n")[2]
        raise BenchfleetError(last_words or f"{argv[0]} ended with status {ran.returncode}")
    return ran.stdout if whole else ran.stdout.strip().rpartition("\n")[2]


def backend_caveats(case: Case, loaded: Loaded) -> list[Caveat]:
    """The notes on where a loaded model runs. Raises if its time would not be that backend's."""
    caveats = []
    if left := loaded.cpu_fallback_nodes:
        if left >= (loaded.nodes or left + 1):
            raise JobFault(
                f"The {case.backend} backend takes no node of this model: all {left} would run on the CPU"
            )
        where = "the runtime's own kernels" if case.backend == "xnnpack" else "the CPU"
        message = f"{left} of {loaded.nodes or 'the'} nodes ran on {where}, not {case.backend}."
        caveats.append(Caveat(code="cpu_fallback", message=message))
    if loaded.environment.get("software_gpu"):
        if not case.allow_software_gpu:
            adapter = loaded.environment.get("adapter") or loaded.environment.get("gpu")
            raise JobFault(
                f"{case.backend} would run on {adapter}, a software GPU, so the time would be the CPU's. "
                "Install the GPU's driver, or add --allow-software-gpu to time it in a series of its own."
            )
        message = "The GPU was emulated on the CPU, so this says nothing about a real one."
        caveats.append(Caveat(code="software_gpu", message=message))
    return caveats
