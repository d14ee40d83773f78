"""Describes a run's outputs for the `outputs` event."""

from __future__ import annotations

import base64
import ctypes
import json
from typing import Any

import numpy as np
import onnxruntime as ort

from benchfleet_agents.runtimes.base import AgentError


def describe(outputs: dict[str, Any], names: list[str] | None, max_bytes: int) -> list[dict[str, Any]]:
    """Each output is an array or an OrtValue on the host. One that is no tensor gets only its name."""
    described, total = [], 0
    for name, value in outputs.items():
        entry: dict[str, Any] = {"name": name}
        if (names is None or name in names) and (tensor := _contents(value)):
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


def _contents(value: Any) -> tuple[str, list[int], bytes] | None:
    if isinstance(value, ort.OrtValue):
        if not (value.has_value() and value.is_tensor()):
            return None
        if value.data_type() == "tensor(bfloat16)":  # NumPy has no such type
            size = 2 * int(np.prod(value.shape()))
            return "bfloat16", value.shape(), ctypes.string_at(value.data_ptr(), size) if size else b""
        value = value.numpy()
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype == object:
        return "string", list(value.shape), json.dumps(value.ravel().tolist()).encode()
    return value.dtype.name, list(value.shape), value.tobytes()
