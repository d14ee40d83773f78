"""One tensor in another model's terms: its name, its layout and its type."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from benchfleet_worker.attempts.agent import InputSpec, Quantization
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.given import Array, Declared, counterparts, fits
from benchfleet_worker.inputs.shapes import spell

_DECORATION = re.compile(r"^serving_default_|:0$")  # TensorFlow's.


def paired(
    shapes: Mapping[str, Sequence[int]], declared: Mapping[str, Declared], *, in_order: bool = False
) -> dict[str, str]:
    """The name in `declared` of each that has one: by name, then by shape, then by shape in any layout."""
    names = {name: name for name in shapes if name in declared}
    plain = {_DECORATION.sub("", name): name for name in declared if name not in names}
    for name in shapes:
        if name not in names and (own := plain.pop(_DECORATION.sub("", name), None)):
            names[name] = own
    rest = {name: np.broadcast_to(0, shape) for name, shape in shapes.items() if name not in names}
    free = {name: shape for name, shape in declared.items() if name not in names.values()}
    by_shape = counterparts(rest, free, in_order=False)
    return names | (by_shape or counterparts(rest, free, in_order=in_order, is_alike=_can_be_laid_out))


def _can_be_laid_out(array: Array, shape: Declared) -> bool:
    return bool(_layouts(array, shape))


def _layouts(array: Array, shape: Declared) -> list[Array]:
    if shape is None or fits(array, shape):
        return [array]
    sizes = [size for size in shape if isinstance(size, int)]
    if len(sizes) == len(shape) and [size for size in sizes if size != 1] == [*array.squeeze().shape]:
        return [array.reshape(sizes)]
    # With three axes, both moves are the same one.
    moves = [(1, -1), (-1, 1)][: max(0, array.ndim - 2)]
    return [moved for move in moves if fits(moved := np.moveaxis(array, *move), shape)]


def laid_out(array: Array, shape: Declared, subject: str, owner: str) -> Array:
    """With axes of size 1 added or dropped, or its channels moved, if just one way gives `owner`'s shape."""
    found = _layouts(array, shape)
    if len(found) != 1:
        doubt = ", which doesn't tell which axis holds the channels" if found else ""
        raise JobFault(f"{subject} has the shape {spell(array.shape)}, but {owner} is {spell(shape)}{doubt}")
    return found[0]


def is_transposed(shape: Sequence[int], other: Sequence[int]) -> bool:
    return [size for size in shape if size != 1] != [size for size in other if size != 1]


def hides_its_layout(shape: Sequence[int]) -> bool:
    """Whether it would have the same shape with its channels moved."""
    return len(shape) > 2 and len({*shape[1:]}) == 1 and math.prod(shape[1:]) > 1


def real_values(array: Array, steps: Quantization | None) -> Array:
    if steps is None or array.dtype.kind not in "iu":
        return array
    return steps.scale * (array.astype(np.float64) - steps.zero_point)


def in_type_of(array: Array, spec: InputSpec) -> Array:
    """Raises JobFault where only a scale, which nobody gives, could say what the values mean."""
    given = "string" if array.dtype.kind == "U" else array.dtype.name
    if given == spec.dtype:
        return array
    problem = f"The input {spec.name} is {spec.dtype}, and is given {given} values"
    is_number = re.fullmatch(r"u?int(8|16|32|64)|b?float(16|32|64)|bool", spec.dtype)
    if not is_number or array.dtype.kind not in "biuf":
        raise JobFault(problem)
    wanted = np.dtype("float32" if spec.dtype == "bfloat16" else spec.dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        if array.dtype.kind == "f" and (steps := spec.quantization):
            if np.isnan(array).any():
                raise JobFault(f"{problem}, of which some are NaN")
            limits, levels = np.iinfo(wanted), np.rint(array.astype(np.float64) / steps.scale)
            quantised: Array = np.clip(levels + steps.zero_point, limits.min, limits.max).astype(wanted)
            return quantised
        cast = array.astype(wanted)
    if array.dtype.kind == wanted.kind == "f":
        return cast
    if wanted.kind == "f" or spec.quantization:
        if not np.isin(array, (0, 1)).all() or spec.quantization:  # A mask means the same in any type.
            raise JobFault(f"{problem}, with no scale and zero point to convert them by")
    elif not np.array_equal(cast, array):
        reason = (
            "with no scale and zero point to convert them by" if "float" in given else "that don't fit it"
        )
        raise JobFault(f"{problem} {reason}")
    return cast


def in_terms_of(arrays: Mapping[str, Array], specs: Sequence[InputSpec]) -> dict[str, Array]:
    """Under the inputs' names and in their layouts. One that has no counterpart stays as it is."""
    declared = {spec.name: spec.shape for spec in specs}
    names = paired({name: array.shape for name, array in arrays.items()}, declared)
    return {name: array for name, array in arrays.items() if name not in names} | {
        own: laid_out(arrays[name], declared[own], f"The array {name}", f"the input {own}")
        for name, own in names.items()
    }
