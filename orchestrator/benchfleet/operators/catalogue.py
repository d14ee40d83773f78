"""The operators: their parameters, their tensors and their counts of operations. Nothing here is built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from math import prod
from typing import Any

Shape = tuple[int, ...]
Params = Mapping[str, Any]
"""Complete, and by their own names. A kernel or a stride is a number, or text such as `1x7`."""


class ParameterError(ValueError):
    def __init__(self, problem: str, name: str | None = None) -> None:
        super().__init__(problem)
        self.name = name
        """The parameter at fault, if one is."""


@dataclass(frozen=True)
class Node:
    op_type: str
    inputs: dict[str, Shape]
    output: Shape
    operations: int
    weights: dict[str, Shape] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    opset: int = 11
    """Old, to suit old runtimes. From 13 on, ONNX Runtime also splits an fp16 Softmax into five nodes."""


@dataclass(frozen=True)
class Operator:
    node: Callable[[Params], Node]
    defaults: dict[str, int | str | None]
    """Every parameter. None marks one that must be given."""
    spellings: dict[str, str] = field(default_factory=dict)
    size: tuple[str, ...] = ("height", "width")
    """What `size` sets."""


def _pair(value: int | str) -> list[int]:
    return [value, value] if isinstance(value, int) else [int(side) for side in value.split("x")]


def _window(params: Params) -> tuple[Shape, dict[str, Any]]:
    """The output's height and width, and the attributes of a window that slides over the image."""
    kernel, strides, padding = _pair(params["kernel"]), _pair(params["stride"]), params["padding"]
    sides, before, after = [], [], []
    for side, reach, stride in zip((params["height"], params["width"]), kernel, strides, strict=True):
        if padding == "same":
            total = max((side - 1) // stride * stride + reach - side, 0)
        else:
            total = 0 if padding == "valid" else 2 * padding
        if total // 2 >= reach:
            raise ParameterError(f"padding {padding} must be less than kernel {params['kernel']}", "padding")
        if reach > side + total:
            raise ParameterError(
                f"kernel {params['kernel']} doesn't fit a {params['height']}x{params['width']} image with "
                f"padding {padding}. Use a smaller kernel, or padding same.",
                "kernel",
            )
        sides.append((side + total - reach) // stride + 1)
        before.append(total // 2)
        after.append(total - total // 2)
    # Pads are spelt out, because backends differ in which values of auto_pad they take.
    return tuple(sides), {"kernel_shape": kernel, "strides": strides, "pads": before + after}


def _image(params: Params) -> dict[str, Shape]:
    return {"x": (params["batch"], params["channels"], params["height"], params["width"])}


def _convolution(params: Params, filters: int, groups: int) -> Node:
    sides, attributes = _window(params)
    output = (params["batch"], filters, *sides)
    one_filter = (params["channels"] // groups, *attributes["kernel_shape"])
    operations = 2 * prod(output) * prod(one_filter)
    weights = {"w": (filters, *one_filter)}
    return Node("Conv", _image(params), output, operations, weights, attributes | {"group": groups})


def _conv(params: Params) -> Node:
    return _convolution(params, params["out_channels"], groups=1)


def _depthwise_conv(params: Params) -> Node:
    return _convolution(params, params["channels"] * params["multiplier"], groups=params["channels"])


def _pooling(params: Params, mode: str | None = None) -> Node:
    sides, attributes = _window(params)
    output = (params["batch"], params["channels"], *sides)
    op_type = "MaxPool" if (mode or params["mode"]) == "max" else "AveragePool"
    operations = prod(output) * prod(attributes["kernel_shape"])
    return Node(op_type, _image(params), output, operations, attributes=attributes)


def _matmul(params: Params) -> Node:
    batch, m, n, k = (params[name] for name in ("batch", "m", "n", "k"))
    stack = (batch,) if batch > 1 else ()
    left, output, operations = {"x": (*stack, m, k)}, (*stack, m, n), 2 * batch * m * n * k
    if params["constant"]:
        return Node("MatMul", left, output, operations, {"w": (k, n)})
    return Node("MatMul", left | {"w": (*stack, k, n)}, output, operations)


def _softmax(params: Params) -> Node:
    shape = (params["batch"] * params["rows"], params["channels"])
    return Node("Softmax", {"x": shape}, shape, 5 * prod(shape), attributes={"axis": 1})


def _layer_norm(params: Params) -> Node:
    shape = (params["batch"] * params["rows"], params["channels"])
    weights: dict[str, Shape] = {"scale": shape[1:], "bias": shape[1:]}
    return Node("LayerNormalization", {"x": shape}, shape, 7 * prod(shape), weights, {"axis": -1}, opset=17)


def _spellings(**others: str) -> dict[str, str]:
    everywhere = {"batch": "batch_size", "dtype": "precision data_type"}
    return {other: name for name, listed in (everywhere | others).items() for other in listed.split()}


def _sliding(node: Callable[[Params], Node], spellings: dict[str, str], **own: int | str | None) -> Operator:
    image = {"batch": 1, "height": None, "width": None, "channels": None}
    window = {"kernel": None, "stride": 1, "padding": "same", "dtype": "fp32"}
    usual = _spellings(
        batch="batch_size n",
        height="h",
        width="w",
        channels="c in_channels input_channels depth",
        kernel="k kernel_size kernel_shape filter_size window pool_size",
        stride="s strides",
        padding="pad pads",
        size="image_size input_size",
    )
    return Operator(node, image | own | window, _spellings(**spellings) | usual)


def _row_wise(node: Callable[[Params], Node]) -> Operator:
    spellings = _spellings(
        rows="m tokens sequence sequence_length seq_len",
        channels="n columns cols features classes hidden hidden_size width length dim",
    )
    return Operator(
        node, {"batch": 1, "rows": 1, "channels": None, "dtype": "fp32"}, spellings, ("channels",)
    )


OPERATORS = {
    "depthwise_conv": _sliding(
        _depthwise_conv, {"multiplier": "depth_multiplier channel_multiplier"}, multiplier=1
    ),
    "conv": _sliding(_conv, {"out_channels": "filters output_channels num_filters"}, out_channels=None),
    "matmul": Operator(
        _matmul,
        {"batch": 1, "m": None, "n": None, "k": None, "constant": True, "dtype": "fp32"},
        _spellings(m="rows", n="columns cols out_features", k="inner in_features"),
        ("m", "n", "k"),
    ),
    "pooling": _sliding(_pooling, {"mode": "type kind pool pool_type"}, mode="max"),
    "max_pool": _sliding(partial(_pooling, mode="max"), {}),
    "average_pool": _sliding(partial(_pooling, mode="average"), {}),
    "softmax": _row_wise(_softmax),
    "layer_norm": _row_wise(_layer_norm),
}

OPERATOR_BY_LETTERS = {name.replace("_", ""): name for name in OPERATORS} | {
    **dict.fromkeys(("depthwise", "depthwiseconv2d", "depthwiseconvolution", "dwconv"), "depthwise_conv"),
    **dict.fromkeys(("conv2d", "convolution"), "conv"),
    **dict.fromkeys(("avgpool", "avgpool2d", "averagepooling"), "average_pool"),
    **dict.fromkeys(("maxpool2d", "maxpooling"), "max_pool"),
    **dict.fromkeys(("layernormalization", "layernormalisation"), "layer_norm"),
    "pool": "pooling",
}
