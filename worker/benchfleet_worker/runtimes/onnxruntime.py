"""ONNX Runtime: the Python agent where a device's Python has it, and the native one wherever else."""

from collections.abc import Mapping, Sequence
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.errors import missing_extra
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.runtimes.onnxruntime import CONFIG_ENTRIES, QNN, QNN_BACKENDS, provider_options
from benchfleet_worker.attempts.agent import Agent
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.environments.cuda_builds import limits_for, release_for
from benchfleet_worker.environments.recipes import Recipe, wheel_recipe
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import IDLE_BLAS, NVIDIA_BACKENDS, Lacks, Ready, Runner, Runtime
from benchfleet_worker.runtimes.launch import ModelRunner
from benchfleet_worker.transports.base import Bundle, Platform, Process
from benchfleet_worker.transports.local import LocalTransport

RUNTIME = "onnxruntime"
_NEED_STATIC_SHAPES = {"nnapi", "xnnpack", QNN}
_NO_SNAPDRAGON = "it needs a phone or a board with a Snapdragon"
_UNKNOWN_OPERATOR = "is not a registered function/op"
_PLAIN_CPU = {
    "backend": "cpu",
    "optimization": "none",
    "provider_options": None,
    "options": None,
    "config": None,
}


class OnnxRuntime(Runtime):
    agent = "ort"
    variables = IDLE_BLAS | {"ORT_DISABLE_TELEMETRY": "1"}
    needs = (RUNTIME, "numpy")
    distribution = RUNTIME
    has_native_agent = True

    def on_host(self, kind: DeviceKind, config: WorkerConfig) -> Lacks:
        if kind == "gpu":
            installed = any(distributions(name="onnxruntime-gpu"))
            lack = None if installed else "the worker has onnxruntime, not onnxruntime-gpu"
            return dict.fromkeys(NVIDIA_BACKENDS, lack)
        return {
            "cpu": None,
            "webgpu": None if find_spec("onnxruntime_ep_webgpu") else missing_extra("WebGPU", "webgpu"),
            "cuda": None,
            "tensorrt": None,
            "xnnpack": "only ONNX Runtime's Android build has it",
            "nnapi": "it needs an Android phone",
            QNN: _NO_SNAPDRAGON,
        }

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        from benchfleet_worker.native.onnxruntime_library import native_lacks

        lacks = native_lacks(platform)
        if kind != "android" and platform.arch != "aarch64":
            lacks[QNN] = _NO_SNAPDRAGON
        packages = packages or {}
        in_python = packages.keys() >= {*self.needs}
        if in_python:
            has_webgpu = "onnxruntime-ep-webgpu" in packages
            lacks["cpu"] = None
            lacks["webgpu"] = None if has_webgpu else "the board's Python lacks onnxruntime-ep-webgpu"
        if platform.system != "android":
            has_cuda = in_python and "onnxruntime-gpu" in packages
            lack = None if has_cuda else "the board needs a Python with onnxruntime-gpu"
            lacks |= {"cuda": lack, "tensorrt": lack}
        return lacks

    def warm_up(self, local: LocalTransport) -> None:
        local.warm_up(RUNTIME, start=self.start_variables)

    def recipe(self, case: Case, device: LabDevice) -> Recipe | None:
        report, version = device.report(), case.runtime_version
        # Releases differ in the CUDA that they need, so each brings its own.
        package, extras = (f"{RUNTIME}-gpu", "[cuda,cudnn]") if report.kind == "gpu" else (RUNTIME, "")
        also = ["onnxruntime-ep-webgpu"] if case.backend == "webgpu" else []
        if extras and report.facts and case.backend in NVIDIA_BACKENDS and not case.runtime_library:
            version = release_for(report.facts, version and self.spec.release(version))
            also += limits_for(report.facts)
        return wheel_recipe(case, package, version, extras=extras, also=also, numpy_2_since="1.19")

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        return (QnnRunner if case.backend == QNN else OnnxRunner)(case, device, bundles, home)


