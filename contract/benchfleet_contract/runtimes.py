"""The runtimes, and the backends that each one has."""

BACKENDS: dict[str, tuple[str, ...]] = {
    "onnxruntime": ("cpu", "cuda", "tensorrt", "xnnpack", "nnapi", "webgpu"),
}

RUNTIME_BY_SUFFIX = {".onnx": "onnxruntime", ".ort": "onnxruntime"}


def default_backend(runtime: str, device_kind: str) -> str:
    return "cuda" if device_kind == "gpu" else BACKENDS[runtime][0]
