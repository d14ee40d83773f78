"""Finds the axes of a method's dynamic inputs that its layers need whole.

The file doesn't mark them, and XNNPACK runs without them: it reads past a tensor's end, or regroups its rows.
So each axis is followed through the graph. The slots are those of the XNNPACK backend's schema.fbs.
"""

import math
import re
from collections.abc import Sequence

from benchfleet_contract.flatbuffer_files import Table

Axes = frozenset[tuple[int, int]]
"""Those that a dimension's size depends on, each as an argument's position and an axis of it."""

_NONE: Axes = frozenset()
_MOST_RANK = 64
# The members of XNodeUnion.
_LINEAR, _TRANSPOSE, _RESIZE, _RESHAPE, _SLICE, _PRODUCT = 2, 5, 9, 20, 35, 37
_CONVOLUTIONS, _JOINS, _BINARY = (7, 13, 39), (32, 33, 34, 38), (1, 8, 12, 15, 16, 26, 31)
_UNARY = (3, 4, 6, 17, 18, 19, 22, 23, 24, 27, 28, 30, *range(40, 48))
# The slots of each one's first input and its output.
_SLOTS = {
    **dict.fromkeys(_UNARY, (0, 1)),
    **dict.fromkeys((*_BINARY, _PRODUCT), (0, 2)),
    **dict.fromkeys(_CONVOLUTIONS, (15, 18)),
    **dict.fromkeys(_JOINS, (1, 5)),
    **dict.fromkeys((_TRANSPOSE, _RESIZE, _RESHAPE), (2, 3)),
    **dict.fromkeys((10, _SLICE), (3, 4)),  # Padding.
    **dict.fromkeys((11, 14), (10, 11)),  # Pooling.
    **dict.fromkeys((25, 29), (1, 2)),  # Leaky ReLU and ELU.
    _LINEAR: (0, 3),
}
KEEPS_AXES = re.compile(
    r".*::(add|sub|mul|div|clamp|relu|clone|\w*to_copy|\w*dim_order\w*|\w*quantize_per\w*)"
)
"""Kernels outside a delegate whose result is shaped as their first input."""


def tensor_values(graph: Table) -> list[Table]:
    """A quantised one wraps its tensor."""
    return [
        each.table(1) if each.number(0, "<B") == 1 else each.table(1).table(0) for each in graph.tables(2)
    ]


def follow(graph: Table, passed: Sequence[list[Axes]]) -> tuple[Axes, dict[int, list[Axes]]]:
    """From a delegate's arguments, in memory order: the fixed axes, and its results by their places."""
    values = {each.number(6, "<I"): each for each in tensor_values(graph)}
    sizes = {at: each.numbers(2, "<I", _MOST_RANK) for at, each in values.items()}
    inputs, outputs = (
        {at: values[at].number(4, "<I") for at in graph.numbers(slot, "<I", len(values))} for slot in (4, 5)
    )
    known = {at: passed[place] for at, place in inputs.items() if len(passed[place]) == len(sizes[at])}
    fixed: list[Axes] = []
    for kind, node in ((each.number(0, "<B"), each.table(1)) for each in graph.tables(1)):
        if kind not in _SLOTS:
            continue
        source, result = (node.number(slot, "<I") for slot in _SLOTS[kind])
        axes = known.get(source, [_NONE] * len(sizes[source]))
        if kind in _BINARY:
            axes = [_NONE] * len(sizes[result])
            operands = (source, node.number(1, "<I"))
            for operand in operands:
                for at, each in enumerate(reversed(known.get(operand, ())), 1):
                    axes[-at] |= each
            for weights in (each for each in operands if values[each].number(3, "<I")):
                fixed += [axes[-at] for at, size in enumerate(reversed(sizes[weights]), 1) if size > 1]
        elif kind == _TRANSPOSE:
            axes = [axes[at] for at in node.numbers(1, "<I", _MOST_RANK)]
        elif kind == _RESHAPE:
            whole, axes = _reshaped(axes, sizes[source], node.numbers(1, "<I", _MOST_RANK))
            fixed += whole
        elif kind == _SLICE:  # Only a static tensor's is delegated.
            fixed += axes
        elif kind == _RESIZE:
            fixed, axes = [*fixed, axes[0], axes[-1]], []
        elif kind in (_LINEAR, *_CONVOLUTIONS):
            fixed, axes = [*fixed, axes[-1]], [*axes[:-1], _NONE]
        elif kind == _PRODUCT:
            axes = [*axes[:-1], _NONE]
        if len(axes) == len(sizes[result]):
            known[result] = [
                each if size > 1 else _NONE for each, size in zip(axes, sizes[result], strict=True)
            ]
    return _NONE.union(*fixed), {place: known[at] for at, place in outputs.items() if at in known}


def _reshaped(axes: list[Axes], sizes: list[int], wanted: list[int]) -> tuple[list[Axes], list[Axes]]:
    """The fixed axes, and the result's. One size at most is left open, as 0."""
    if 0 not in wanted:
        return axes, []
    before, after = math.prod(wanted[: wanted.index(0)]), math.prod(wanted[wanted.index(0) + 1 :])
    loose = [
        at
        for at in range(len(sizes))
        if math.prod(sizes[: at + 1]) > before and math.prod(sizes[at:]) > after
    ]
    merged = _NONE.union(*(axes[at] for at in loose))
    return [each for at, each in enumerate(axes) if at not in loose], [
        _NONE if size else merged for size in wanted
    ]
