"""Sets up a backend's providers, and checks that the backend is the one doing the work."""

from __future__ import annotations

import collections
import contextlib
import importlib
import os
import tempfile
from typing import Any

import onnxruntime as ort
from onnxruntime.datasets import get_example

from benchfleet_agents.runtimes.base import AgentError
from benchfleet_agents.runtimes.ort.messages import cause

PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "tensorrt": "TensorrtExecutionProvider",
    "xnnpack": "XnnpackExecutionProvider",
    "webgpu": "WebGpuExecutionProvider",
}
# These two would ignore any other key. CUDA and TensorRT refuse one by themselves.
KNOWN_OPTIONS = {"cpu": [], "xnnpack": ["intra_op_num_threads"]}
REMEDIES = {
    "cuda": "It needs an NVIDIA driver, CUDA and cuDNN: pip install 'onnxruntime-gpu[cuda,cudnn]'",
    "tensorrt": "It needs an NVIDIA driver, TensorRT and CUDA: "
    "pip install 'onnxruntime-gpu[cuda,cudnn]' 'tensorrt-cu13-libs==10.*'",
}
HOST_MEMORY = ("Cpu", "CudaPinned")

ProviderList = list[tuple[str, dict[str, str]]]


def built_in(backend: str, provider_options: dict[str, str], threads: int | None) -> ProviderList:
    """The providers to ask for, best first, with the libraries that they need loaded."""
    if PROVIDERS.get(backend) not in ort.get_available_providers():
        raise AgentError(f"this build of ONNX Runtime {ort.__version__} has no {backend} backend")
    if backend in KNOWN_OPTIONS and (unknown := sorted(provider_options.keys() - KNOWN_OPTIONS[backend])):
        raise AgentError(f"{backend} has no provider option {unknown[0]!r}")
    if backend == "xnnpack" and threads:
        provider_options = {"intra_op_num_threads": str(threads), **provider_options}
    providers = [(PROVIDERS[backend], provider_options)]
    if backend in ("cuda", "tensorrt") and hasattr(ort, "preload_dlls"):
        ort.preload_dlls()
    if backend == "tensorrt":
        with contextlib.suppress(ImportError):
            importlib.import_module("tensorrt_libs")  # pip's TensorRT loads its libraries on import
        providers.append((PROVIDERS["cuda"], {}))
    return providers


def require_startable(backend: str, providers: ProviderList) -> None:
    """After a failure, try a trivial model, to tell a backend that can't start from a bad model.

    The runtime gives its reason only in its log, so that is captured. Capturing it while loading the
    user's model would lose the log of a crash.
    """
    if backend not in REMEDIES:
        return
    raised = ""
    with tempfile.TemporaryFile() as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            trial = ort.InferenceSession(get_example("sigmoid.onnx"), providers=providers, enable_fallback=0)
            if PROVIDERS[backend] in trial.get_providers():
                return
        except Exception as error:  # noqa: BLE001 - the runtime's classes have no narrower common base
            raised = str(error)
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        log.seek(0)
        logged = [
            line for line in log.read().decode(errors="replace").splitlines() if ":onnxruntime:" in line
        ]
    errors = [line for line in logged if "[E:" in line]
    reason = cause(next(filter(None, [*errors, raised, *logged]), "the runtime gave no reason")).rstrip(".")
    remedy = "" if "option" in reason else f" {REMEDIES[backend]}"
    raise AgentError(f"the {backend} backend can't start: {reason}.{remedy}")


def placement(session: ort.InferenceSession, backend: str) -> dict[str, int]:
    """How many nodes each provider took; empty if the runtime can't tell."""
    if not hasattr(session, "get_provider_graph_assignment_info"):
        if backend == "cpu":
            return {}
        raise AgentError(
            f"ONNX Runtime {ort.__version__} can't tell whether {backend} runs any of the model; upgrade it"
        )
    counts: collections.Counter[str] = collections.Counter()
    operators: set[str] = set()
    subgraphs: list[Any] = session.get_provider_graph_assignment_info()
    for subgraph in subgraphs:
        nodes = subgraph.get_nodes()
        counts[subgraph.ep_name] += len(nodes)
        operators.update(node.op_type for node in nodes)
    if backend != "cpu" and not counts:
        # Nothing is recorded for the .ort format, whose graph may also lack the copies that wait for a GPU.
        raise AgentError(
            f"nothing shows which nodes the {backend} backend takes; use the model's .onnx form"
            " or, if this is it, a newer ONNX Runtime"
        )
    if backend != "cpu" and not counts[PROVIDERS[backend]]:
        others = f" ({', '.join(sorted(operators)[:8])})"
        raise AgentError(f"the {backend} backend takes no node of this model{others}")
    return dict(counts)
