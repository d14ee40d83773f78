"""The runtimes that the Python agent drives. Each is a module whose `load(request)` returns a Model."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from typing import Any

from benchfleet_agents.runtimes.base import AgentError, Model

# NumPy only holds the inputs, and its BLAS threads would spin beside the runtime's own.
IDLE_BLAS = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

RUNTIMES = {
    "onnxruntime": ("ort", {**IDLE_BLAS, "ORT_DISABLE_TELEMETRY": "1"}),
    "ncnn": ("ncnn_net", IDLE_BLAS),
    "python": ("functions", {}),
}
"""Each runtime's module, and the variables that must be set before it is imported."""


def import_loader(runtime: str) -> Callable[[dict[str, Any]], Model]:
    """Import the runtime. This must start no thread and touch no GPU, because a fork may follow."""
    module, variables = RUNTIMES[runtime]
    os.environ.update(variables)
    try:
        load: Callable[[dict[str, Any]], Model] = importlib.import_module(f"{__name__}.{module}").load
    except ImportError as error:
        raise AgentError(f"this Python can't import {runtime}: {error}") from error
    return load
