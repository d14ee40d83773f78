"""ncnn, through its wheel: a network, set up and run as benchncnn does it."""

from __future__ import annotations

import ctypes
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any

import ncnn
import numpy as np

from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload
from benchfleet_agents.tensors import describe_outputs, to_array
from benchfleet_agents.vulkan import adapters

_NO_WORK = ("Input", "Split")
_HARDWARE_TYPES = (0, 1, 2)  # discrete, integrated and virtual GPUs
_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class NcnnModel:
    def __init__(self, request: dict[str, Any]) -> None:
        if request["backend"] not in ("cpu", "vulkan"):
            raise AgentError(f"ncnn has no backend {request['backend']}")
        self._on_vulkan = request["backend"] == "vulkan"
        self._net = net = ncnn.Net()
        self._configure(request)
        gpu = _choose_gpu(net, request.get("gpu"), request.get("gpu_uuid")) if self._on_vulkan else {}

        started = time.perf_counter()
        _checked(lambda: net.load_param(request["model"]), f"ncnn can't load {Path(request['model']).name}")
        if self._on_vulkan and not net.opt.use_vulkan_compute:
            raise AgentError(f"Vulkan did not start on {gpu['adapter']}, and ncnn fell back to the CPU")
        self._pool_allocators()
        _load_weights(net, request.get("weights"))
        self._load_ms = (time.perf_counter() - started) * 1000

        if not net.output_names():
            raise AgentError("the network has no output")
        layers = [layer for layer in net.layers() if layer.type not in _NO_WORK]
        self._layers = len(layers)
        self._on_cpu = sum(not layer.support_vulkan for layer in layers) if self._on_vulkan else 0
        if self._on_vulkan and self._on_cpu == self._layers:
            raise AgentError("Vulkan takes none of the network's layers, so all would run on the CPU")
        # Read after loading, when ncnn has turned off what the GPU lacks.
        options = {name: getattr(net.opt, name) for name in request.get("options", {})}
        self._environment = {"threads": net.opt.num_threads, "options": options, **gpu}

    def _configure(self, request: dict[str, Any]) -> None:
        option = self._net.opt
        for name, value in request.get("options", {}).items():
            if not isinstance(getattr(option, name, None), bool):
                raise AgentError(f"this build of ncnn has no option {name}")
            setattr(option, name, value)
        option.num_threads = request.get("threads") or len(request.get("affinity", ())) or option.num_threads
        ncnn.set_omp_dynamic(0)
        ncnn.set_omp_num_threads(option.num_threads)

    def _pool_allocators(self) -> None:
        option = self._net.opt
        # An Option holds bare pointers, so the allocators must be kept alive here.
        self._pools = [ncnn.UnlockedPoolAllocator(), ncnn.PoolAllocator()]
        for pool in self._pools:
            pool.set_size_compare_ratio(0)
        option.blob_allocator, option.workspace_allocator = self._pools
        if self._on_vulkan:
            device = self._net.vulkan_device()
            blobs, staging = ncnn.VkBlobAllocator(device), ncnn.VkStagingAllocator(device)
            option.blob_vkallocator = option.workspace_vkallocator = blobs
            option.staging_vkallocator = staging
            self._pools += [blobs, staging]

    def describe(self) -> dict[str, Any]:
        return {
            "load_ms": self._load_ms,
            "runtime_version": ncnn.__version__,
            "nodes": self._layers,
            "cpu_fallback_nodes": self._on_cpu,
            "inputs": [{"name": name, "dtype": "float32", "shape": None} for name in self._net.input_names()],
            "environment": self._environment,
        }

    def bind(self, inputs: list[Tensor]) -> Workload:
        net = self._net
        if sorted(tensor.name for tensor in inputs) != sorted(net.input_names()):
            raise AgentError(f"the network's inputs are {', '.join(net.input_names())}")
        arrays = {tensor.name: to_array(tensor) for tensor in inputs}
        # A clone has ncnn's alignment, and a reference count that stops layers from working in place on it.
        feeds = [(name, ncnn.Mat(array).clone()) for name, array in arrays.items()]
        # Extracting into a Mat spares the copy that the wheel's other form makes.
        outputs = [(name, ncnn.Mat()) for name in net.output_names()]
        self._feeds, self._given, self._outputs = feeds, dict(feeds), dict(outputs)
        create_extractor = net.create_extractor

        def run() -> None:
            extractor = create_extractor()
            for name, mat in feeds:
                extractor.input(name, mat)
            for name, mat in outputs:
                if status := extractor.extract(name, mat):
                    failure = f"ncnn can't compute the output {name} (check the input's shape)"
                    again = create_extractor()  # to catch ncnn's words, which is too slow for every run
                    for feed in feeds:
                        again.input(*feed)
                    _checked(partial(again.extract, name, mat), failure)
                    raise AgentError(f"{failure}: it returned {status}")

        self._run = run
        return Workload(run)

    def output(self, name: str, result: None, *, fed_back: bool) -> ncnn.Mat:
        return self._outputs[name].clone() if fed_back else self._outputs[name]

    def feed(self, name: str, value: ncnn.Mat | None) -> None:
        self._feeds[list(self._given).index(name)] = name, self._given[name] if value is None else value

    def outputs(self, names: list[str] | None, max_bytes: int) -> list[dict[str, Any]]:
        self._run()
        return describe_outputs(
            {name: np.array(mat) for name, mat in self._outputs.items()}, names, max_bytes
        )

    def profile(self, max_bytes: int) -> bytes:
        raise AgentError("ncnn can't be profiled")

    def explain(self, error: Exception) -> str:
        return str(error)


