"""Reads a FlatBuffer's fields one at a time, so that a model's weights stay on disk."""

import struct
from typing import BinaryIO

from benchfleet_contract.onnx_files import MAX_NAME_BYTES, CorruptError, text


class Table:
    """The one that the offset at `pointer` leads to. A field's slot is its place in the schema, from 0."""

    def __init__(self, file: BinaryIO, pointer: int) -> None:
        self._file = file
        self._start = self._follow(pointer)
        self._slots = self._start - self._read(self._start, "<i")

    def number(self, slot: int, code: str) -> int:
        return self._read(at, code) if (at := self._field(slot)) else 0

    def numbers(self, slot: int, code: str, most: int) -> list[int]:
        """None of them, if there are more than `most`."""
        items = self._items(slot, struct.calcsize(code))
        return [self._read(at, code) for at in items] if len(items) <= most else []

    def head(self, slot: int, most: int) -> bytes:
        items = self._items(slot, 1)
        self._file.seek(items.start)
        return self._file.read(min(len(items), most))

    def has(self, slot: int) -> bool:
        return bool(self._field(slot))

    def count(self, slot: int) -> int:
        return len(self._items(slot, 1))

    def offset(self, slot: int) -> int:
        """Where in the file a vector's items begin."""
        return self._items(slot, 1).start

    def text(self, slot: int) -> str:
        return self._text(at) if (at := self._field(slot)) else ""

    def texts(self, slot: int) -> list[str]:
        return [self._text(at) for at in self._items(slot, 4)]

    def table(self, slot: int) -> "Table":
        if not (at := self._field(slot)):
            raise CorruptError
        return Table(self._file, at)

    def tables(self, slot: int) -> list["Table"]:
        return [Table(self._file, at) for at in self._items(slot, 4)]

    def item(self, slot: int, index: int) -> "Table":
        if not 0 <= index < self.count(slot):
            raise CorruptError
        return Table(self._file, self._items(slot, 4)[index])

    def _field(self, slot: int) -> int:
        entry = 4 + 2 * slot
        offset = self._read(self._slots + entry, "<H") if entry < self._read(self._slots, "<H") else 0
        return offset and self._start + offset

    def _items(self, slot: int, width: int) -> range:
        if not (at := self._field(slot)):
            return range(0)
        start = self._follow(at) + 4
        return range(start, start + width * self._read(start - 4, "<I"), width)

    def _text(self, pointer: int) -> str:
        size = min(self._read(self._follow(pointer), "<I"), MAX_NAME_BYTES)
        return text(self._file, self._file.tell() + size)

    def _follow(self, pointer: int) -> int:
        return pointer + self._read(pointer, "<I")

    def _read(self, at: int, code: str) -> int:
        try:
            self._file.seek(at)
            return int(struct.unpack(code, self._file.read(struct.calcsize(code)))[0])
        except (struct.error, OSError, ValueError):
            raise CorruptError from None
