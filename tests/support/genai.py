"""ONNX Runtime GenAI, and tiny models for it with random weights."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.support.parts import PARTS, missing

RELEASE = "0.18.0"
FOLDER = PARTS / f"genai-{RELEASE}-{sys.implementation.cache_tag}"
VOCABULARY, HEAD_SIZE, BLOCK = 256, 16, 32


def genai_variables():
    """With these, this Python has GenAI, on its own ONNX Runtime."""
    if not FOLDER.exists():
        missing("onnxruntime-genai isn't set up: run python -m tests.support.install_parts")
    return {"PYTHONPATH": str(FOLDER)}


def genai_folder(folder, layers=1, width=32, context=64, bits=4, **settings):
    """Layers of attention and a projection. Every token but 0 and 1 ends the text."""
    random, heads = np.random.default_rng(0), width // HEAD_SIZE
    nodes, weights = [], {"one": np.array([1]), "second": np.array(1)}
    weights["embedding"] = random.normal(size=(VOCABULARY, width)).astype("f")

    def node(op, inputs, *outputs, **attributes):
        nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        return outputs[0]

    def project(source, name, size):
        if bits == 32:
            weights[f"{name}.w"] = random.normal(0, width**-0.5, (width, size)).astype("f")
            return node("MatMul", [source, f"{name}.w"], name)
        weights[f"{name}.w"] = random.integers(256, size=(size, width // BLOCK, BLOCK * bits // 8), dtype="B")
        weights[f"{name}.scales"] = np.full((size, width // BLOCK), width**-0.5 / 2 ** (bits - 1), "f")
        shape = {"K": width, "N": size, "bits": bits, "block_size": BLOCK, "accuracy_level": 4}
        return node(
            "MatMulNBits", [source, f"{name}.w", f"{name}.scales"], name, domain="com.microsoft", **shape
        )

    def tensor(name, *shape, kind=TensorProto.FLOAT):
        return helper.make_tensor_value_info(name, kind, ["batch", *shape])

    last = node("Sub", [node("ReduceSum", ["attention_mask", "one"], "seen", keepdims=0), "one"], "last")
    total = node("Gather", [node("Shape", ["attention_mask"], "shape"), "second"], "total")
    lengths = [node("Cast", [name], f"{name}32", to=TensorProto.INT32) for name in (last, total)]
    inputs = [
        tensor(name, f"{name}_size", kind=TensorProto.INT64) for name in ("input_ids", "attention_mask")
    ]
    outputs, state = (
        [tensor("logits", "sequence", VOCABULARY)],
        node("Gather", ["embedding", "input_ids"], "x"),
    )
    for n in range(layers):
        past, present = ([f"{when}.{n}.{part}" for part in ("key", "value")] for when in ("past", "present"))
        inputs += [tensor(name, heads, "before", HEAD_SIZE) for name in past]
        outputs += [tensor(name, heads, "after", HEAD_SIZE) for name in present]
        given = [project(state, f"qkv{n}", 3 * width), "", "", *past, *lengths]
        sizes = {"num_heads": heads, "kv_num_heads": heads, "domain": "com.microsoft"}
        attended = node("GroupQueryAttention", given, f"attended{n}", *present, **sizes)
        state = node("Add", [state, project(attended, f"out{n}", width)], f"x{n}")
    project(state, "logits", VOCABULARY)
    constants = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, constants)
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    folder.mkdir(parents=True)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="model.onnx.data")
    decoder = {
        "filename": "model.onnx",
        "session_options": {"provider_options": [], **settings},
        "inputs": {"past_key_names": "past.%d.key", "past_value_names": "past.%d.value"},
        "head_size": HEAD_SIZE,
        "hidden_size": width,
        "num_attention_heads": heads,
        "num_key_value_heads": heads,
        "num_hidden_layers": layers,
    }
    described = {"type": "llama", "context_length": context, "vocab_size": VOCABULARY, "decoder": decoder}
    described |= {"pad_token_id": 2, "eos_token_id": list(range(2, VOCABULARY))}
    config = {"model": described, "search": {"past_present_share_buffer": True, "do_sample": True}}
    (folder / "genai_config.json").write_text(json.dumps(config))
    return folder


def main():
    if FOLDER.exists():
        return
    PARTS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=PARTS) as scratch:
        # Without its dependencies, whose onnxruntime would hide the one under test.
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", f"{scratch}/kept"]
        if subprocess.run([*pip, f"onnxruntime-genai=={RELEASE}"]).returncode:
            print("Some tests need onnxruntime-genai, which pip can't install here.", file=sys.stderr)
        else:
            Path(scratch, "kept").rename(FOLDER)
