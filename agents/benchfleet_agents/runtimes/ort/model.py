"""A model loaded into an ONNX Runtime session."""

from __future__ import annotations

import contextlib
import time
from typing import Any

import onnxruntime as ort

from benchfleet_agents import cores
from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload
from benchfleet_agents.runtimes.ort import providers, webgpu, workloads
from benchfleet_agents.runtimes.ort.inspection import Profiler, value_contents
from benchfleet_agents.runtimes.ort.messages import cause
from benchfleet_agents.tensors import describe_outputs

OPTIMIZATIONS = {
    "none": ort.GraphOptimizationLevel.ORT_DISABLE_ALL,
    "basic": ort.GraphOptimizationLevel.ORT_ENABLE_BASIC,
    "extended": ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED,
    "all": ort.GraphOptimizationLevel.ORT_ENABLE_ALL,
}
LOG_ERRORS = 3
NUMPY_SPELLING = {"float": "float32", "double": "float64"}
GRAPH_CAPTURE_OPTIONS = ("enable_cuda_graph", "trt_cuda_graph_enable", "enableGraphCapture")


class OnnxModel:
    def __init__(
        self,
        session: ort.InferenceSession,
        request: dict[str, Any],
        load_ms: float,
        profiler: Profiler,
        logged: dict[str, int],
    ) -> None:
        self._profiler = profiler
        self._session = session
        self._backend: str = request["backend"]
        self._load_ms, self._threads = load_ms, request["threads"]
        self._placement, self._operators = providers.placement(
            session, self._backend, request["model"], logged
        )
        self._inputs = [_describe(put) for put in session.get_inputs() if not put.type.startswith("optional")]
        # The runtime's Python API can't bind strings or sequences.
        unbound = [put["name"] for put in self._inputs if put["dtype"] == "string" or put.get("sequence")]
        self._host_copies = bool(request.get("host_copies") or unbound)
        chosen = request.get("provider_options") or {}
        capture = [key for key in GRAPH_CAPTURE_OPTIONS if chosen.get(key, "").lower() in ("1", "true")]
        self._replayed = bool(capture)
        self._shares_device = request.get("streams", 1) > 1
        self._positions = {output.name: at for at, output in enumerate(session.get_outputs())}
        if capture and self._shares_device:
            raise AgentError(f"{capture[0]} can't capture a graph while other streams use the GPU")
        if capture and self._host_copies:
            cause_of_copies = f"the input {unbound[0]!r}" if unbound else "--host-copies"
            raise AgentError(
                f"{capture[0]} replays the model on fixed device buffers, so a run would neither copy nor "
                f"wait for the GPU, as {cause_of_copies} needs. Leave out {capture[0]}"
                + ("" if unbound else " or --host-copies")
            )

    def describe(self) -> dict[str, Any]:
        on_cpu = self._placement.get(providers.PROVIDERS["cpu"], 0) if self._placement else None
        in_effect = {
            name: options for name, options in self._session.get_provider_options().items() if options
        }
        return {
            "load_ms": self._load_ms,
            "runtime_version": ort.__version__,
            "nodes": sum(self._placement.values()) if self._placement else None,
            "operators": self._operators,
            "cpu_fallback_nodes": 0 if self._backend == "cpu" else on_cpu,
            "inputs": self._inputs,
            "environment": {
                "nodes_by_provider": self._placement,
                "provider_options": in_effect,
                **({"threads": self._threads} if self._threads else {}),
                "io_binding": not self._host_copies,
                **(webgpu.environment() if self._backend == "webgpu" else {}),
            },
        }

    def bind(self, inputs: list[Tensor]) -> Workload:
        if self._host_copies:
            self._bound = workloads.from_host(self._session, inputs)
        else:
            self._bound = workloads.bound(
                self._session, inputs, self._backend, self._replayed, self._shares_device
            )
        return self._bound.workload

    def output(self, name: str, result: Any, *, fed_back: bool) -> Any:
        return self._bound.output(self._positions[name], result, fed_back)

    def feed(self, name: str, value: Any) -> None:
        self._bound.feed(name, value)

    def outputs(self, names: list[str] | None, max_bytes: int) -> list[dict[str, Any]]:
        values = self._bound.fetch()
        named = {output.name: values[index] for index, output in enumerate(self._session.get_outputs())}
        return describe_outputs(named, names, max_bytes, value_contents)

    def profile(self, max_bytes: int) -> bytes:
        return self._profiler.finish(self._session, max_bytes)

    def explain(self, error: Exception) -> str:
        reason = cause(error) or type(error).__name__
        if self._backend in providers.NVIDIA and providers.TOO_OLD.search(reason):
            reason += f".{providers.remedy(self._backend, reason)}"
        return f"the model failed to run: {reason}"


