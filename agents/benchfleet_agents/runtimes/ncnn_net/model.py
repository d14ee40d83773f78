"""A network, set up and run as benchncnn does it."""

from __future__ import annotations

import time
from functools import partial
from pathlib import Path
from typing import Any

import ncnn

from benchfleet_agents.runtimes.base import AgentError, Tensor, Workload
from benchfleet_agents.runtimes.ncnn_net.gpu import choose_gpu
from benchfleet_agents.runtimes.ncnn_net.messages import checked
from benchfleet_agents.runtimes.ncnn_net.weights import load_weights
from benchfleet_agents.tensors import to_array

_NO_WORK = ("Input", "Split")


class NcnnModel:
    def __init__(self, request: dict[str, Any]) -> None:
        if request["backend"] not in ("cpu", "vulkan"):
            raise AgentError(f"ncnn has no backend {request['backend']}")
        self._on_vulkan = request["backend"] == "vulkan"
        self._net = net = ncnn.Net()
        self._configure(request)
        gpu = choose_gpu(net, request.get("gpu"), request.get("gpu_uuid")) if self._on_vulkan else {}

        started = time.perf_counter()
        checked(lambda: net.load_param(request["model"]), f"ncnn can't load {Path(request['model']).name}")
        if self._on_vulkan and not net.opt.use_vulkan_compute:
            raise AgentError(f"Vulkan did not start on {gpu['adapter']}, and ncnn fell back to the CPU")
        self._pool_allocators()
        load_weights(net, request.get("weights"))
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
                    checked(partial(again.extract, name, mat), failure)
                    raise AgentError(f"{failure}: it returned {status}")

        return Workload(run)

    def explain(self, error: Exception) -> str:
        return str(error)
