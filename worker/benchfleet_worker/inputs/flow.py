"""What each input's values reach in a graph, through its subgraphs and functions."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from benchfleet_contract.onnx_files import CorruptError
from benchfleet_worker.inputs.flat_graph import FlatGraph
from benchfleet_worker.inputs.graph import (
    Constant,
    Model,
    Node,
    read_onnx,
)
from benchfleet_worker.inputs.op_families import (
    CASTS,
    COMPARISONS,
    DECIDING,
    KEEPING_AXES,
    PICKING,
    REARRANGING,
    RECURRENT,
    RISING,
    SHAPE_ONLY,
    Effect,
    effect_of,
)
from benchfleet_worker.inputs.ort_format import read_ort

Axis = tuple[str, int]
"""An input's name, and a position in its shape."""


_RISES_IF_TESTED: dict[tuple[str, tuple[int, ...]], bool] = {
    ("Equal", (0,)): False,
    ("Equal", (1,)): True,
    ("Greater", (0,)): True,
}
_MOST_IN_A_PRESET = 4  # The scales of an image.
_STRING = 8  # In TensorProto.DataType.


@lru_cache(maxsize=2)
def read_flow(path: Path, key: str) -> "Flow":
    """`key` stands for the content, so that the jobs of a sweep share one reading."""
    with path.open("rb") as file:
        is_flatbuffer = file.read(8)[4:] == b"ORTM"
    with suppress(CorruptError):  # A damaged model is for its runtime to report.
        return Flow(read_ort(path) if is_flatbuffer else read_onnx(path))
    return Flow(Model())


