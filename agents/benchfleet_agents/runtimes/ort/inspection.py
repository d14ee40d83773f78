"""A run's outputs and its profile, for the commands that may follow `run`."""

from __future__ import annotations

import contextlib
import ctypes
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnxruntime as ort

from benchfleet_agents.runtimes.base import AgentError
from benchfleet_agents.tensors import array_contents


def value_contents(value: Any) -> tuple[str, list[int], bytes] | None:
    """Of an array or an OrtValue on the host."""
    if isinstance(value, ort.OrtValue):
        if not (value.has_value() and value.is_tensor()):
            return None
        if value.data_type() == "tensor(bfloat16)":  # NumPy has no such type
            size = 2 * int(np.prod(value.shape()))
            return "bfloat16", value.shape(), ctypes.string_at(value.data_ptr(), size) if size else b""
        value = value.numpy()
    return array_contents(value)


class Profiler:
    """ONNX Runtime's, whose file has no name once the model is loaded, so that a kill leaves nothing."""

    _file: BinaryIO | None = None

    @contextlib.contextmanager
    def starting(self, options: ort.SessionOptions) -> Iterator[None]:
        """Make the session in this block. The runtime opens the file then, and fills it at the end."""
        with tempfile.TemporaryDirectory(prefix="benchfleet-profile-") as folder:
            options.enable_profiling = True
            options.profile_file_prefix = str(Path(folder, "trace"))
            yield
            self._file = next((path.open("rb") for path in Path(folder).iterdir()), None)

    def finish(self, session: ort.InferenceSession, max_bytes: int) -> bytes:
        if self._file is None:
            raise AgentError("this build of ONNX Runtime wrote no profile")
        session.end_profiling()
        trace = self._file.read(max_bytes + 1)
        if len(trace) > max_bytes:
            raise AgentError(f"the profile is larger than the limit of {max_bytes / 2**20:g} MB")
        return trace