load = NcnnModel


def _choose_gpu(net: ncnn.Net, index: int | None, uuid: str | None) -> dict[str, Any]:
    """Returns what the result records of the device.

    Left alone, ncnn would run on the CPU without a word when there is none.
    """
    if not hasattr(ncnn, "get_gpu_count"):
        raise AgentError("this build of ncnn has no Vulkan")
    names = [ncnn.get_gpu_info(each).device_name() for each in range(ncnn.get_gpu_count())]
    if not names:
        raise AgentError("ncnn found no Vulkan device. Install the GPU's Vulkan driver and libvulkan1.")
    listing = ", ".join(f"{each}: {name}" for each, name in enumerate(names))
    # ncnn keeps the loader's order, but leaves out a device that it can't use.
    found = adapters()
    uuids = [adapter.uuid for adapter in found] if [adapter.name for adapter in found] == names else []
    if index is None and uuid is not None:
        if uuid not in uuids:
            raise AgentError(f"the GPU {uuid} is not among the Vulkan devices ({listing})")
        index = uuids.index(uuid)
    chosen: int = ncnn.get_default_gpu_index() if index is None else index
    if chosen >= len(names):
        raise AgentError(f"the index {chosen} is not among the Vulkan devices ({listing})")
    net.opt.use_vulkan_compute = True
    net.set_vulkan_device(chosen)
    return {
        "gpu": chosen,
        "adapter": names[chosen],
        "software_gpu": ncnn.get_gpu_info(chosen).type() not in _HARDWARE_TYPES,
        "gpu_uuid": uuids[chosen] if uuids else None,
    }


def _checked(call: Callable[[], int], failure: str) -> None:
    """Raise `failure` with ncnn's own words unless the call returns 0. They reach the log either way.

    ncnn returns a bare status, and gives the reason on standard error.
    """
    with tempfile.TemporaryFile() as capture:
        log = os.dup(2)
        os.dup2(capture.fileno(), 2)
        try:
            status = call()
        finally:
            os.dup2(log, 2)
            os.close(log)
        capture.seek(0)
        words = capture.read().decode(errors="replace")
    sys.stderr.write(words)
    if status != 0:
        reason = "; ".join(words.strip().splitlines()[-3:])[-500:]
        raise AgentError(f"{failure}: {reason or f'it returned {status}'}")


class _FileReader(ncnn.DataReader):  # type: ignore[misc]
    """Given a path, ncnn would not say how much of the file it left unread."""

    def __init__(self, file: BufferedReader) -> None:
        super().__init__()
        self._file = file
        self.ran_out = False

    def read(self, buffer: object, size: int) -> int:
        count = self._file.readinto((ctypes.c_char * size).from_address(_address_in(buffer, None)))
        self.ran_out |= count < size
        return count


def _load_weights(net: ncnn.Net, weights: str | None) -> None:
    if weights is None:
        return _checked(lambda: net.load_model(ncnn.DataReaderFromEmpty()), "ncnn can't load the network")
    path = Path(weights)
    size = path.stat().st_size
    with path.open("rb") as file:
        reader = _FileReader(file)
        try:
            _checked(lambda: net.load_model(reader), f"ncnn can't load the network with {path.name}")
        except AgentError:
            if not reader.ran_out:
                raise
        misfit = "too short" if reader.ran_out else "too long" if file.tell() < size else None
        if misfit:
            needed = "more than its" if reader.ran_out else f"only {file.tell():,} of its"
            raise AgentError(
                f"{path.name} is {misfit}, or another network's: this one reads {needed} {size:,} bytes"
            )
    return None
