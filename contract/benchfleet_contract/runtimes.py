"""The runtimes, and the backends that each one has."""

BACKENDS: dict[str, tuple[str, ...]] = {
    "onnxruntime": ("cpu", "cuda", "tensorrt", "xnnpack", "nnapi", "webgpu"),
}

RUNTIME_BY_SUFFIX = {".onnx": "onnxruntime", ".ort": "onnxruntime"}
