"""Small OpenVINO IR models. Each function writes an .xml with its .bin, and returns the .xml's path."""

import importlib

import numpy as np

importlib.import_module("benchfleet_agents.runtimes.ov")  # First, since it keeps the telemetry out.
ov = importlib.import_module("openvino")
ops = importlib.import_module("openvino.opset13")


def weights(*shape):
    return np.random.default_rng(0).normal(0, np.prod(shape[1:]) ** -0.5, shape).astype("float32")


def save(path, output, parameter, *, f16_weights=False, sinks=()):
    output.output(0).set_names({"y"})
    ov.save_model(ov.Model([ops.result(output)], list(sinks), [parameter]), path, f16_weights)
    return path


def _convolved(value, kernel):
    return ops.convolution(value, kernel, [1, 1], [1, 1], [1, 1], [1, 1])


def convolutions(path, size=8, channels=16, depth=1, batch=1, **options):
    """A batch of -1 is open."""
    value = x = ops.parameter([batch, channels, size, size], np.float32, name="x")
    for _ in range(depth):
        value = ops.relu(_convolved(value, ops.constant(weights(channels, channels, 3, 3))))
    return save(path, value, x, **options)


def product(path, dtype):
    x = ops.parameter([4, 64], np.dtype(dtype), name="x")
    return save(path, ops.matmul(x, ops.constant(weights(64, 64).astype(dtype)), False, False), x)


def quantised(path):
    def rounded(value, low, high, levels):
        return ops.fake_quantize(value, *map(np.float32, (low, high, low, high)), levels)

    x = ops.parameter([1, 16, 8, 8], np.float32, name="x")
    kernel = rounded(ops.constant(weights(16, 16, 3, 3)), -1.27, 1.27, 255)
    return save(path, _convolved(rounded(x, 0, 2.55, 256), kernel), x)


def running_sum(path):
    """Of all its inputs so far, which it keeps as its state."""
    x = ops.parameter([4], np.float32, name="x")
    total = ops.add(ops.read_value(ops.constant(np.zeros(4, "float32")), "sum", np.float32, [4]), x)
    return save(path, total, x, sinks=[ops.assign(total, "sum")])


def constant(path):
    return save(path, ops.relu(ops.constant(weights(4, 4))), ops.parameter([4], np.float32, name="x"))
