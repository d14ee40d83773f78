"""Which agent runs a case, and how it is started, for any runtime on any transport."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import JsonValue

import benchfleet_agents
from benchfleet_agents.protocol import PROGRAMS
from benchfleet_agents.runtimes import AGENT_VARIABLE
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_worker.attempts.agent import Agent
from benchfleet_worker.containment.confinement import allow_reading
from benchfleet_worker.devices.base import Gpu, LabDevice
from benchfleet_worker.devices.cores import affinity_for
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Ready
from benchfleet_worker.runtimes.registry import recipe_for, runtime_named
from benchfleet_worker.transports.base import Bundle, Command, HasPython, Process, Transport
from benchfleet_worker.transports.forks import agent_argv
from benchfleet_worker.transports.local import LocalTransport

if TYPE_CHECKING:
    from benchfleet_worker.inputs.upstream import Upstream

_PACKAGE_FILE = "benchfleet_agents.zip"
# The working directory must not shadow the board's packages.
_REMOTE_BOOTSTRAP = (
    "import sys; sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)];"
    " from benchfleet_agents.__main__ import main; main()"
)


class AgentLauncher:
    """The Python agent where the device's Python has what the runtime needs, else the native one."""

    def __init__(self, case: Case, device: LabDevice, home: Path, *, for_programs: bool = False) -> None:
        """An agent `for_programs` loads no runtime, and only answers `execute`."""
        runtime = runtime_named(case.runtime)
        self._runtime, self._start = case.runtime, runtime.start_variables
        self._plugin = runtime.agent if isinstance(runtime.agent, Path) else None
        self._transport = device.transport
        self._env = {**runtime.variables, **(device.agent_env if isinstance(device, Gpu) else {})}
        self._library = case.runtime_library
        self.recipe = recipe = None if for_programs else recipe_for(case, device)
        self._environment_python = recipe.python(home) if recipe else None
        if for_programs:
            self._runtime, self._start, self._plugin = PROGRAMS, {}, None
        elif self._environment_python is None and case.backend in ("cuda", "tensorrt"):
            # A build that bundles its CUDA plug-in starts CUDA when it is imported, which no fork survives.
            self._environment_python = sys.executable if isinstance(self._transport, LocalTransport) else None
        allow_reading(filter(None, [recipe.folder(home) if recipe else None, self._plugin]))
        obstacle = None
        if for_programs:
            obstacle = why_no_python(self._transport, ())
        elif runtime.agent is None and runtime.has_native_agent:
            obstacle = f"only the native agent runs {case.runtime}"
        elif recipe is None:
            obstacle = "it brings a runtime library" if case.runtime_library else None
            obstacle = obstacle or why_no_python(self._transport, runtime.needs)
            obstacle = obstacle or _other_release(case, device, runtime.distribution)
        if obstacle and case.backend in ("cuda", "tensorrt") and case.runtime_version and not for_programs:
            raise JobFault(f"Only the Python agent runs {case.backend}, and {obstacle}")
        if obstacle and (case.agent == "python" or not (runtime.has_native_agent or for_programs)):
            raise JobFault(f"The Python agent can't run this case: {obstacle}")
        self.native = case.agent == "native" or obstacle is not None
        self.bundles: list[Bundle] = []
        """What must be staged for the agent: one bundle, or none for Python on this host."""
        if self.native:
            from benchfleet_worker.native.build import agent_bundle

            packages = recipe.site_packages(home) if recipe else None
            self.bundles = [agent_bundle(self._transport.platform, home, packages)]
        elif not isinstance(self._transport, LocalTransport):
            self.bundles = [_package_bundle(home, self._plugin)]

    @property
    def environment(self) -> dict[str, JsonValue]:
        """What a result records of the choice."""
        build = {"runtime_library_sha256": self._library.digest} if self._library else {}
        return {"agent": "native" if self.native else "python", **build}

    def launch(
        self, folders: Sequence[str], env: Mapping[str, str] | None = None, own_folder: str | None = None
    ) -> Process:
        """`folders` begins with where the device holds `bundles`. A board removes `own_folder` afterwards."""
        transport, env = self._transport, {**(env or {}), **self._env}
        if self.native:
            from benchfleet_worker.native.build import AGENT_FILE

            return transport.launch(Command([f"{folders[0]}/{AGENT_FILE}"], env))
        own = self._start
        if self._environment_python:
            # No warm parent: one for each build would pile up, and outlive its environment.
            return transport.launch(Command(agent_argv(self._runtime, self._environment_python), env | own))
        if isinstance(transport, LocalTransport):
            return transport.fork_agent(self._runtime, env, start=own)
        assert isinstance(transport, HasPython) and transport.python
        package = f"{folders[0]}/{_PACKAGE_FILE}"
        if self._plugin:
            own = own | {AGENT_VARIABLE: f"{package}/plugin/{self._plugin.name}"}
        # Bytecode written beside a staged file would break its bundle's seal.
        argv = [transport.python.executable, "-B", "-c", _REMOTE_BOOTSTRAP, package, self._runtime]
        return transport.launch(Command(argv, env | own, folder=own_folder))


