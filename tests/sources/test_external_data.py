import tracemalloc

import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper

from benchfleet.sources.external_data import external_locations


@st.composite
def tensors(draw):
    tensor = onnx.TensorProto(name="t", dims=[1], raw_data=draw(st.binary(max_size=200)))
    tensor.external_data.add(key="offset", value="0")
    tensor.external_data.add(key="location", value=draw(st.text("abcdé/", min_size=1, max_size=8)))
    tensor.data_location = draw(st.sampled_from([onnx.TensorProto.DEFAULT, onnx.TensorProto.EXTERNAL]))
    return tensor


def few(strategy):
    return st.lists(strategy, max_size=2)


sparse = st.builds(onnx.SparseTensorProto, values=tensors(), indices=tensors())


def attributes(graphs):
    one = st.fixed_dictionaries({}, optional={"t": tensors(), "g": graphs, "sparse_tensor": sparse})
    many = st.fixed_dictionaries(
        {}, optional={"tensors": few(tensors()), "graphs": few(graphs), "sparse_tensors": few(sparse)}
    )
    return (one | many).map(lambda fields: onnx.AttributeProto(f=1.5, i=-1, **fields))


def nodes(graphs):
    return few(st.builds(onnx.NodeProto, attribute=few(attributes(graphs))))


leaves = st.builds(onnx.GraphProto, initializer=few(tensors()), sparse_initializer=few(sparse))
graphs = leaves | st.builds(onnx.GraphProto, node=nodes(leaves))
functions = st.builds(onnx.FunctionProto, node=nodes(leaves), attribute_proto=few(attributes(leaves)))
training = st.builds(onnx.TrainingInfoProto, initialization=leaves, algorithm=leaves)
models = st.builds(onnx.ModelProto, graph=graphs, functions=few(functions), training_info=few(training))


def locations_by_reflection(message):
    if isinstance(message, onnx.TensorProto) and message.data_location == onnx.TensorProto.EXTERNAL:
        yield from (entry.value for entry in message.external_data if entry.key == "location")
    for field, value in message.ListFields():
        if field.message_type:
            for child in value if field.is_repeated else [value]:
                yield from locations_by_reflection(child)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("walk") / "m.onnx"


@given(model=models)
def test_finds_what_protobuf_finds(path, model):
    path.write_bytes(model.SerializeToString())
    assert external_locations(path) == sorted(set(locations_by_reflection(model)))


@given(graph=leaves, damage=st.binary(max_size=20), at=st.integers(0, 200))
def test_damage_is_left_to_the_runtime(path, graph, damage, at):
    content = onnx.ModelProto(graph=graph).SerializeToString()
    path.write_bytes(content[:at] + damage + content[at:] + b"\x80")
    assert all(isinstance(location, str) for location in external_locations(path))
    path.write_bytes(content[:-1])
    assert external_locations(path) == []


def test_weights_are_not_read(path):
    heavy = helper.make_tensor("heavy", onnx.TensorProto.UINT8, [2**24], bytes(2**24), raw=True)
    outside = onnx.TensorProto(data_location="EXTERNAL", external_data=[{"key": "location", "value": "w"}])
    path.write_bytes(onnx.ModelProto(graph=onnx.GraphProto(initializer=[heavy, outside])).SerializeToString())
    tracemalloc.start()
    try:
        assert external_locations(path) == ["w"]
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()
