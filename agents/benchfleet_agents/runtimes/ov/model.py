"""A model that OpenVINO has read and compiled."""

from __future__ import annotations

import json
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import openvino as ov
from openvino.frontend import FrontEndManager

from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload
from benchfleet_agents.runtimes.ov import devices, graphs
from benchfleet_agents.tensors import array_contents, describe_outputs, to_array

_DTYPES = {"boolean": "bool", "bf16": "bfloat16"} | {
    f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("float", "int", "uint") for bits in (8, 16, 32, 64)
}
_CONCURRENCY = ("performance_hint", "streams", "requests")


def load(request: dict[str, Any]) -> OpenVinoModel:
    if request.get("profile"):  # Each stream has counters of its own, and a request may go to any.
        options = request.get("options") or {}
        request = request | {"options": {k: v for k, v in options.items() if k not in _CONCURRENCY}}
    try:
        return OpenVinoModel(request)
    except RuntimeError as error:
        raise AgentError(f"can't load the model: {devices.reason(error)}") from error


class OpenVinoModel:
    """One with open shapes is compiled only if the request has `shapes`."""

    def __init__(self, request: dict[str, Any]) -> None:
        self._options = request.get("options") or {}
        self._is_profiled = bool(request.get("profile"))
        self._is_stage = "stage" in request
        self._means_ms: list[dict[tuple[str, str], float]] = []
        core = ov.Core()
        self._device = devices.choose(core, request["backend"], self._options.get("device_id"))
        devices.configure(core, self._device, request)
        if library := request.get("op_library"):
            core.add_extension(library)

        started = time.perf_counter()
        model = _read(core, request["model"])
        declared = request.get("input_names", ())
        self._input_names = [
            _name(port, declared, port.get_node().get_friendly_name()) for port in model.inputs
        ]
        self._output_names = [_name(port, (), f"output_{at}") for at, port in enumerate(model.outputs)]
        is_open = any(port.get_partial_shape().is_dynamic for port in model.inputs)
        shapes = request.get("shapes")
        if is_open and shapes and not self._options.get("dynamic_shapes"):
            model.reshape({at: ov.PartialShape(shapes[name]) for at, name in enumerate(self._input_names)})
        read_s = time.perf_counter() - started
        self._loaded: dict[str, Any] = {
            "runtime_version": ov.get_version().partition("-")[0],
            "inputs": [_describe(name, model.input(at)) for at, name in enumerate(self._input_names)],
        }
        if shapes or not is_open:
            self._loaded |= self._compile(core, model, request, read_s)

    def _compile(
        self, core: ov.Core, model: ov.Model, request: dict[str, Any], read_s: float
    ) -> dict[str, Any]:
        varying = graphs.varying_nodes(model)
        nodes, own = graphs.operations(varying), graphs.own_precision(varying)
        if not nodes:
            raise AgentError(
                "no node that does this model's work would run: its result doesn't depend on its inputs, so "
                "OpenVINO computes it while loading. Export it with its example input as an input"
            )
        target, on_cpu = self._device, 0
        if target != "CPU":
            taken = core.query_model(model, target)
            if on_cpu := sum(name not in taken for name in nodes):
                devices.configure(core, "CPU", request)
                target = f"HETERO:{target},CPU"
        started = time.perf_counter()
        self._compiled = compiled = core.compile_model(model, target)
        load_ms = (read_s + time.perf_counter() - started) * 1000

        ran_on = compiled.get_property("EXECUTION_DEVICES")
        ran_on = [ran_on] if isinstance(ran_on, str) else list(ran_on)
        if not any(each.startswith(request["backend"].upper()) for each in ran_on):
            on_cpu = len(nodes)
        has_f16 = "FP16" in core.get_property(self._device, "OPTIMIZATION_CAPABILITIES")
        layers = graphs.layer_precisions(compiled, has_f16) if target == "CPU" else Counter()
        # For latency, some devices would still like a second request to be waiting.
        is_concurrent = self._options.get("performance_hint") == "throughput" or "streams" in self._options
        optimal = compiled.get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS") if is_concurrent else 1
        self._count: int = self._options.get("requests") or optimal
        environment = {
            "precision": graphs.precision_that_runs(compiled, layers, own, self._options.get("precision")),
            "layers_by_precision": layers,
            "execution_devices": ran_on,
            "execution_device_name": devices.full_name(core, self._device),
            "requests": self._count,
            "openvino_build": ov.get_version(),
        }
        supported = compiled.get_property("SUPPORTED_PROPERTIES")
        for key, name in {"threads": devices.THREADS, "streams": "NUM_STREAMS"}.items():
            if name in supported:
                environment[key] = int(compiled.get_property(name))
        return {
            "load_ms": load_ms,
            "nodes": len(nodes),
            "cpu_fallback_nodes": on_cpu,
            "environment": environment,
        }

    def describe(self) -> dict[str, Any]:
        return self._loaded

    def bind(self, inputs: list[Tensor]) -> Workload:
        requests = [self._compiled.create_infer_request() for _ in range(self._count)]
        self._given = {tensor.name: tensor for tensor in inputs} if self._is_stage else {}
        for tensor in inputs:
            values, at = to_array(tensor), self._input_names.index(tensor.name)
            for request in requests:
                _fill(request, at, values)
        self._request = first = requests[0]

        def run_together() -> None:
            for request in requests:
                request.start_async()
            for request in requests:
                request.wait()

        def between_runs() -> None:
            if self._is_profiled:
                self._note_counters()
            for request in stateful:  # Or a cache of past tokens would grow with every sample.
                request.reset_state()

        stateful = requests if first.query_state() else []
        # Without share_outputs, Python's wrapper would copy every output on the clock.
        self._run = run_together if requests[1:] else partial(first.infer, share_outputs=True)
        return Workload(self._run, between_runs if stateful or self._is_profiled else None)

    def outputs(self, names: list[str] | None, max_bytes: int) -> list[dict[str, Any]]:
        self._run()
        tensors = {name: self._request.get_output_tensor(at) for at, name in enumerate(self._output_names)}
        return describe_outputs(tensors, names, max_bytes, _contents)

    def output(self, name: str, result: Any, *, fed_back: bool) -> ov.Tensor:
        return self._request.get_output_tensor(self._output_names.index(name))

    def feed(self, name: str, value: ov.Tensor | None) -> None:
        at = self._input_names.index(name)
        if value is None:
            _fill(self._request, at, to_array(self._given[name]))
        else:
            tensor = self._request.get_input_tensor(at)
            tensor.shape = value.shape
            value.copy_to(tensor)

    def _note_counters(self) -> None:
        ran = (each for each in self._request.profiling_info if each.status.name == "EXECUTED")
        self._means_ms.append({(x.node_name, x.node_type): x.real_time.total_seconds() * 1000 for x in ran})

    def profile(self, max_bytes: int) -> bytes:
        """The counters are means over all runs so far, so the cold first run is taken out of the last."""
        first, last, count = self._means_ms[0], self._means_ms[-1], len(self._means_ms)
        provider = "+".join(self._loaded["environment"]["execution_devices"])
        warm = [
            [*node, provider, max(0, (ms * count - first.get(node, ms)) / max(count - 1, 1))]
            for node, ms in last.items()
        ]
        return json.dumps([[], warm]).encode()

    def explain(self, error: Exception) -> str:
        return f"the model failed to run: {devices.reason(error)}"