class ModelRunner:
    """A model whose agent describes its inputs, for the worker to size and fill.

    Where the runtime's spec has `INSPECTION`, its agent also answers `outputs` and `profile`.
    """

    reads_onnx = False

    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        # NumPy is imported here rather than at start-up, while the agent's parent is still warming up.
        from benchfleet_worker.runtimes.feeding import Feeder

        self.case = case
        self.feeder = Feeder(case, bundles, self.reads_onnx)
        self.checker = None
        if case.expect or case.check:
            from benchfleet_worker.answers.checker import Checker

            self.checker = Checker(case, bundles)
        self.affinity = affinity_for(case, device)
        self.threads = case.threads or (len(self.affinity) if self.affinity else None)
        self.launcher = AgentLauncher(case, device, home)
        self.bundles = [bundles[case.model], *self.launcher.bundles]

    def launch(self, folders: Sequence[str]) -> Process:
        return self.launcher.launch(folders[1:])

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        is_asked = bool(self.checker or self.feeder.example)
        return self.load_and_bind(agent, self.request(folders) | {"outputs": is_asked})

    def feed_from(self, upstream: "Upstream") -> None:
        self.feeder.upstream = upstream

    def can_rebind(self, *, reshaped: bool) -> bool:
        return not reshaped

    def prepare_reference(self, agent: Agent, folders: Sequence[str]) -> None:
        agent.load(self.request(folders) | self.plain_cpu() | {"outputs": True})
        agent.bind(self.feeder.tensors)

    def prepare_profile(self, agent: Agent, folders: Sequence[str]) -> Ready:
        return self.load_and_bind(agent, self.request(folders) | {"profile": True})

    def operator_times(self, trace: bytes) -> list[OperatorTime]:
        from benchfleet_worker.answers.traces import listed_times

        return listed_times(trace)

    def load_and_bind(self, agent: Agent, request: dict[str, object]) -> Ready:
        loaded = agent.load(request)
        return self.recorded(self.feeder.bind(agent, loaded, self.feeder.shapes(loaded)))

    def plain_cpu(self) -> dict[str, object]:
        """What `check cpu` changes in the request. The options that choose the work stay."""
        spec = RUNTIMES.load(self.case.runtime)
        chosen = self.case.options.items()
        kept = {name: value for name, value in chosen if (it := spec.option(name)) and not it.same_work}
        return {"backend": spec.backends[0], "options": kept}

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        """What the agent's `load` gets."""
        return {
            "runtime": self.case.runtime,
            "model": f"{folders[0]}/{self.case.model.entry}",
            "backend": self.case.backend,
            "threads": self.threads,
            "affinity": self.affinity,
            "options": self.case.options,
        }

    def recorded(self, ready: Ready) -> Ready:
        ready.environment.update(self.launcher.environment)
        if self.affinity:
            ready.environment["affinity"] = list(self.affinity)
        if threads := ready.loaded.environment.get("threads") or self.threads:
            ready.environment["threads"] = threads
        return ready


def why_no_python(transport: Transport, needs: Sequence[str]) -> str | None:
    if isinstance(transport, LocalTransport):
        return None
    python = transport.python if isinstance(transport, HasPython) else None
    if python is None:
        return "this device has no Python 3.9 or newer"
    lacking = [name for name in needs if name not in python.packages]
    return f"the device's {python.executable} lacks {' and '.join(lacking)}" if lacking else None


def _other_release(case: Case, device: LabDevice, distribution: str | None) -> str | None:
    """Nothing is installed on a board, so its Python serves only the release that it has."""
    python = device.transport.python if isinstance(device.transport, HasPython) else None
    packages = python.packages if python else {}
    found = packages.get(f"{distribution}-gpu") or packages.get(distribution or "")
    if (
        found
        and case.runtime_version
        and not RUNTIMES.load(case.runtime).is_release(case.runtime_version, found)
    ):
        return f"the device's Python has {case.runtime} {found}, not {case.runtime_version}"
    return None


def _package_bundle(home: Path, plugin: Path | None) -> Bundle:
    """The agents' package as one file, which Python imports from and a slow link pushes in one go."""
    from zipfile import ZipFile, ZipInfo

    from benchfleet_worker.native.cache import cached_bundle, file_digest

    package = Path(benchfleet_agents.__file__).parent
    sources = {str(path.relative_to(package.parent)): path for path in sorted(package.rglob("*.py"))}
    if plugin:
        files = sorted(plugin.rglob("*.py")) if plugin.is_dir() else [plugin]
        sources |= {f"plugin/{path.relative_to(plugin.parent)}": path for path in files}

    def make(folder: Path) -> None:
        with ZipFile(folder / _PACKAGE_FILE, "w") as archive:
            for name, path in sources.items():
                archive.writestr(ZipInfo(name), path.read_bytes())

    return cached_bundle(home, ["python agent", *sources, *map(file_digest, sources.values())], make)
