"""A .pte file's method, and the profile of its runs. The slots are those of ExecuTorch's .fbs schemas."""

import io
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from benchfleet_contract.cases import Case
from benchfleet_contract.flatbuffer_files import Table
from benchfleet_contract.onnx_files import CorruptError
from benchfleet_contract.results import QUANTISED
from benchfleet_contract.runtimes.executorch import (
    BACKEND_BY_DELEGATE,
    PORTABLE,
    TENSOR,
    backend_for,
    delegates_of,
    find_method,
)
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.executorch.static_axes import KEEPS_AXES, follow, tensor_values

_NONE, _INT, _BOOL, _DOUBLE = range(1, 5)  # In KernelTypes.
_KERNEL_CALL, _DELEGATE_CALL = 1, 2  # In InstructionArguments.
DTYPES = {
    **dict(enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])),
    **{11: "bool", 15: "bfloat16", 27: "uint16", 28: "uint32", 29: "uint64"},
}
_XNNPACK = "XnnpackBackend"
_BOOKKEEPING = ("executorch_prim::", "aten::sym_")  # Views, and arithmetic on sizes.
_QUANTISED_TYPES, _FLOAT_TYPES = {*range(3, 12)}, {2: "f16", 14: "bf16", 1: "f32"}  # In XNNDatatype.
_MOST_ITEMS = 10_000


