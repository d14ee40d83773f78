"""Rows that are read more than once, and may be too many for memory."""

import pickle
import weakref
from array import array
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

T = TypeVar("T")
_IN_MEMORY_BYTES = 2**20
_HELD_ROWS = 1001
_BULKY = ("samples_ms", "warmup_ms", "metric_samples", "profile")


class Spool(Generic[T]):
    """A listing of the usual length stays as it is. The rest goes to a temporary file that has no name."""

    def __init__(self, rows: Iterable[T] = (), *, held: int = _HELD_ROWS) -> None:
        self._held: list[T] = []
        self._most_held = held
        self._ends = array("q", [0])
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for row in rows:
            self.append(row)

    def append(self, row: T) -> None:
        has_room = len(self._held) == len(self) < self._most_held
        if has_room and not any(getattr(row, field, None) for field in _BULKY):
            self._held.append(row)
        else:
            self._file.seek(self._ends[-1])
            self._ends.append(self._ends[-1] + self._file.write(pickle.dumps(row)))

    def __len__(self) -> int:
        return len(self._held) + len(self._ends) - 1

    def __getitem__(self, index: int) -> T:
        if index < len(self._held):
            return self._held[index]
        start, end = self._ends[index - len(self._held)], self._ends[index - len(self._held) + 1]
        self._file.seek(start)
        row: T = pickle.loads(self._file.read(end - start))
        return row

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self)))
