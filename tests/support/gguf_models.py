"""A tiny language model with random weights, and the llama-bench that runs it."""

import shutil

import numpy as np

from tests.support.parts import PARTS, missing

VOCABULARY = 128


def llama_bench():
    return shutil.which("llama-bench", path=PARTS / "llamacpp/bin") or missing("conda-forge's llama.cpp")


def tiny(path, context=256, tensors_a_part=0, layers=2, width=64):
    """With `tensors_a_part`, it is split, and its first part is returned."""
    import gguf

    writer = gguf.GGUFWriter(path, "llama", split_max_tensors=tensors_a_part)
    writer.add_context_length(context)
    writer.add_embedding_length(width)
    writer.add_block_count(layers)
    writer.add_feed_forward_length(width)
    writer.add_head_count(2)
    writer.add_head_count_kv(2)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("no_vocab")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    shapes = {"token_embd": (VOCABULARY, width), "output_norm": (width,)}
    for layer in range(layers):
        shapes |= {f"blk.{layer}.{name}_norm": (width,) for name in ("attn", "ffn")}
        square = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
        shapes |= {f"blk.{layer}.{name}": (width, width) for name in square}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        weights = random.normal(0, 0.02, shape)
        writer.add_tensor(f"{name}.weight", weights.astype("f2" if len(shape) == 2 else "f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return min(path.parent.glob(f"{path.stem}-00001-of-*.gguf")) if tensors_a_part else path
