"""Turns the inputs that the worker sent into NumPy arrays."""

from __future__ import annotations

import json
import math

import numpy as np
from numpy.typing import NDArray

from benchfleet_agents.runtimes.base import AgentError, Tensor


def to_array(tensor: Tensor) -> NDArray[np.generic]:
    """Short data is repeated to fill the shape. NumPy has no bfloat16, so that comes as its raw bits."""
    if tensor.dtype == "string":
        values = np.array(json.loads(tensor.data), dtype=object).ravel()
    else:
        values = np.frombuffer(tensor.data, "uint16" if tensor.dtype == "bfloat16" else tensor.dtype)
    size = math.prod(tensor.shape)
    if values.size == size:
        return values.reshape(tensor.shape)
    if not 0 < values.size < size:
        raise AgentError(f"input {tensor.name!r} has {values.size} values for the shape {tensor.shape}")
    return np.resize(values, tensor.shape)