def _read(core: ov.Core, path: str) -> ov.Model:
    try:
        return core.read_model(path)
    except RuntimeError as error:
        if "Available frontends" not in str(error):
            raise
        # No reader owned up to the file. The one for its type can say what is wrong with it.
        is_onnx = path.lower().endswith(".onnx")
        reader = FrontEndManager().load_by_framework("onnx" if is_onnx else "ir")
        try:
            reader.load(path)
        except Exception as cause:  # Its classes have no narrower common base.
            raise AgentError(f"can't load the model: {devices.reason(cause)}") from cause
        kind = "an ONNX model" if is_onnx else "an IR of version 10 or later"
        raise AgentError(f"can't load the model: OpenVINO doesn't recognise it as {kind}") from error


def _name(port: Any, declared: Sequence[str], otherwise: str) -> str:
    """A tensor may have no name, or several where nodes were merged."""
    names = port.get_names()
    likely = [*declared, port.get_node().get_friendly_name().partition("/sink_port")[0], *sorted(names)]
    return next((name for name in likely if name in names), otherwise)


def _describe(name: str, port: Any) -> dict[str, Any]:
    dtype, shape = port.get_element_type().get_type_name(), port.get_partial_shape()
    sizes = [dim.get_length() if dim.is_static else None for dim in shape] if shape.rank.is_static else None
    return {"name": name, "dtype": _DTYPES.get(dtype, dtype), "shape": sizes}


def _fill(request: ov.InferRequest, at: int, values: Any) -> None:
    if values.dtype == object:
        request.set_input_tensor(at, ov.Tensor(values.astype(str)))
        return
    # The request's own tensor lies where the device reads fastest.
    tensor = request.get_input_tensor(at)
    tensor.shape = values.shape
    np.copyto(tensor.data, values.view(tensor.data.dtype))


def _contents(tensor: ov.Tensor) -> tuple[str, list[int], bytes] | None:
    dtype = tensor.element_type.get_type_name()
    if dtype == "bf16":  # NumPy has no such type.
        return "bfloat16", list(tensor.shape), tensor.data.tobytes()
    return array_contents(tensor.str_data if dtype == "string" else tensor.data if dtype in _DTYPES else None)
