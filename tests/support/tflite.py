"""Tiny .tflite models, built with the flatbuffer schema in LiteRT's wheel."""

from pathlib import Path

import numpy as np

from tests.support.parts import missing

try:
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema
except ImportError:
    schema = None

WEIGHTS = np.arange(12, dtype=np.float32).reshape(3, 4) / 8 - 0.5
"""Of `dense`."""


class Graph:
    """A subgraph. With a `signature`, its inputs and outputs are also known by their tensors' names."""

    def __init__(self, signature=None):
        if schema is None:
            missing("LiteRT: pip install '.[litert]'")
        self.signature = signature
        self.tensors, self.data, self.operators, self.inputs, self.outputs = [], [], [], [], []

    def tensor(self, name, shape, dtype="float32", data=None, steps=None):
        """A size of -1 is dynamic, and `steps` are a scale and a zero point."""
        tensor = schema.TensorT()
        tensor.name, tensor.type = name, getattr(schema.TensorType, dtype.upper())
        tensor.shape, tensor.shapeSignature = [abs(size) for size in shape], list(shape)
        if steps:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [steps[0]], [steps[1]]
        self.tensors.append(tensor)
        self.data.append(None if data is None else np.asarray(data, dtype).tobytes())
        return len(self.tensors) - 1

    def input(self, *arguments, **named):
        self.inputs.append(self.tensor(*arguments, **named))
        return self.inputs[-1]

    def output(self, *arguments, **named):
        self.outputs.append(self.tensor(*arguments, **named))
        return self.outputs[-1]

    def apply(self, kind, inputs, outputs, options=None, **fields):
        """`kind` is a built-in operator, or else a custom one. `options` names its table in the schema."""
        operator = schema.OperatorT()
        operator.inputs, operator.outputs = inputs, outputs
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = getattr(schema, f"{options}T")()
            vars(operator.builtinOptions).update(fields)
        self.operators.append((kind, operator))
        return self


def save(path, *graphs, **fields):
    model = schema.ModelT()
    vars(model).update(fields)
    model.version, model.buffers = 3, [schema.BufferT()]
    model.operatorCodes, model.subgraphs, model.signatureDefs = [], [], []
    for graph in graphs:
        for tensor, data in zip(graph.tensors, graph.data, strict=True):
            tensor.buffer = 0 if data is None else len(model.buffers)
            if data is not None:
                model.buffers.append(schema.BufferT())
                model.buffers[-1].data = np.frombuffer(data, np.uint8)
        for kind, operator in graph.operators:
            code = schema.OperatorCodeT()
            code.builtinCode = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
            code.deprecatedBuiltinCode = min(code.builtinCode, 127)
            code.customCode = None if hasattr(schema.BuiltinOperator, kind) else kind
            operator.opcodeIndex = len(model.operatorCodes)
            model.operatorCodes.append(code)
        if graph.signature:
            model.signatureDefs.append(_signature(graph, len(model.subgraphs)))
        subgraph = schema.SubGraphT()
        subgraph.tensors, subgraph.inputs, subgraph.outputs = graph.tensors, graph.inputs, graph.outputs
        subgraph.operators = [operator for _, operator in graph.operators]
        model.subgraphs.append(subgraph)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    Path(path).write_bytes(builder.Output())
    return path


def _signature(graph, subgraph):
    def named(index):
        entry = schema.TensorMapT()
        entry.name, entry.tensorIndex = graph.tensors[index].name, index
        return entry

    signature = schema.SignatureDefT()
    signature.signatureKey, signature.subgraphIndex = graph.signature, subgraph
    # As the converter writes them: by name, which need not be the subgraph's order.
    signature.inputs = sorted(map(named, graph.inputs), key=lambda entry: entry.name)
    signature.outputs = sorted(map(named, graph.outputs), key=lambda entry: entry.name)
    return signature


def dense(signature=None, batch=1):
    """y = x @ WEIGHTS.T"""
    graph = Graph(signature)
    x, weights = graph.input("x", [batch, 4]), graph.tensor("w", [3, 4], data=WEIGHTS)
    y = graph.output("y", [batch, 3])
    return graph.apply("FULLY_CONNECTED", [x, weights, -1], [y], "FullyConnectedOptions")


def quantised_dense():
    """The same in int8."""
    graph = Graph()
    x = graph.input("x", [1, 4], "int8", steps=(0.5, 3))
    weights = graph.tensor("w", [3, 4], "int8", WEIGHTS * 8, (0.125, 0))
    bias = graph.tensor("b", [3], "int32", [0, 0, 0], (0.0625, 0))
    y = graph.output("y", [1, 3], "int8", steps=(2.0, -5))
    return graph.apply("FULLY_CONNECTED", [x, weights, bias], [y], "FullyConnectedOptions")


def convolutions(size, channels, depth):
    """A chain of 3x3 convolutions."""
    graph, shape, kernel = Graph(), [1, size, size, channels], [channels, 3, 3, channels]
    random, last = np.random.default_rng(0), graph.input("x", shape)
    for layer in range(depth):
        weights = graph.tensor(f"w{layer}", kernel, data=random.normal(0, (9 * channels) ** -0.5, kernel))
        inputs = [last, weights, graph.tensor(f"b{layer}", [channels], data=np.zeros(channels))]
        last = (graph.tensor if layer < depth - 1 else graph.output)(f"y{layer}", shape)
        graph.apply("CONV_2D", inputs, [last], "Conv2DOptions", strideW=1, strideH=1)
    return graph


def reversal(graph):
    """Adds an operator that neither XNNPACK nor the GPU takes, on the graph's output if it has one."""
    before = graph.outputs.pop() if graph.outputs else graph.input("x", [1, 3])
    inputs, outputs = [before, graph.tensor("lengths", [1], "int32", [2])], [graph.output("z", [1, 3])]
    return graph.apply("REVERSE_SEQUENCE", inputs, outputs, "ReverseSequenceOptions", seqDim=1)


def partly_delegated():
    return reversal(dense())


def counter():
    """y = the sum of every x so far."""
    graph = Graph()
    x, handle = graph.input("x", [1]), graph.tensor("handle", [], "resource")
    before, y = graph.tensor("before", [1]), graph.output("y", [1])
    graph.apply("CALL_ONCE", [], [], "CallOnceOptions", initSubgraphIndex=1)
    graph.apply("VAR_HANDLE", [], [handle], "VarHandleOptions", sharedName="sum")
    graph.apply("READ_VARIABLE", [handle], [before]).apply("ADD", [x, before], [y], "AddOptions")
    graph.apply("ASSIGN_VARIABLE", [handle, y], [])
    start = Graph()
    handle = start.tensor("handle", [], "resource")
    start.apply("VAR_HANDLE", [], [handle], "VarHandleOptions", sharedName="sum")
    return graph, start.apply("ASSIGN_VARIABLE", [handle, start.tensor("zero", [1], data=[0])], [])
