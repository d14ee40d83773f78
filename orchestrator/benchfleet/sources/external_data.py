"""Finds the files that an ONNX model keeps its weights in, seeking past the weights that it holds itself."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

# From onnx.proto: for each message, the fields that can lead to a tensor.
_CHILDREN: dict[str, dict[int, str]] = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
}
_EXTERNAL_DATA, _DATA_LOCATION, _EXTERNAL = 13, 14, 1
_KEY, _VALUE = 1, 2
_VARINT, _SIZED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}
_MAX_DEPTH = 100  # protobuf's own limit
_MAX_NAME_BYTES = 4096


class _CorruptError(Exception):
    pass


def external_locations(model: Path) -> list[str]:
    """Each location once, as the model spells it. A corrupt model has none: its runtime reports it."""
    with model.open("rb") as file:
        try:
            return sorted(set(_walk(file, "model", os.fstat(file.fileno()).st_size, 0)))
        except _CorruptError:
            return []


def _walk(file: BinaryIO, message: str, end: int, depth: int) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        raise _CorruptError
    for number, wire_type, value in _fields(file, end):
        child = _CHILDREN[message].get(number) if wire_type == _SIZED else None
        if child == "tensor":
            yield from _tensor_location(file, file.tell() + value)
        elif child:
            yield from _walk(file, child, file.tell() + value, depth + 1)


def _tensor_location(file: BinaryIO, end: int) -> list[str]:
    locations, is_external = [], False
    for number, wire_type, value in _fields(file, end):
        if (number, wire_type) == (_DATA_LOCATION, _VARINT):
            is_external = value == _EXTERNAL
        elif (number, wire_type) == (_EXTERNAL_DATA, _SIZED):
            entry = {
                field: file.read(min(size, _MAX_NAME_BYTES))
                for field, kind, size in _fields(file, file.tell() + value)
                if kind == _SIZED and field in (_KEY, _VALUE)
            }
            if entry.get(_KEY) == b"location":
                locations = [os.fsdecode(entry.get(_VALUE, b""))]
    return locations if is_external else []


def _fields(file: BinaryIO, end: int) -> Iterator[tuple[int, int, int]]:
    """Yield each field's number, wire type, and value or size, with the file at the field's content."""
    while file.tell() < end:
        number, wire_type = divmod(_varint(file), 8)
        if wire_type in (_VARINT, _SIZED):
            value = _varint(file)
        elif wire_type in _FIXED_BYTES:
            value = _FIXED_BYTES[wire_type]
        else:
            raise _CorruptError
        following = file.tell() + (0 if wire_type == _VARINT else value)
        if number == 0 or following > end:
            raise _CorruptError
        yield number, wire_type, value
        file.seek(following)


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)
        if not byte:
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise _CorruptError
