"""The baselines of runtime_accuracy.py, on one thread. Arguments: RUNTIME MODEL WARMUP_S MEASURE_S."""

import sys
import time
from collections.abc import Callable
from importlib import import_module


def executorch(model: str) -> Callable[[], object]:
    """What `executorch.runtime` calls, without the seconds that it takes to import the exporter."""
    import torch

    api = import_module("executorch.extension.pybindings._portable_lib")
    api._unsafe_reset_threadpool(1)
    method = api._load_program(model).load_method("forward")
    inputs = [torch.ones(method.method_meta().input_tensor_meta(0).sizes())]
    return lambda: method(inputs)


def openvino(model: str) -> Callable[[], object]:
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]  # It reports each import.
    import openvino as ov

    config = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}
    request = ov.Core().compile_model(model, "CPU", config).create_infer_request()
    request.get_input_tensor().data.fill(1)
    return lambda: request.infer(share_outputs=True)


LOADERS = {"executorch": executorch, "openvino": openvino}
"""Each loads a model through the runtime's own API, fills its input with ones, and gives one inference."""


def main() -> None:
    runtime, model, *seconds = sys.argv[1:]
    infer = LOADERS[runtime](model)
    for duration in seconds:
        samples, until = [], time.perf_counter() + float(duration)
        while (started := time.perf_counter()) < until:
            infer()
            samples.append((time.perf_counter() - started) * 1000)
    print(*samples)


if __name__ == "__main__":
    main()