class TensorSpec(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    is_dynamic: bool
    """Then `shape` is its upper bound. The file doesn't say which dimensions can be less."""
    dim_order: tuple[int, ...]
    fixed_axes: frozenset[int] = frozenset()
    """Those of a dynamic input that its layers show not to vary."""


Argument = TensorSpec | bool | int | float | None
"""One that is no tensor was fixed at export, and the runtime takes no other value."""


@dataclass(frozen=True)
class Method:
    name: str
    delegates: list[str]
    arguments: list[Argument]
    outputs: list[TensorSpec | None]
    delegated_nodes: int | None
    """Those of the case's backend. None where its graph is opaque."""
    other_nodes: int
    has_external_data: bool
    precision: str | None

    @property
    def tensors(self) -> list[TensorSpec]:
        return [each for each in self.arguments if isinstance(each, TensorSpec)]


def read_method(path: Path, case: Case) -> Method | None:
    """None for a damaged file."""
    try:
        with path.open("rb") as file:
            return _method(file, case)
    except (CorruptError, LookupError, struct.error):
        return None
    except ValueError as error:
        raise JobFault(f"{path.name}: {error}") from None


def _method(file: BinaryIO, case: Case) -> Method:
    plan = find_method(file, case.options.get("method"))
    program, values, delegates = Table(file, 0), plan.tables(2), delegates_of(plan)
    backend = backend_for(delegates, case.backend)
    graphs = [_delegated_graph(file, program, each) for each in plan.tables(7)]
    operators = [each.text(0) for each in plan.tables(6)]
    inputs = plan.numbers(3, "<i", _MOST_ITEMS)
    arguments = [_argument(values[at], position) for position, at in enumerate(inputs)]
    xnnpack_graphs = [
        graph if name == _XNNPACK else None for name, graph in zip(delegates, graphs, strict=True)
    ]
    fixed_axes = _fixed_axes(plan, xnnpack_graphs)
    own: list[int | None] = []
    others = 0
    for kind, index, _ in _calls(plan):
        if kind == _KERNEL_CALL:
            others += not operators[index].startswith(_BOOKKEEPING)
        elif kind == _DELEGATE_CALL:
            nodes = graph.count(1) if (graph := graphs[index]) else None
            if BACKEND_BY_DELEGATE[delegates[index]] == backend:
                own.append(nodes)
            else:
                others += nodes or 1
    keys = {constant.text(2) for graph in xnnpack_graphs if graph for constant in graph.tables(8)}
    tensors = (value.table(1) for value in values if value.number(0, "<B") == TENSOR)
    return Method(
        name=plan.text(0),
        delegates=sorted({*delegates}),
        arguments=[
            each._replace(fixed_axes=frozenset(axis for at, axis in fixed_axes if at == position))
            if isinstance(each, TensorSpec)
            else each
            for position, each in enumerate(arguments)
        ],
        outputs=[_tensor(values[at]) for at in plan.numbers(4, "<i", _MOST_ITEMS)],
        delegated_nodes=None if None in own else sum(filter(None, own)),
        other_nodes=others,
        precision=_model_precision(operators, xnnpack_graphs),
        has_external_data=bool(keys - {"", *(each.text(0) for each in program.tables(7))})
        or any(tensor.has(9) and tensor.table(9).number(2, "<b") for tensor in tensors),
    )


def _fixed_axes(plan: Table, xnnpack_graphs: Sequence[Table | None]) -> set[tuple[int, int]]:
    """Of the dynamic inputs, as an argument's position and an axis."""
    values = plan.tables(2)
    tensors = cache(lambda at: _tensor(values[at]))
    known = {
        at: [frozenset({(position, axis)} if size > 1 else ()) for axis, size in enumerate(tensor.shape)]
        for position, at in enumerate(plan.numbers(3, "<i", _MOST_ITEMS))
        if (tensor := tensors(at)) and tensor.is_dynamic
    }
    operators, fixed = [each.text(0) for each in plan.tables(6)], set[tuple[int, int]]()
    for kind, index, call in _calls(plan) if known else ():
        passed = call.numbers(1, "<i", _MOST_ITEMS)
        if kind == _KERNEL_CALL and KEEPS_AXES.fullmatch(operators[index]) and passed[0] in known:
            source, result = tensors(passed[0]), tensors(passed[-1])
            if source and result and source.shape == result.shape:
                known[passed[-1]] = known[passed[0]]
        elif kind == _DELEGATE_CALL and (graph := xnnpack_graphs[index]):
            orders = [tensor.dim_order if (tensor := tensors(at)) else () for at in passed]
            laid_out = [
                [known[at][axis] for axis in order if at in known]
                for at, order in zip(passed, orders, strict=True)
            ]
            found, results = follow(graph, laid_out)
            fixed |= found
            for place, axes in results.items():
                if len(axes) == len(order := orders[place]):
                    known[passed[place]] = [axes[order.index(axis)] for axis in range(len(order))]
    return fixed


def _calls(plan: Table) -> Iterator[tuple[int, int, Table]]:
    """Each instruction's kind, the operator or delegate that it calls, and its fields."""
    for each in (instruction for chain in plan.tables(5) for instruction in chain.tables(2)):
        yield each.number(0, "<B"), each.table(1).number(0, "<i"), each.table(1)


def _model_precision(operators: Sequence[str], xnnpack_graphs: Sequence[Table | None]) -> str | None:
    types = {value.number(0, "<h") for graph in xnnpack_graphs if graph for value in tensor_values(graph)}
    if types & _QUANTISED_TYPES or any(name.startswith("quantized") for name in operators):
        return QUANTISED
    return next((name for code, name in _FLOAT_TYPES.items() if code in types), None)


def _delegated_graph(file: BinaryIO, program: Table, delegate: Table) -> Table | None:
    """XNNPACK's and Vulkan's are FlatBuffers behind a header, and both keep their nodes in slot 1."""
    place = delegate.table(1)
    if place.number(0, "<b"):
        segment = program.tables(4)[place.number(1, "<I")]
        file.seek(24)  # Where the extended header says that segments begin.
        start = struct.unpack("<Q", file.read(8))[0] + segment.number(0, "<Q")
    else:
        start = program.tables(3)[place.number(1, "<I")].offset(0)
    if start > file.seek(0, io.SEEK_END):
        raise CorruptError
    file.seek(start)
    head = file.read(14)
    return Table(file, start + struct.unpack("<10xI", head)[0]) if head[4:8] in (b"XH00", b"VH00") else None


def _tensor(value: Table) -> TensorSpec | None:
    if value.number(0, "<B") != TENSOR:
        return None
    tensor = value.table(1)
    code = tensor.number(0, "<b")
    shape, order = tensor.numbers(2, "<i", _MOST_ITEMS), tensor.numbers(3, "<B", _MOST_ITEMS)
    if sorted(order) != [*range(len(shape))] or min(shape, default=0) < 0:
        raise CorruptError
    dtype = DTYPES.get(code, f"ScalarType {code}")
    return TensorSpec(dtype, tuple(shape), bool(tensor.number(8, "<b")), tuple(order))


def _argument(value: Table, position: int) -> Argument:
    kind, content = value.number(0, "<B"), value.table(1)
    if kind == TENSOR:
        return _tensor(value)
    if kind == _INT:
        return content.number(0, "<q")
    if kind == _BOOL:
        return bool(content.number(0, "<B"))
    if kind == _DOUBLE:
        return float(struct.unpack("<d", struct.pack("<q", content.number(0, "<q")))[0])
    if kind == _NONE:
        return None
    raise ValueError(f"its input {position} is a text or a list, and only tensors and numbers can be fed")


def profiled_runs(etdump: bytes, backend: str) -> list[list[tuple[str, str, str, float]]]:
    """For each run, each operator's name, type, provider and milliseconds. A tick is a nanosecond."""
    try:
        blocks = Table(io.BytesIO(etdump), 4).tables(1)  # Its size comes first.
        return [list(_operators(block, backend)) for block in blocks if block.text(0) == "Execute"]
    except CorruptError:
        raise JobFault("the runtime's profile can't be read") from None


def _operators(block: Table, backend: str) -> Iterator[tuple[str, str, str, float]]:
    """An event is written when it ends, so a delegate's call follows the operators that it reports."""
    is_itemised = False
    for event in (each.table(0) for each in block.tables(3) if each.has(0)):
        name, inner, step = event.text(0), event.text(4), event.number(2, "<i")
        ms = max(event.number(7, "<Q") - event.number(6, "<Q"), 0) / 1e6
        if inner:
            is_itemised = True
            yield f"{step}: {inner}", inner.partition(" (")[0].partition(" #")[0], backend, ms
        elif name == "DELEGATE_CALL":
            if not is_itemised:
                yield f"{step}: delegate", "delegate", backend, ms
            is_itemised = False
        elif (operator := name.removeprefix("native_call_")) != name:
            yield f"{step}: {operator}", operator.partition(".")[0], PORTABLE, ms