class Flow:
    """Values are followed up to the first learned layer.

    What comes out of one is the network's own doing, such as a voice's durations or a detector's boxes,
    and says nothing of what an input means.
    """

    def __init__(self, model: Model) -> None:
        self.graph = model.graph
        self.metadata = model.metadata
        self._flat = FlatGraph(model)

    def effects(self) -> dict[str, list[Effect]]:
        found = defaultdict(list)
        for effect, operands in DECIDING.items():
            nodes = (node for node in self._flat.nodes if node.op in operands)
            values = (
                value
                for node in nodes
                for at, value in enumerate(node.inputs)
                if effect_of(node, at) is effect
            )
            is_a_test = effect in (Effect.BRANCH, Effect.SELECTION)
            for name in self._sources(values, self._carried if is_a_test else self._scaled):
                found[name].append(effect)
        return dict(found)

    def fills_that_keep_all(self) -> dict[str, int]:
        """For an input that is counted or that selects: 1 if its ones mark what is kept, and 0 if padding."""
        waiting = [each for node in self._flat.nodes for each in self._amounts(node)]
        seen = set(waiting)
        while waiting:
            value, rises = waiting.pop()
            for node in self._flat.makers.get(value, ()):
                fresh = {(operand, rises == same) for operand, same in self._trends(node)} - seen
                seen |= fresh
                waiting += fresh
        return {
            name: int(up) for name, up in seen if name in self._flat.inputs and (name, not up) not in seen
        }

    def fed_to_layers(self) -> set[str]:
        return self._sources(
            value for node in self._flat.nodes if self._flat.is_layer(node) for value in node.inputs[:2]
        )

    def looked_up(self) -> set[str]:
        """Inputs whose own values are rows of an embedding."""
        lookups = (
            n for n in self._flat.nodes if self._flat.is_layer(n) and ("Gather" in n.op or "Embed" in n.op)
        )
        return self._sources((value for node in lookups for value in node.inputs[:2]), self._picked)

    def table_rows(self) -> dict[str, int]:
        """For an input that indexes embeddings as it stands, the rows of the smallest."""
        rows: dict[str, int] = {}
        for node in self._flat.nodes:
            if (
                "Gather" in node.op
                and node.inputs[1:]
                and self._flat.is_layer(node)
                and not any(node.integers("axis"))
            ):
                name = self._flat.origin(node.inputs[1], REARRANGING)
                if (
                    name in self._flat.inputs
                    and (table := self._flat.constants.get(node.inputs[0]))
                    and table.dims
                ):
                    rows[name] = min(table.dims[0], rows.get(name, table.dims[0]))
        return rows

    def edge_scales(self) -> dict[str, tuple[float, int]]:
        """The scale and zero point of each input and output that a node takes or gives as quantised."""
        found, edges = {}, {*self.graph.inputs, *self.graph.outputs}
        constants = dict(self.graph.constants)
        for node in self.graph.nodes:
            if node.op == "Constant" and isinstance(value := node.attributes.get("value"), Constant):
                constants |= dict.fromkeys(node.outputs, value)
            is_fused = node.op.startswith("QLinear") and node.op != "QLinearConcat"
            ends = [(node.inputs[:1], node.inputs[1:3])] * (is_fused or node.op == "DequantizeLinear")
            ends += [(node.outputs[:1], node.inputs[1:3])] * (node.op == "QuantizeLinear")
            ends += [(node.outputs[:1], node.inputs[6:8] or node.inputs[3:5])] * is_fused
            for names, operands in ends:
                given = (constants.get(each) for each in operands if each)
                scale, zero_point, *_ = [each and each.scalar for each in given] + [0, 0]
                if edges.intersection(names) and scale and 0 < scale < math.inf and zero_point is not None:
                    found[names[0]] = scale, int(zero_point)
        return found

    def summed(self) -> set[str]:
        sums = (node for node in self._flat.nodes if node.op == "ReduceSum")
        return self._sources((value for node in sums for value in node.inputs[:1]), self._picked)

    def guarding_layers(self) -> set[str]:
        """Inputs that decide whether, or how often, a learned layer runs."""
        return self._sources(
            value
            for values, governed in self._flat.guards
            if any(self._flat.is_layer(self._flat.nodes[index]) for index in governed)
            for value in values
        )

    def cast_to_numbers(self) -> set[str]:
        casts = (node for node in self._flat.nodes if node.op == "Cast" and node.integers("to") != [_STRING])
        return self._sources(
            (value for node in casts for value in node.inputs),
            lambda node: node.inputs if node.op in ("Concat", "Where", "StringSplit") else self._picked(node),
        )

    def compared_with(self, name: str) -> list[int]:
        """The integers that the graph tests an input's values against."""
        found: list[int] = []
        for node in self._flat.nodes:
            if node.op == "Equal":
                for value, other in (node.inputs[:2], node.inputs[1::-1]):
                    if (numbers := self._flat.integers(other)) and name in self._sources(
                        [value], self._picked
                    ):
                        found += numbers
        return list(dict.fromkeys(found))

    def time_axes(self, ranks: Mapping[str, int]) -> set[Axis]:
        """The inputs' axes that a recurrent layer steps along."""
        steps = (self._stepped(node) for node in self._flat.nodes if node.op in RECURRENT)
        return {axis for step in steps if (axis := self._input_axis(*step, ranks))}

    def measured_axes(self, name: str, ranks: Mapping[str, int]) -> set[Axis]:
        """The inputs' axes along which the graph takes this input's values for lengths."""
        uses = []
        for node in self._flat.nodes:
            if node.op in RECURRENT or node.op == "ReverseSequence":
                index = 4 if node.op in RECURRENT else 1
                uses += [(lengths, self._stepped(node)) for lengths in node.inputs[index : index + 1]]
            elif node.op in COMPARISONS:  # As in the mask `range(x.shape[axis]) < lengths`.
                for lengths, other in (node.inputs[:2], node.inputs[1::-1]):
                    uses += [(lengths, counted)] if (counted := self._counted(other)) else []
        own = (use for lengths, use in uses if name in self._sources([lengths], self._picked))
        return {axis for use in own if (axis := self._input_axis(*use, ranks))}

    def _sources(
        self, values: Iterable[str], operands: Callable[[Node], list[str]] | None = None
    ) -> set[str]:
        """The inputs that these values are made from, by way of each node's `operands`."""
        waiting = list(values)
        seen = set(waiting)
        while waiting:
            for node in self._flat.makers.get(waiting.pop(), ()):
                fresh = set((operands or self._carried)(node)) - seen
                seen |= fresh
                waiting += fresh
        return seen & self._flat.inputs

    def _carried(self, node: Node) -> list[str]:
        if node.op == "Gather" and self._is_tiny(node.inputs[:1], slice(1, None), _MOST_IN_A_PRESET):
            return node.inputs  # A table of presets, whose rows are too short for an embedding's.
        if (
            node.op in SHAPE_ONLY
            or node.op in ("If", "Loop", "Scan", "SequenceMap")
            or self._flat.is_layer(node)
        ):
            return []  # A subgraph's outputs have links of their own.
        operands = node.inputs[:1] if node.op == "CastLike" else node.inputs
        return [value for index, value in enumerate(operands) if not effect_of(node, index)]

    def _scaled(self, node: Node) -> list[str]:
        """A size may also pass through an affine map."""
        is_product = node.op in ("MatMul", "Gemm", "Einsum")
        is_affine = is_product and self._is_tiny(node.inputs[:2], slice(None), _MOST_IN_A_PRESET**2)
        return node.inputs if is_affine else self._carried(node)

    def _is_tiny(self, values: list[str], axes: slice, most: int) -> bool:
        tables = (self._flat.constants.get(self._flat.origin(value, CASTS)) for value in values)
        return any(table and math.prod(table.dims[axes]) <= most for table in tables)

    def _amounts(self, node: Node) -> Iterator[tuple[str, bool]]:
        """The values that say how much a node works on, and whether it is more when they are larger."""
        for index, value in enumerate(node.inputs):
            place = node.op, index
            if effect_of(node, index) is Effect.LENGTH or place in (
                ("Loop", 0),
                ("Compress", 1),
                ("TopK", 1),
            ):
                yield value, True
            elif place in (("Slice", 1), ("Range", 0), ("Slice", 2), ("Range", 1)):
                yield value, place in (("Slice", 2), ("Range", 1))
            elif "Gather" in node.op and index == 1 and (found := self._flat.maker(value, "NonZero")):
                yield found.inputs[0], True

    def _trends(self, node: Node) -> Iterable[tuple[str, bool]]:
        """The operands that a node's result follows, each with whether it rises or falls with them."""
        if node.op in ("Equal", "Greater"):
            tested = node.op, self._flat.integers(node.inputs[1]) if node.inputs[1:] else ()
            return [(node.inputs[0], _RISES_IF_TESTED[tested])] if tested in _RISES_IF_TESTED else []
        if node.op in ("Add", "And", "Or", "Min", "Max", "Concat"):
            return [(value, True) for value in node.inputs]
        signs = {"Not": [False], "Neg": [False], "Sub": [True, False]}.get(node.op, [])
        return zip(node.inputs, [True] if node.op in RISING else signs, strict=False)

    @staticmethod
    def _picked(node: Node) -> list[str]:
        return node.inputs[:1] if node.op in PICKING else []

    @staticmethod
    def _stepped(node: Node) -> tuple[str, int]:
        axis = node.integers("layout") or node.integers("time_axis") or [0]
        return node.inputs[0] if node.inputs else "", axis[0]

    def _counted(self, value: str) -> tuple[str, int] | None:
        """The x and axis of a value that is `range(x.shape[axis])`."""
        counter = self._flat.maker(value, "Range")
        if not counter or len(counter.inputs) != 3 or self._flat.integers(counter.inputs[0]) != (0,):
            return None
        limit = counter.inputs[1]
        if (pick := self._flat.maker(limit, "Gather") or self._flat.maker(limit, "Slice")) and pick.inputs[
            1:
        ]:
            shape, index = self._flat.maker(pick.inputs[0], "Shape"), self._flat.integers(pick.inputs[1])
            return (
                (shape.inputs[0], index[0]) if shape and index and not any(shape.integers("start")) else None
            )
        shape = self._flat.maker(limit, "Shape")
        return (shape.inputs[0], (shape.integers("start") or [0])[0]) if shape else None

    def _input_axis(self, value: str, axis: int, ranks: Mapping[str, int]) -> Axis | None:
        """The input's axis that a value's axis is, if nothing on the way can have changed its size."""
        for _ in self._flat.nodes:
            if value in ranks or not (node := next(self._flat.lineage(value), None)):
                break
            order = node.integers("perm")
            value = node.inputs[0]
            if node.op == "Transpose" and -len(order) <= axis < len(order):
                axis = order[axis]
            elif node.op == "Gather" and node.inputs[1:] and self._flat.is_layer(node) and axis != -1:
                value, axis = node.inputs[1], axis + (axis < 0)
                if axis >= ranks.get(value, axis + 1):
                    return None
            elif node.op == "Gather" and node.inputs[1:] and self._flat.maker(node.inputs[1], "TopK"):
                pass  # A batch that is sorted by length.
            elif node.op in ("Add", "Mul") and self._flat.origin(value, CASTS) in self._flat.constants:
                value = node.inputs[-1]
            elif node.op not in KEEPING_AXES and not (node.op == "MatMul" and axis in (0, 1, -2, -3)):
                return None
        rank = ranks.get(value, 0)
        return (value, axis % rank) if -rank <= axis < rank else None
