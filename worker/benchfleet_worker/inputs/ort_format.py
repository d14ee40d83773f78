"""The graph of an .ort model, which is a FlatBuffer. The slot numbers here are those of ort.fbs."""

from pathlib import Path

from benchfleet_contract.flatbuffer_files import Table
from benchfleet_contract.onnx_files import MAX_DEPTH, CorruptError
from benchfleet_worker.inputs.graph import MOST_VALUES, Attribute, Constant, Graph, Model, Node, constant

_INT, _TENSOR, _GRAPH = 2, 4, 5  # In AttributeType.


def read_ort(path: Path) -> Model:
    with path.open("rb") as file:
        model = Table(file, 0).table(1)
        metadata = {entry.text(0): entry.text(1) for entry in model.tables(9)}
        return Model(_graph(model.table(7), 0), metadata=metadata)


def _graph(graph: Table, depth: int) -> Graph:
    if depth > MAX_DEPTH:
        raise CorruptError
    nodes = [
        Node(
            node.text(5),
            node.text(2),
            node.texts(8),
            node.texts(9),
            {each.text(0): _attribute(each, depth) for each in node.tables(10)},
        )
        for node in graph.tables(2)
    ]
    constants = {tensor.text(0): _tensor(tensor) for tensor in graph.tables(0)}
    return Graph(nodes, graph.texts(5), graph.texts(6), constants)


def _attribute(attribute: Table, depth: int) -> Attribute:
    kind = attribute.number(2, "<i")
    if kind == _GRAPH:
        return _graph(attribute.table(7), depth + 1)
    if kind == _TENSOR:
        return _tensor(attribute.table(6))
    return [attribute.number(4, "<q")] if kind == _INT else attribute.numbers(9, "<q", MOST_VALUES)


def _tensor(tensor: Table) -> Constant:
    shape = tuple(tensor.numbers(2, "<q", MOST_VALUES))
    return constant(shape, tensor.number(3, "<i"), tensor.head(4, 8 * MOST_VALUES))
