"""Between NumPy arrays and the tensors of the protocol."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Callable, Mapping
from typing import Any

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


def array_contents(value: Any) -> tuple[str, list[int], bytes] | None:
    """Its dtype, shape and data, or None if it is no array."""
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.kind in "OU":
        return "string", list(value.shape), json.dumps(value.ravel().tolist()).encode()
    return value.dtype.name, list(value.shape), value.tobytes()


def describe_outputs(
    outputs: Mapping[str, Any],
    names: list[str] | None,
    max_bytes: int,
    contents: Callable[[Any], tuple[str, list[int], bytes] | None] = array_contents,
) -> list[dict[str, Any]]:
    """The answer to `outputs`. One that is no tensor gets only its name."""
    described, total = [], 0
    for name, value in outputs.items():
        entry: dict[str, Any] = {"name": name}
        if (names is None or name in names) and (tensor := contents(value)):
            dtype, shape, data = tensor
            total += len(data)
            if total > max_bytes:
                raise AgentError(
                    f"the outputs are too large to check: {name} takes them past the limit of "
                    f"{max_bytes / 2**20:g} MB. Use smaller inputs, or --expect with only the small outputs"
                )
            entry.update(dtype=dtype, shape=shape, data=base64.b64encode(data).decode())
        described.append(entry)
    return described