class OnnxRunner(ModelRunner):
    reads_onnx = True

    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        super().__init__(case, device, bundles, home)
        if self.launcher.native:
            from benchfleet_worker.native.onnxruntime_library import library_bundle

            own = case.runtime_library
            library = bundles[own].folder / own.entry if own else None
            self.bundles.append(
                library_bundle(device.transport.platform, home, library, case.runtime_version)
            )
        if case.op_library:
            self.bundles.append(bundles[case.op_library])

    def launch(self, folders: Sequence[str]) -> Process:
        # Or the plugin offers no device on a machine without a GPU.
        env = {"ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"} if self.case.allow_software_gpu else {}
        return self.launcher.launch(folders[1:], env)

    def can_rebind(self, *, reshaped: bool) -> bool:
        """A graph that was captured for replay would go on reading the first inputs."""
        is_replayed = any("graph" in name.lower() for name in provider_options(self.case))
        return not is_replayed and not (reshaped and self.case.backend in _NEED_STATIC_SHAPES)

    def plain_cpu(self) -> dict[str, object]:
        return {**_PLAIN_CPU}

    def operator_times(self, trace: bytes) -> list[OperatorTime]:
        from benchfleet_worker.answers.traces import operator_times

        return operator_times(trace)

    def load_and_bind(self, agent: Agent, request: dict[str, object]) -> Ready:
        static = self.case.backend in _NEED_STATIC_SHAPES
        # Dimensions must be fixed before such a backend sees the graph, so a plain load lists them first.
        probe = _PLAIN_CPU if static else {}
        try:
            loaded = agent.load(request | probe)
        except JobFault as fault:
            if _UNKNOWN_OPERATOR not in str(fault):
                raise
            raise JobFault(f"{fault}. If it is a custom one, give its library with --op-library.") from fault
        shapes = self.feeder.shapes(loaded)
        if static:
            agent.restart()
            loaded = agent.load(request | {"free_dims": shapes.dims})
        return self.recorded(self.feeder.bind(agent, loaded, shapes))

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        case, options = self.case, self.case.options
        config = {each.name: str(int(options[each.name])) for each in CONFIG_ENTRIES if each.name in options}
        if (
            self.feeder.upstream
        ):  # Or an idle stage's threads would spin on the cores that the next one needs.
            config = {"session.force_spinning_stop": "1"} | config
        settings = super().request(folders) | {
            "optimization": options.get("optimization"),
            "provider_options": provider_options(case) or None,
            "host_copies": options.get("host_copies"),
            "config": config,
            "op_library": case.op_library and f"{folders[-1]}/{case.op_library.entry}",
        }
        if self.launcher.native:
            from benchfleet_worker.native.onnxruntime_library import LIBRARY_FILE

            settings["library"] = f"{folders[2]}/{LIBRARY_FILE}"
        return settings


class QnnRunner(OnnxRunner):
    """Qualcomm's libraries lie in a folder of their own, after the runtime's."""

    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        from benchfleet_worker.native.qnn_libraries import qnn_bundle

        self._options = provider_options(case)
        self._type = self._options.pop("backend_type", next(iter(QNN_BACKENDS)))
        given = [bundles[each] for each in case.backend_libraries]
        self._libraries = qnn_bundle(device.transport.platform, home, given, self._type)
        super().__init__(case.model_copy(update={"agent": "native"}), device, bundles, home)
        self.bundles.insert(3, self._libraries)

    def launch(self, folders: Sequence[str]) -> Process:
        from benchfleet_worker.native.qnn_libraries import library_paths

        return self.launcher.launch(folders[1:], library_paths(folders[3]))

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        from benchfleet_worker.native.qnn_libraries import PLUGIN_FILE

        return super().request(folders) | {
            "provider_options": self._options or None,
            "backend_library": f"{folders[3]}/{QNN_BACKENDS[self._type]}",
            "provider_library": f"{folders[3]}/{PLUGIN_FILE}"
            if PLUGIN_FILE in self._libraries.files
            else None,
        }

    def recorded(self, ready: Ready) -> Ready:
        ready.environment["backend_libraries_sha256"] = self._libraries.key
        return super().recorded(ready)
