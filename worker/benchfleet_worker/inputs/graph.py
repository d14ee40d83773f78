"""An ONNX model's nodes and small constants, without its weights."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

import numpy as np

from benchfleet_contract.onnx_files import (
    MAX_DEPTH,
    SIZED,
    VARINT,
    CorruptError,
    fields,
    nested,
    signed,
    text,
    varint,
)

MOST_VALUES = 64
"""Of a constant or an attribute that is read. Anything longer is taken for weights."""

INDEX_TYPES = {6: "<i4", 7: "<i8"}  # By their numbers in TensorProto.DataType.
_SCALAR_TYPES = {1: "<f4", 2: "u1", 3: "i1", 4: "<u2", 5: "<i2", 10: "<f2"}


class Constant(NamedTuple):
    dims: tuple[int, ...]
    data_type: int
    values: tuple[int, ...] = ()
    """Only those of a short tensor of int32 or int64."""
    scalar: float | None = None
    """The value, if it has only one, as a scale or a zero point has."""


class Reference(NamedTuple):
    """In a function, an attribute that its caller gives."""

    name: str


Attribute: TypeAlias = "list[int] | Constant | Graph | Reference"


@dataclass(slots=True)
class Node:
    op: str = ""
    domain: str = ""
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    attributes: dict[str, Attribute] = field(default_factory=dict)
    overload: str = ""

    def integers(self, name: str) -> list[int]:
        found = self.attributes.get(name)
        return found if isinstance(found, list) else []


@dataclass
class Graph:
    """Or the body of a function."""

    nodes: list[Node] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    constants: dict[str, Constant] = field(default_factory=dict)


@dataclass
class Model:
    graph: Graph = field(default_factory=Graph)
    functions: dict[tuple[str, str, str], Graph] = field(default_factory=dict)
    """By domain, name and overload."""
    metadata: dict[str, str] = field(default_factory=dict)


def read_onnx(path: Path) -> Model:
    """The field numbers here are those of onnx.proto."""
    model = Model()
    with path.open("rb") as file:
        for number, end in _messages(file, path.stat().st_size):
            if number == 7:
                model.graph = _graph(file, end, 0)
            elif number == 25:
                key, body = _function(file, end)
                model.functions[key] = body
            elif number == 14:
                entry = {part: text(file, stop) for part, stop in _messages(file, end)}
                model.metadata[entry.get(1, "")] = entry.get(2, "")
    return model


def constant(dims: tuple[int, ...], data_type: int, raw: bytes) -> Constant:
    if (
        (kind := _SCALAR_TYPES.get(data_type))
        and math.prod(dims) == 1
        and len(raw) == np.dtype(kind).itemsize
    ):
        return Constant(dims, data_type, scalar=float(np.frombuffer(raw, kind)[0]))
    dtype = INDEX_TYPES.get(data_type)
    is_whole = dtype and len(raw) == math.prod(dims) * np.dtype(dtype).itemsize
    return Constant(dims, data_type, tuple(np.frombuffer(raw, dtype).tolist()) if is_whole else ())


def _messages(file: BinaryIO, end: int) -> Iterator[tuple[int, int]]:
    """The number and the end of each field that is a message or a text, with the file at its start."""
    return ((number, file.tell() + size) for number, kind, size in fields(file, end) if kind == SIZED)


def _graph(file: BinaryIO, end: int, depth: int) -> Graph:
    if depth > MAX_DEPTH:
        raise CorruptError
    graph = Graph()
    for number, stop in _messages(file, end):
        if number == 1:
            graph.nodes.append(_node(file, stop, depth))
        elif number == 5:
            name, tensor = _tensor(file, stop)
            graph.constants[name] = tensor
        elif number in (11, 12):
            names = [text(file, name_end) for name_end in nested(file, stop, 1)]
            (graph.inputs if number == 11 else graph.outputs).extend(names[-1:])
    return graph


def _function(file: BinaryIO, end: int) -> tuple[tuple[str, str, str], Graph]:
    body, texts = Graph(), {}
    for number, stop in _messages(file, end):
        if number == 7:
            body.nodes.append(_node(file, stop, 0))
        elif number in (4, 5):
            (body.inputs if number == 4 else body.outputs).append(text(file, stop))
        else:
            texts[number] = text(file, stop)
    return (texts.get(10, ""), texts.get(1, ""), texts.get(13, "")), body


def _node(file: BinaryIO, end: int, depth: int) -> Node:
    node = Node()
    for number, stop in _messages(file, end):
        if number in (1, 2):
            (node.inputs if number == 1 else node.outputs).append(text(file, stop))
        elif number == 4:
            node.op = text(file, stop)
        elif number == 5:
            name, value = _attribute(file, stop, depth)
            node.attributes[name] = value
        elif number == 7:
            node.domain = text(file, stop)
        elif number == 8:
            node.overload = text(file, stop)
    return node


def _attribute(file: BinaryIO, end: int, depth: int) -> tuple[str, Attribute]:
    name = ""
    integers: list[int] = []
    found: Attribute = integers
    for index, (number, wire_type, value) in enumerate(fields(file, end)):
        stop = file.tell() + value
        if index > MOST_VALUES:  # A forest's attributes have millions of values.
            return name, []
        if number in (3, 8):
            integers += _integers(file, wire_type, value)
        elif wire_type != SIZED:
            continue
        elif number == 1:
            name = text(file, stop)
        elif number == 5:
            found = _tensor(file, stop)[1]
        elif number == 6:
            found = _graph(file, stop, depth + 1)
        elif number == 21:
            found = Reference(text(file, stop))
    return name, found


def _tensor(file: BinaryIO, end: int) -> tuple[str, Constant]:
    name, data_type, raw = "", 0, b""
    dims: list[int] = []
    listed: list[int] = []
    for number, wire_type, value in fields(file, end):
        if number == 1:
            dims += _integers(file, wire_type, value)
        elif (number, wire_type) == (2, VARINT):
            data_type = value
        elif number in (5, 7) and len(listed) < MOST_VALUES:
            listed += _integers(file, wire_type, value)
        elif (number, wire_type) == (8, SIZED):
            name = text(file, file.tell() + value)
        elif number in (4, 9) and wire_type == SIZED and value <= 8 * MOST_VALUES:
            raw = file.read(value)
    if listed and data_type in INDEX_TYPES:
        return name, Constant(tuple(dims), data_type, tuple(listed))
    if len(listed) == 1 and data_type in _SCALAR_TYPES:  # Narrow types are listed as int32, by their bits.
        raw = listed[0].to_bytes(9, "little", signed=True)[: np.dtype(_SCALAR_TYPES[data_type]).itemsize]
    return name, constant(tuple(dims), data_type, raw)


def _integers(file: BinaryIO, wire_type: int, value: int) -> list[int]:
    """One, or a packed run of them."""
    if wire_type == VARINT:
        return [signed(value)]
    found, end = [], file.tell() + value
    while wire_type == SIZED and value <= 10 * MOST_VALUES and file.tell() < end:
        found.append(signed(varint(file)))
    return found
