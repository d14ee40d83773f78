"""Loads a network's weights."""

from __future__ import annotations

import ctypes
from io import BufferedReader
from pathlib import Path

import ncnn

from benchfleet_agents.runtimes.base import AgentError
from benchfleet_agents.runtimes.ncnn_net.messages import checked

_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _FileReader(ncnn.DataReader):  # type: ignore[misc]
    """Given a path, ncnn would not say how much of the file it left unread."""

    def __init__(self, file: BufferedReader) -> None:
        super().__init__()
        self._file = file
        self.ran_out = False

    def read(self, buffer: object, size: int) -> int:
        count = self._file.readinto((ctypes.c_char * size).from_address(_address_in(buffer, None)))
        self.ran_out |= count < size
        return count


def load_weights(net: ncnn.Net, weights: str | None) -> None:
    if weights is None:
        return checked(lambda: net.load_model(ncnn.DataReaderFromEmpty()), "ncnn can't load the network")
    path = Path(weights)
    size = path.stat().st_size
    with path.open("rb") as file:
        reader = _FileReader(file)
        try:
            checked(lambda: net.load_model(reader), f"ncnn can't load the network with {path.name}")
        except AgentError:
            if not reader.ran_out:
                raise
        misfit = "too short" if reader.ran_out else "too long" if file.tell() < size else None
        if misfit:
            needed = "more than its" if reader.ran_out else f"only {file.tell():,} of its"
            raise AgentError(
                f"{path.name} is {misfit}, or another network's: this one reads {needed} {size:,} bytes"
            )
    return None
