"""Seeded values that suit each input's type and name."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from benchfleet_worker.attempts.agent import InputSpec, Tensor
from benchfleet_worker.inputs.dimensions import names_a_batch
from benchfleet_worker.inputs.given import Array
from benchfleet_worker.inputs.shapes import Shape, input_fault

MAX_GENERATED_BYTES = 2**20
"""For each input. The agent repeats the data to fill a larger tensor."""

_FLOATS = {"float16", "bfloat16", "float32", "float64"}
_INTEGERS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_POSITIONS = {"position", "positions", "pos"}
_WORDS = ("the", "quick", "brown", "fox", "jumps", "over", "a", "dog")


def tensors_for(
    specs: Sequence[InputSpec], shapes: Mapping[str, Shape], arrays: Mapping[str, Array], seed: int
) -> list[Tensor]:
    tensors = []
    seen: Counter[tuple[str, int]] = Counter()
    for spec in specs:
        # Not by name or position, which differ between the formats of one network.
        kind = spec.dtype, math.prod(shapes[spec.name])
        random = np.random.default_rng([seed, kind[1], seen[kind]])
        seen[kind] += 1
        if spec.dtype not in {*_FLOATS, *_INTEGERS, "bool", "string"}:
            raise input_fault(f"benchfleet can't feed {spec.name}, which is of type {spec.dtype}", specs)
        values = arrays.get(spec.name)
        if values is None:
            values = _generate(spec, shapes[spec.name], _sequence_length(specs, shapes), random)
        tensors.append(Tensor(spec.name, spec.dtype, shapes[spec.name], _encode(values, spec.dtype)))
    return tensors


def varied_values(
    specs: Sequence[InputSpec],
    shapes: Mapping[str, Shape],
    table_rows: Mapping[str, int],
    seed: Sequence[int],
) -> dict[str, Array]:
    """For scoring. To a classifier all white noise looks alike, and ids of 0 and 1 try only two rows."""
    random = np.random.default_rng(seed)
    found: dict[str, Array] = {}
    for spec in (each for each in specs if not has_customary_values(each)):
        shape = shapes[spec.name]
        if spec.dtype in _FLOATS:
            found[spec.name] = (0.01 + 0.99 * _patches(shape, random)).astype(np.float32)
        elif spec.dtype in _INTEGERS and table_rows.get(spec.name):
            found[spec.name] = random.integers(0, min(table_rows[spec.name], np.iinfo(spec.dtype).max), shape)
    return found


def _patches(shape: Shape, random: np.random.Generator) -> Array:
    """From 0 to 1. Whatever has more axes than a table gets blocks of a random size under its noise."""
    noise = random.random(shape, np.float32)
    if len(shape) < 3 or not noise.size:
        return np.asarray(noise)
    cells = np.minimum(shape, random.integers(3, 33))
    places = np.ix_(*(np.arange(size) * count // size for size, count in zip(shape, cells, strict=True)))
    share = random.uniform(0, 0.5)
    mixed: Array = (1 - share) * random.random(cells, np.float32)[places] + share * noise
    return mixed


def has_customary_values(spec: InputSpec) -> bool:
    """Whether it is filled as a real one is, like a mask with ones, rather than at random."""
    name = spec.name.lower()
    is_ordinal = (
        "token_type" in name or "segment" in name or bool(_POSITIONS & {*re.findall(r"[a-z]+", name)})
    )
    return "mask" in name or (spec.dtype in _INTEGERS and is_ordinal)


def _generate(spec: InputSpec, shape: Shape, sequence_length: int, random: np.random.Generator) -> Array:
    item_bytes = {"string": 16, "bfloat16": 2}.get(spec.dtype) or np.dtype(spec.dtype).itemsize
    count = min(math.prod(shape), MAX_GENERATED_BYTES // item_bytes)
    name = spec.name.lower()
    words = set(re.findall(r"[a-z]+", name))
    if spec.dtype == "string":
        return random.choice(_WORDS, count)
    if "mask" in name:
        return np.ones(count)
    if spec.dtype in _FLOATS:
        # Positive and away from zero, so that logarithms, roots and divisions stay finite.
        return random.uniform(0.01, 1, count)
    if count == 0 or "token_type" in name or "segment" in name:
        return np.zeros(count)
    if spec.dtype == "bool":
        return random.integers(0, 2, count) if count > 1 else np.zeros(1)
    limits = np.iinfo(spec.dtype)
    if words & {"length", "lengths", "len", "lens", "seqlen", "seqlens"}:
        return np.full(count, min(sequence_length, limits.max))
    if words & _POSITIONS and shape:
        whole_rows = count - count % shape[-1] or count
        return np.minimum(np.arange(whole_rows) % shape[-1], min(limits.max, count))
    if item_bytes == 1:  # Pixels or quantised values.
        return random.integers(limits.min, limits.max, count, endpoint=True)
    if count == 1:  # An index into a table of unknown size, or else a count.
        return np.full(1, 0 if words & {"id", "ids", "sid", "index", "indices", "idx"} else 1)
    return random.integers(0, 2, count)


def _sequence_length(specs: Sequence[InputSpec], shapes: Mapping[str, Shape]) -> int:
    """The first dynamic dimension besides a batch, else the second dimension of the first input with one."""
    for spec in specs:
        batch = next((at for at, dim in enumerate(spec.shape or ()) if names_a_batch(str(dim))), 0)
        for position, dim in enumerate(spec.shape or ()):
            if position != batch and not isinstance(dim, int):
                return shapes[spec.name][position]
    return next((shape[1] for shape in shapes.values() if len(shape) > 1), 1)


def decoded(tensor: Tensor) -> Array:
    """Its values, with its whole shape."""
    if tensor.dtype == "string":
        values = np.array(json.loads(tensor.data), dtype=str)
    elif tensor.dtype == "bfloat16":
        values = (np.frombuffer(tensor.data, "<u2").astype("<u4") << 16).view("<f4")
    else:
        values = np.frombuffer(tensor.data, tensor.dtype)
    is_short = values.size < math.prod(tensor.shape)
    return np.resize(values, tensor.shape) if is_short else values.reshape(tensor.shape)


def _encode(values: Array, dtype: str) -> bytes:
    if dtype == "string":
        return json.dumps(values.ravel().tolist(), ensure_ascii=False).encode()
    if dtype == "bfloat16":
        return values.astype("<f4").ravel().view("<u2")[1::2].tobytes()  # The upper half of each.
    encoded: Array = values.astype(np.dtype(dtype).newbyteorder("<"), copy=False)
    return encoded.tobytes()