def load(request: dict[str, Any]) -> OnnxModel:
    backend = request["backend"]
    provider_options = request.get("provider_options") or {}
    # Left to itself, the runtime starts a thread for every core and pins each, whatever our affinity.
    threads = request.get("threads") or len(request.get("affinity") or ()) or None
    if not threads and (backend == "xnnpack" or not cores.has_whole_machine()):
        threads = cores.default_threads()
    options = _session_options(request, threads)
    wanted: providers.ProviderList = []
    if backend == "webgpu":
        webgpu.add_provider(options, provider_options)
    else:
        wanted = providers.built_in(backend, provider_options, threads)

    logged = {}
    is_onnx = not request["model"].lower().endswith(".ort")
    if backend in providers.NVIDIA and is_onnx and not providers.lists_placement():
        logged = providers.logged_placement(request["model"], options, wanted)

    profiler = Profiler()
    threads_before = cores.thread_count()
    started = time.perf_counter()
    try:
        with profiler.starting(options) if request.get("profile") else contextlib.nullcontext():
            session = ort.InferenceSession(request["model"], options, wanted or None, enable_fallback=0)
    except Exception as error:  # the runtime's classes have no narrower common base
        providers.require_startable(backend, wanted)
        raise AgentError(f"can't load the model: {cause(error)}") from error
    load_ms = (time.perf_counter() - started) * 1000

    session.disable_fallback()  # older versions take no enable_fallback
    if providers.PROVIDERS[backend] not in session.get_providers():
        providers.require_startable(backend, wanted)
        raise AgentError(
            f"the {backend} backend isn't running: the runtime chose {session.get_providers()[0]}"
        )
    # It doesn't say how many it chose, but on the CPU its pool's are all that it starts.
    if not threads and backend == "cpu" and options.execution_mode == ort.ExecutionMode.ORT_SEQUENTIAL:
        threads = 1 + (cores.thread_count() or 0) - threads_before if threads_before else None
    return OnnxModel(session, request | {"threads": threads}, load_ms, profiler, logged)


def _session_options(request: dict[str, Any], threads: int | None) -> ort.SessionOptions:
    options = ort.SessionOptions()
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    # A model with a stale output shape would otherwise log a warning in every timed run.
    options.log_severity_level = LOG_ERRORS
    if threads:
        options.intra_op_num_threads = threads
    if request["backend"] == "xnnpack":
        # XNNPACK has a pool of its own, from which the runtime's idle threads would take cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if request.get("optimization"):
        options.graph_optimization_level = OPTIMIZATIONS[request["optimization"]]
    chosen = request.get("options") or {}
    if chosen.get("execution_mode") == "parallel":
        options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
    options.inter_op_num_threads = chosen.get("inter_op_threads", 0)
    options.enable_cpu_mem_arena = chosen.get("enable_cpu_mem_arena", True)
    options.enable_mem_pattern = chosen.get("enable_mem_pattern", True)
    for key, value in (request.get("config") or {}).items():
        options.add_session_config_entry(key, value)
    for name, size in (request.get("free_dims") or {}).items():
        options.add_free_dimension_override_by_name(name, size)
    if library := request.get("op_library"):
        try:
            options.register_custom_ops_library(library)
        except Exception as error:  # the runtime's classes have no narrower common base
            raise AgentError(f"can't load the operator library: {cause(error)}") from error
    return options


def _describe(put: Any) -> dict[str, Any]:
    *kinds, element = put.type.rstrip(")").split("(")
    described = {"name": put.name, "dtype": NUMPY_SPELLING.get(element, element)}
    if kinds == ["seq", "tensor"]:
        return {**described, "shape": None, "sequence": True}
    if kinds != ["tensor"]:
        raise AgentError(f"input {put.name!r} is a {put.type}; only tensors and their sequences can be given")
    return {**described, "shape": [None if size in ("", -1) else size for size in put.shape]}
