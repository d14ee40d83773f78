"""A model's graph, its subgraphs and its functions as one list of nodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count

from benchfleet_contract.onnx_files import MAX_DEPTH, CorruptError
from benchfleet_worker.inputs.graph import INDEX_TYPES, Attribute, Constant, Graph, Model, Node, Reference
from benchfleet_worker.inputs.op_families import LAYER_WORDS, OTHER_LAYERS, REARRANGING, RECURRENT


class FlatGraph:
    """Every value has a name of its own, and inputs keep theirs."""

    def __init__(self, model: Model) -> None:
        self._functions = model.functions
        self.inputs = set(model.graph.inputs)
        self.nodes: list[Node] = []
        self.makers: dict[str, list[Node]] = defaultdict(list)
        self.constants: dict[str, Constant] = {}
        self.guards: list[tuple[list[str], range]] = []
        """The operands of each If and Loop, and the nodes that they govern."""
        self._scopes = count()
        self._flatten(model.graph, {name: name for name in self.inputs}, {}, 0)

    def is_layer(self, node: Node) -> bool:
        if node.op in ("Gather", "GatherBlockQuantized"):
            table = self.constants.get(self.origin(node.inputs[0], REARRANGING)) if node.inputs else None
            return table is not None and len(table.dims) > 1 and table.data_type not in INDEX_TYPES
        return node.op in RECURRENT or node.op in OTHER_LAYERS or any(w in node.op for w in LAYER_WORDS)

    def lineage(self, value: str) -> Iterator[Node]:
        """The node that makes a value, the one that makes its first operand, and so on."""
        for _ in self.nodes:  # A damaged graph may have a cycle.
            makers = self.makers.get(value, [])
            if len(makers) != 1 or not makers[0].inputs:
                return
            yield makers[0]
            value = makers[0].inputs[0]

    def origin(self, value: str, through: set[str]) -> str:
        for node in self.lineage(value):
            if node.op not in through:
                break
            value = node.inputs[0]
        return value

    def maker(self, value: str, op: str) -> Node | None:
        node = next(self.lineage(self.origin(value, REARRANGING)), None)
        return node if node and node.op == op else None

    def integers(self, value: str) -> tuple[int, ...]:
        known = self.constants.get(self.origin(value, REARRANGING))
        return known.values if known else ()

    def _flatten(
        self, graph: Graph, outer: Mapping[str, str], given: Mapping[str, Attribute], depth: int
    ) -> list[str]:
        """Add its nodes, and return its outputs. `given` are the attributes of the function that it is in."""
        if depth > MAX_DEPTH:
            raise CorruptError
        scope = next(self._scopes)
        own = [*graph.constants, *(name for node in graph.nodes for name in node.outputs)]
        names = {**outer, **{name: f"\0{scope}/{name}" for name in own if name}}
        self.constants |= {names[name]: value for name, value in graph.constants.items() if name}
        for each in graph.nodes:
            node = replace(
                each,
                inputs=[names.get(name, "") for name in each.inputs],
                outputs=[names.get(name, "") for name in each.outputs],
                attributes={
                    key: given.get(value.name, []) if isinstance(value, Reference) else value
                    for key, value in each.attributes.items()
                },
            )
            if body := self._functions.get((node.domain, node.op, node.overload)):
                arguments = dict(zip(body.inputs, node.inputs, strict=False))
                self._link(self._flatten(body, arguments, node.attributes, depth + 1), node.outputs)
            elif node.op == "Constant" and node.outputs:
                value = next(iter(node.attributes.values()), None)
                if isinstance(value, list | Constant):
                    known = value if isinstance(value, Constant) else Constant((), 7, tuple(value))
                    self.constants[node.outputs[0]] = known
            else:
                self._add(node)
                for inner in node.attributes.values():
                    if isinstance(inner, Graph):
                        self._flatten_body(node, inner, names, given, depth + 1)
        return [names.get(name, "") for name in graph.outputs]

    def _flatten_body(
        self, node: Node, body: Graph, outer: Mapping[str, str], given: Mapping[str, Attribute], depth: int
    ) -> None:
        scope, first = next(self._scopes), len(self.nodes)
        names = {name: f"\0{scope}/{name}" for name in body.inputs if name not in body.constants}
        inputs = list(names.values())
        outputs = self._flatten(body, {**outer, **names}, given, depth)
        deciding = node.inputs[:1] if node.op == "If" else []
        if node.op == "Loop":
            deciding = [*node.inputs[:2], *outputs[:1]]
            self._link(node.inputs[1:], inputs[1:])
            self._link(outputs, inputs[1:])
            self._add(Node("Loop", inputs=outputs[:1]))
            outputs = outputs[1:]
        elif node.op in ("Scan", "SequenceMap"):
            self._link(node.inputs[::-1], inputs[::-1])
            states = len(inputs) - (node.integers("num_scan_inputs") or [len(inputs)])[0]
            self._link(outputs[:states], inputs)
        self._link(outputs, node.outputs)
        self.guards.append((deciding, range(first, len(self.nodes))))

    def _link(self, sources: Iterable[str], targets: Iterable[str]) -> None:
        for source, target in zip(sources, targets, strict=False):
            self._add(Node("Identity", inputs=[source], outputs=[target]))

    def _add(self, node: Node) -> None:
        self.nodes.append(node)
        for name in filter(None, node.outputs):
            self.makers[name].append(node)
