"""One-operator ONNX models, built from parameters."""
