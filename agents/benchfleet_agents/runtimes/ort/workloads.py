"""The two ways to run a session: on bound inputs and outputs, or from and to the host's memory.

Both call the compiled session behind InferenceSession, whose Python wrappers repeat their checks on
every run and would add that to each sample. Passing None for RunOptions would add a microsecond too.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import onnxruntime as ort

from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload
from benchfleet_agents.runtimes.ort import webgpu
from benchfleet_agents.runtimes.ort.providers import HOST_MEMORY
from benchfleet_agents.tensors import to_array

BFLOAT16 = 16  # in ONNX's TensorProto
OUTPUT_DEVICES = {"cuda": "cuda", "tensorrt": "cuda", "webgpu": "webgpu"}


class Bound(NamedTuple):
    workload: Workload
    fetch: Callable[[], list[Any]]
    """Runs as the workload does, and returns each output on the host."""
    output: Callable[[int, Any, bool], Any]
    """As `Chainable.output`, by position. It is an array or the compiled module's OrtValue."""
    feed: Callable[[str, Any], None]


def from_host(session: ort.InferenceSession, inputs: list[Tensor]) -> Bound:
    """Each run copies its inputs to the device and its outputs back, which also waits for the device."""
    names = [output.name for output in session.get_outputs()]
    sequences = [put.name for put in session.get_inputs() if put.type.startswith("seq")]
    if sequences or any(tensor.dtype == "string" for tensor in inputs):
        feed: dict[str, Any] = {name: [to_array(t) for t in inputs if t.name == name] for name in sequences}
        for t in inputs:
            if t.name not in sequences:
                feed[t.name] = _to_value(t) if t.dtype == "bfloat16" else to_array(t)
        run = functools.partial(session._sess.run, names, feed, ort.RunOptions())
        given = dict(feed)

        def feed_array(name: str, value: Any) -> None:
            is_compiled = hasattr(value, "is_tensor")
            feed[name] = given[name] if value is None else value.numpy() if is_compiled else value

        return Bound(Workload(run), run, _returned, feed_array)
    values = {tensor.name: _to_value(tensor) for tensor in inputs}
    compiled = {name: value._get_c_value() for name, value in values.items()}
    run = functools.partial(session._sess.run_with_ort_values, compiled, names, ort.RunOptions())
    run.borrowed = values  # type: ignore[attr-defined]  # they own the memory that the runtime reads

    def feed_value(name: str, value: Any) -> None:
        compiled[name] = _compiled(values[name] if value is None else value)

    return Bound(Workload(run), lambda: [ort.OrtValue(value) for value in run()], _returned, feed_value)


def _returned(at: int, result: Any, fed_back: bool) -> Any:
    return result[at]


def _compiled(value: Any) -> Any:
    value = ort.OrtValue.ortvalue_from_numpy(value) if isinstance(value, np.ndarray) else value
    return value._get_c_value() if isinstance(value, ort.OrtValue) else value


def bound(
    session: ort.InferenceSession, inputs: list[Tensor], backend: str, replayed: bool, shares_device: bool
) -> Bound:
    """Inputs are copied once, here, and outputs stay where they were computed."""
    binding = session.io_binding()
    values = {tensor.name: _to_value(tensor) for tensor in inputs}
    for name, value in values.items():
        binding.bind_ortvalue_input(name, value)
    binding.synchronize_inputs()

    devices = _output_devices(session, backend)
    for index, output in enumerate(session.get_outputs()):
        binding.bind_output(output.name, devices[index])

    # The first run allocates each output, and later runs write into it. The runtime refuses that unless it
    # has the size that the model declares, so any other is released between runs.
    varying: list[tuple[str, str]] | None = None
    read_again: set[int] = set()

    def release_varying() -> None:
        nonlocal varying
        if varying is None:
            made = binding.get_outputs()
            varying = [
                (output.name, devices[index])
                for index, output in enumerate(session.get_outputs())
                if index in read_again or not _is_as_declared(made[index], output)
            ]
        for name, device in varying:
            binding.bind_output(name, device)

    reset = None if replayed else release_varying  # A replay writes to the addresses that were captured.
    submit = functools.partial(session._sess.run_with_iobinding, binding._iobinding, ort.RunOptions())
    submit.borrowed = (binding, values)  # type: ignore[attr-defined]

    def fetch(run: Callable[[], object]) -> list[Any]:
        run()
        made, declared = binding.get_outputs(), session.get_outputs()
        return [_on_host(session, declared[at].name, made[at], device) for at, device in enumerate(devices)]

    def latest(at: int, result: None, fed_back: bool) -> Any:
        nonlocal varying
        if fed_back and at not in read_again:
            read_again.add(at)
            varying = None
        return binding._iobinding.get_outputs()[at]

    def feed(name: str, value: Any) -> None:
        if replayed:
            raise AgentError(f"a captured graph is replayed on fixed buffers, so {name} can't be fed")
        binding._iobinding.bind_ortvalue_input(name, _compiled(values[name] if value is None else value))

    # A run ends by waiting for its own CUDA stream. Waiting for the device would add the other streams' work.
    if backend not in OUTPUT_DEVICES or (shares_device and backend != "webgpu"):
        return Bound(Workload(submit, reset), functools.partial(fetch, submit), latest, feed)

    # For CUDA and TensorRT, synchronize_outputs is cudaDeviceSynchronize.
    wait = webgpu.fence(session) if backend == "webgpu" else binding._iobinding.synchronize_outputs
    wait()  # so that the first run isn't charged for uploads still under way

    def run() -> None:
        submit()
        wait()

    return Bound(Workload(run, reset), functools.partial(fetch, run), latest, feed)


def _output_devices(session: ort.InferenceSession, backend: str) -> list[str]:
    if backend not in OUTPUT_DEVICES:
        return ["cpu"] * len(session.get_outputs())
    if not hasattr(session, "get_output_memory_infos"):  # before 1.23
        numeric = [
            put.type.startswith("tensor") and "string" not in put.type for put in session.get_outputs()
        ]
        return [OUTPUT_DEVICES[backend] if is_numeric else "cpu" for is_numeric in numeric]
    memories = session.get_output_memory_infos()
    return ["cpu" if memory.name in HOST_MEMORY else OUTPUT_DEVICES[backend] for memory in memories]


def _is_as_declared(value: ort.OrtValue, output: Any) -> bool:
    # An empty shape may be an unknown rank.
    return output.type.startswith("tensor") and bool(output.shape) and value.shape() == output.shape


def _on_host(session: ort.InferenceSession, name: str, value: ort.OrtValue, device: str) -> Any:
    """The runtime copies only a whole binding, and only types that NumPy has, so each output gets its own."""
    if device == "cpu" or not (value.has_value() and value.is_tensor()):
        return value
    alone = session.io_binding()
    if value.element_type() != BFLOAT16:
        alone.bind_ortvalue_output(name, value)
        return alone.copy_outputs_to_cpu()[0]
    bits = np.empty(value.shape(), np.uint16)
    if bits.size:
        alone.bind_output(name, device, 0, np.uint16, value.shape(), value.data_ptr())
        bits = alone.copy_outputs_to_cpu()[0]
    return _to_value(Tensor(name, "bfloat16", value.shape(), bytearray(bits.tobytes())))


def _to_value(tensor: Tensor) -> ort.OrtValue:
    if tensor.dtype == "bfloat16":
        return ort.OrtValue.ortvalue_from_numpy_with_onnx_type(to_array(tensor), BFLOAT16)
    return ort.OrtValue.ortvalue_from_numpy(to_array(tensor))
