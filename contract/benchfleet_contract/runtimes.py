"""The runtimes, and the backends that each one has."""

from functools import cache

BACKENDS: dict[str, tuple[str, ...]] = {
    "onnxruntime": ("cpu", "cuda", "tensorrt", "xnnpack", "nnapi", "webgpu"),
    "ncnn": ("cpu", "vulkan"),
    "python": ("cpu", "cuda"),
    "browser": ("wasm", "webgl", "webgpu"),
    "command": (),
}

CPU_BACKENDS = ("cpu", "xnnpack")
"""Those of ONNX Runtime whose profile times an operator's work, and not just the queueing of it."""

RUNTIME_BY_SUFFIX = {".onnx": "onnxruntime", ".ort": "onnxruntime", ".param": "ncnn", ".py": "python"}

NCNN_SWITCHES = ("fp16", "int8", "winograd", "sgemm", "packing")

_OF_MODELS = {"threads", "batch_size", "shapes", "cores", "agent", "runtime_library", "runtime_version"}
OWN_SETTINGS: dict[str, set[str]] = {
    "onnxruntime": {*_OF_MODELS, "dims", "inputs", "seed", "optimization", "provider_options", "host_copies"}
    | {"profile", "expect", "check", "rtol", "atol"},
    "ncnn": {*_OF_MODELS, "weights", "powersave", "gpu", *NCNN_SWITCHES},
    "python": {"threads", "function", "files"},
    "browser": {*_OF_MODELS, "dims", "inputs", "seed", "optimization"} - {"cores", "agent"},
    "command": {"threads", "batch_size", "seed", "args", "files", "env", "tool"},
}
"""The fields of `Case` that only some runtimes have. A field that is listed nowhere belongs to all."""

WARMUP_RUNS = {("ncnn", "cpu"): 8, ("ncnn", "vulkan"): 10}
"""The default, where a runtime's own benchmark tool has set a custom."""


@cache
def foreign_settings(runtime: str) -> frozenset[str]:
    foreign = frozenset().union(*OWN_SETTINGS.values()) - OWN_SETTINGS.get(runtime, set())
    return foreign if BACKENDS.get(runtime) else foreign | {"backend"}


def default_backend(runtime: str, device_kind: str) -> str | None:
    backends = BACKENDS[runtime]
    on_gpu = [backend for backend in ("cuda", "vulkan") if device_kind == "gpu" and backend in backends]
    return next(iter(on_gpu or backends), None)
