"""ONNX Runtime's profiler, whose file has no name once the model is loaded, so that a kill leaves nothing."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import onnxruntime as ort

from benchfleet_agents.runtimes.base import AgentError


class Profiler:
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
