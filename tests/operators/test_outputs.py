"""Each operator as ONNX Runtime runs it, against NumPy code that shares nothing with the builder."""

import math
from itertools import product

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchfleet.operators.models import build_model
from benchfleet.operators.parameters import Instance

quick = settings(max_examples=60, derandomize=True, deadline=None)
small = st.integers(1, 4)
dtypes = st.sampled_from(["fp32", "fp16"])
windows = st.fixed_dictionaries(
    {
        "batch": st.integers(1, 2),
        "height": st.integers(1, 9),
        "width": st.integers(1, 9),
        "channels": st.sampled_from([1, 3, 16]),
        "kernel": st.tuples(small, small),
        "stride": st.tuples(small, small),
        "padding": st.sampled_from(["same", "valid", 1]),
        "dtype": dtypes,
    }
)


class Run:
    def __init__(self, name, params):
        texts = {k: "x".join(map(str, v)) if isinstance(v, tuple) else str(v) for k, v in params.items()}
        instance = Instance.of(name, texts)
        self.operations, self.half = instance.node.operations, params["dtype"] == "fp16"
        model = onnx.load_from_string(build_model(instance))
        onnx.checker.check_model(model, full_check=True)
        options = ort.SessionOptions()
        options.intra_op_num_threads = 1
        session = ort.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        random, dtype = np.random.default_rng(0), np.float16 if self.half else np.float32
        self.inputs = {put.name: random.normal(size=put.shape).astype(dtype) for put in session.get_inputs()}
        weights = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
        self.tensors = {name: value.astype(float) for name, value in (self.inputs | weights).items()}
        (self.output,) = session.run(None, self.inputs)
        assert self.output.dtype == dtype

    def gives(self, expected, operations):
        assert self.output.shape == expected.shape
        tolerance = 4e-3 if self.half else 1e-4
        np.testing.assert_allclose(self.output, expected, rtol=tolerance, atol=tolerance)
        assert self.operations == operations


def fits(params):
    if params["padding"] == "same":
        return True
    edge = 0 if params["padding"] == "valid" else params["padding"]
    sides = zip((params["height"], params["width"]), params["kernel"], strict=True)
    return all(edge < reach <= side + 2 * edge for side, reach in sides)


def patches(x, params):
    """[batch, channel, row, column, kernel row, kernel column], with NaN outside the image."""
    assert x.shape == tuple(params[name] for name in ("batch", "channels", "height", "width"))
    starts = []
    for side, reach, step in zip(x.shape[2:], params["kernel"], params["stride"], strict=True):
        if params["padding"] == "same":
            count = math.ceil(side / step)
            first = -(max((count - 1) * step + reach - side, 0) // 2)
            starts.append([first + index * step for index in range(count)])
        else:
            edge = 0 if params["padding"] == "valid" else params["padding"]
            starts.append(range(-edge, side + edge - reach + 1, step))
    found = np.full((*x.shape[:2], *map(len, starts), *params["kernel"]), np.nan)
    for row, column, down, across in product(*map(range, found.shape[2:])):
        at = starts[0][row] + down, starts[1][column] + across
        if 0 <= at[0] < x.shape[2] and 0 <= at[1] < x.shape[3]:
            found[:, :, row, column, down, across] = x[:, :, at[0], at[1]]
    return found


@quick
@given(windows, small)
def test_depthwise_conv(params, multiplier):
    assume(fits(params))
    run = Run("depthwise_conv", params | {"multiplier": multiplier})
    taps = np.nan_to_num(patches(run.tensors["x"], params))
    filters = run.tensors["w"].reshape(params["channels"], multiplier, *params["kernel"])
    expected = np.einsum("ncyxij,cmij->ncmyx", taps, filters).reshape(len(taps), -1, *taps.shape[2:4])
    run.gives(expected, 2 * taps.size * multiplier)
    assert list(run.inputs) == ["x"]


@quick
@given(windows, small)
def test_conv(params, filters):
    assume(fits(params))
    run = Run("conv", params | {"filters": filters})
    taps = np.nan_to_num(patches(run.tensors["x"], params))
    run.gives(np.einsum("ncyxij,ocij->noyx", taps, run.tensors["w"]), 2 * taps.size * filters)
    assert run.output.shape[1] == filters


@pytest.mark.parametrize(("mode", "reduce"), [("max", np.nanmax), ("average", np.nanmean)])
@quick
@given(params=windows)
def test_pooling(mode, reduce, params):
    assume(fits(params))
    run = Run("pooling", params | {"mode": mode})
    taps = patches(run.tensors["x"], params)
    run.gives(reduce(taps, axis=(4, 5)), taps.size)


@quick
@given(st.fixed_dictionaries(dict.fromkeys(("batch", "m", "n", "k"), small)), st.booleans(), dtypes)
def test_matmul(sizes, constant, dtype):
    run = Run("matmul", sizes | {"constant": constant, "dtype": dtype})
    run.gives(run.tensors["x"] @ run.tensors["w"], 2 * math.prod(sizes.values()))
    assert run.output.shape[-2:] == (sizes["m"], sizes["n"])
    assert ("w" in run.inputs) != constant


@quick
@given(small, small, st.integers(1, 40), dtypes)
def test_softmax(batch, rows, channels, dtype):
    run = Run("softmax", {"batch": batch, "rows": rows, "channels": channels, "dtype": dtype})
    powers = np.exp(run.tensors["x"].reshape(batch * rows, channels))
    run.gives(powers / powers.sum(1, keepdims=True), 5 * powers.size)


@quick
@given(small, small, st.integers(3, 40), dtypes)
def test_layer_norm(batch, rows, channels, dtype):
    run = Run("layer_norm", {"batch": batch, "rows": rows, "channels": channels, "dtype": dtype})
    x = run.tensors["x"].reshape(batch * rows, channels)
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    run.gives(normal * run.tensors["scale"] + run.tensors["bias"], 7 * x.size)


@pytest.mark.parametrize("dtype", ["fp32", "fp16"])
@pytest.mark.parametrize(
    "source",
    [
        "depthwise_conv?size=4&channels=16&kernel=1",
        "conv?size=4&channels=1&filters=1&kernel=1",
        "max_pool?size=4&channels=16&kernel=1",
        "average_pool?size=4&channels=16&kernel=1",
        "matmul?size=1",
        "softmax?size=1",
        "layer_norm?size=1",
    ],
)
def test_the_optimiser_keeps_even_a_trivial_operator(source, dtype, tmp_path):
    instance = Instance.at(f"op:{source}&dtype={dtype}")
    options = ort.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "m.onnx"), 3
    ort.InferenceSession(build_model(instance), options, ["CPUExecutionProvider"])
    assert instance.node.op_type in [node.op_type for node in onnx.load(tmp_path / "m.onnx").graph.node]


def test_models_suit_old_runtimes():
    for name, versions in {"matmul": (11, 6), "layer_norm": (17, 8)}.items():
        model = onnx.load_from_string(build_model(Instance.of(name, {"size": "2"})))
        assert (model.opset_import[0].version, model.ir_version) == versions
