"""The spec of onnxruntime-web."""

from benchfleet_contract.runtimes import BUILDS, TENSORS
from benchfleet_contract.runtimes.onnxruntime import OPTIMIZATION, OnnxSpec

SPEC = OnnxSpec(
    name="browser",
    worker="benchfleet_worker.runtimes.browser:WebRuntime",
    backends=("wasm", "webgl", "webgpu"),
    also_runs=(".onnx", ".ort"),
    settings=TENSORS | BUILDS | {"threads", "files", "reference"},
    options=(OPTIMIZATION,),
)
