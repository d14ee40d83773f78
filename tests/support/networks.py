"""Small ncnn networks."""

import numpy as np

INPUT = "Input in 0 1 x 0=16 1=12 2=3"
CONVOLUTION = "Convolution conv 1 1 x y 0=8 1=3 5=1 6=216"
WEIGHTS = bytes(4) + np.full(216 + 8, 0.1, "<f4").tobytes()
"""For CONVOLUTION: a tag that means float32, the kernel and the bias."""


def network(path, *layers):
    layers = layers or (INPUT, CONVOLUTION)
    blobs = sum(int(layer.split()[3]) for layer in layers)
    path.write_text("\n".join(["7767517", f"{len(layers)} {blobs}", *layers, ""]))
    return path


def convolution_chain(path, size, channels, depth):
    """From the input b0."""
    params = f"0={channels} 1=3 4=1 6={channels * channels * 9}"
    layers = [f"Convolution c{n} 1 1 b{n} b{n + 1} {params}" for n in range(depth)]
    return network(path, f"Input in 0 1 b0 0={size} 1={size} 2={channels}", *layers)
