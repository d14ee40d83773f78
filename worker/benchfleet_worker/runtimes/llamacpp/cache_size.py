"""The memory that llama-bench needs for a model's keys and values."""

import math
from collections.abc import Mapping

from benchfleet_contract.cases import Case
from benchfleet_contract.gguf_files import Setting
from benchfleet_contract.runtimes.language import Tokens

_BITS = {"f16": 16, "bf16": 16, "q8_0": 8.5, "q5_1": 6, "q5_0": 5.5, "q4_1": 5, "q4_0": 4.5, "iq4_nl": 4.5}


def cache_bytes(case: Case, settings: Mapping[str, Setting]) -> int:
    """The least that it can be, since a model that fits must not be refused."""

    def number(key: str, default: float = 0) -> float:
        """The mean, of one that is given for each layer."""
        value = settings.get(key, default)
        found = sum(value) / max(len(value), 1) if isinstance(value, list) else value
        return found if isinstance(found, int | float) and math.isfinite(found) and 0 <= found < 2**32 else 0

    heads = number("attention.head_count")
    width = number("embedding_length") / max(heads, 1)
    keys = number("attention.key_length", width)
    # Latent attention keeps its values within its keys.
    values = 0 if number("attention.kv_lora_rank") else number("attention.value_length", width)
    key_bits, value_bits = (_BITS[str(case.options.get(each, "f16"))] for each in ("type_k", "type_v"))
    layers = max(number("block_count") - number("attention.shared_kv_layers"), 0)
    layers /= max(number("full_attention_interval"), 1)
    each_token = (
        layers * number("attention.head_count_kv", heads) * (keys * key_bits + values * value_bits) / 8
    )

    tokens, window = Tokens.of(case), number("attention.sliding_window") or math.inf
    # It fills the context once, and keeps a copy to restore before each repetition.
    saved = tokens.depth + (tokens.prompt if tokens.new else 0)
    return int(each_token * (min(sum(tokens), window) + min(saved, window)))
