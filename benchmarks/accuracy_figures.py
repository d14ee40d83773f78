"""Accuracy figures against NumPy's on the same outputs. The target is that they are equal.

A classifier and its int8 variant run on a folder of examples, once through the installed command and once in
a bare ONNX Runtime session.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime as ort
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

TOLERANCE = 1e-9
WIDTH, CLASSES = 256, 100


def save_classifier(path: Path, random: np.random.Generator) -> None:
    sizes = {"w1": (WIDTH, WIDTH), "w2": (WIDTH, CLASSES)}
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["x", "w1"], ["product"]),
            helper.make_node("Relu", ["product"], ["hidden"]),
            helper.make_node("MatMul", ["hidden", "w2"], ["logits"]),
        ],
        "classifier",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", WIDTH])],
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", width])
            for name, width in {"hidden": WIDTH, "logits": CLASSES}.items()
        ],
        [numpy_helper.from_array(random.standard_normal(size, np.float32), k) for k, size in sizes.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def by_numpy(folder: Path) -> dict[str, float]:
    def outputs(model: str) -> list[np.ndarray]:
        session = ort.InferenceSession(folder / model)
        runs = [session.run(None, {"x": np.load(file)}) for file in sorted((folder / "examples").iterdir())]
        return [np.concatenate(each).astype(np.float64) for each in zip(*runs, strict=True)]

    pairs, norm = list(zip(outputs("int8.onnx"), outputs("fp32.onnx"), strict=True)), np.linalg.norm
    return {
        "cosine": min(float(np.vdot(x, r) / norm(x) / norm(r)) for x, r in pairs),
        "snr_db": min(float(20 * np.log10(norm(r) / norm(r - x))) for x, r in pairs),
        "top1_agreement": float(np.mean(pairs[1][0].argmax(1) == pairs[1][1].argmax(1))),
    }


def by_benchfleet(folder: Path) -> dict[str, float]:
    line = "run int8.onnx --reference fp32.onnx --inputs examples --iterations 1 --format json"
    printed = subprocess.run(
        [sys.executable, "-m", "benchfleet", *line.split()],
        cwd=folder,
        env=os.environ | {"BENCHFLEET_HOME": str(folder / "home")},
        capture_output=True,
        check=True,
    )
    return {name: each["value"] for name, each in json.loads(printed.stdout)[0]["metrics"].items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=200)
    count, random = parser.parse_args().examples, np.random.default_rng(0)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        save_classifier(folder / "fp32.onnx", random)
        quantize_dynamic(folder / "fp32.onnx", folder / "int8.onnx")
        (folder / "examples").mkdir()
        for number in range(count):
            example = random.standard_normal((1 + number % 5, WIDTH), np.float32)
            np.save(folder / "examples" / f"{number:04}.npy", example)
        ours, theirs = by_benchfleet(folder), by_numpy(folder)
    for name, wanted in theirs.items():
        print(f"{name:15}{ours[name]:.12f}  NumPy {wanted:.12f}  apart by {abs(ours[name] - wanted):.1e}")
    is_equal = all(abs(ours[name] - wanted) <= TOLERANCE for name, wanted in theirs.items())
    print(f"{'Within' if is_equal else 'MISSES'} {TOLERANCE:g}")
    return 0 if is_equal else 1


if __name__ == "__main__":
    sys.exit(main())
