"""Writes an operator as an ONNX model. The same parameters give the same bytes."""

import zlib
from math import prod

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from benchfleet.operators.catalogue import Shape
from benchfleet.operators.parameters import Instance


def build_model(instance: Instance) -> bytes:
    node = instance.node
    element = TensorProto.FLOAT16 if instance.params["dtype"] == "fp16" else TensorProto.FLOAT
    graph = helper.make_graph(
        [helper.make_node(node.op_type, [*node.inputs, *node.weights], ["y"], "op", **node.attributes)],
        instance.name,
        [helper.make_tensor_value_info(name, element, shape) for name, shape in node.inputs.items()],
        [helper.make_tensor_value_info("y", element, node.output)],
    )
    opsets = [helper.make_opsetid("", node.opset)]
    # Left to itself, onnx writes its newest IR version, which older runtimes refuse.
    ir_version = helper.find_min_ir_version_for(opsets)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=ir_version, producer_name="benchfleet")
    for name, shape in node.weights.items():
        model.graph.initializer.append(_weights(name, shape, instance.item_bytes))
    serialised: bytes = model.SerializeToString(deterministic=True)
    return serialised


def _weights(name: str, shape: Shape, item_bytes: int) -> TensorProto:
    """Within 1/8 of zero, so that long sums stay finite in fp16, and never zero or subnormal."""
    count = prod(shape)
    # NumPy keeps a bit generator's raw stream the same across releases, but not its distributions.
    raw = np.random.PCG64(zlib.crc32(name.encode())).random_raw(count // 8 + 1)
    levels = ((np.arange(256) - 127.5) / 1024).astype(f"f{item_bytes}")
    return numpy_helper.from_array(levels[raw.astype("<u8").view(np.uint8)[:count]].reshape(shape), name)
