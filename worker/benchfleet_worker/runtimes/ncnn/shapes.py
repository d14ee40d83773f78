"""From shapes as users write them, in NCHW, to the dimensions of ncnn's Mats, which have no batch."""

from collections.abc import Mapping
from math import prod

from benchfleet_contract.cases import SOLE_INPUT
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.ncnn.param import Declared

Shape = tuple[int, ...]
_MAX_VALUES = 2**29  # ncnn counts a Mat's bytes in an int here and there


def mat_shapes(inputs: Mapping[str, Declared], given: Mapping[str, Shape]) -> dict[str, Shape]:
    names = ", ".join(inputs)
    if SOLE_INPUT in given and len(inputs) > 1:
        raise JobFault(f"The network has several inputs ({names}), so name each: --shape INPUT=1x3x224x224")
    given = {name or next(iter(inputs)): shape for name, shape in given.items()}
    if unknown := given.keys() - inputs.keys():
        raise JobFault(f"The network has no input {min(unknown)!r}; it has {names}")
    shapes = {}
    for name, declared in inputs.items():
        known = tuple(size for size in declared if size)
        if name in given:
            shapes[name] = _without_batch(name, given[name], declared)
        elif known and known == declared:
            shapes[name] = known
        else:
            option = f"--shape {name + '=' if len(inputs) > 1 else ''}1x3x224x224"
            raise JobFault(f"The Input layer gives no shape for {name}. Give one in NCHW, such as {option}")
        if prod(shapes[name]) >= _MAX_VALUES:
            raise JobFault(f"{name} would be {spelt(shapes[name])}, which is over the limit of 2 GB")
    return shapes


def spelt(shape: Declared) -> str:
    return "x".join(str(size or "?") for size in shape)


def _without_batch(name: str, shape: Shape, declared: Declared) -> Shape:
    mat = shape
    if len(shape) == len(declared) + 1 if declared else len(shape) > 3:
        if shape[0] != 1:
            raise JobFault(f"ncnn runs one input at a time, so the batch in {spelt(shape)} must be 1")
        mat = shape[1:]
    if not 1 <= len(mat) <= 4:
        raise JobFault(f"An ncnn input has 1 to 4 dimensions after the batch, unlike {spelt(shape)}")
    # ncnn checks neither, and would read past its weights.
    if declared and (len(mat) != len(declared) or (len(mat) > 2 and declared[0] not in (None, mat[0]))):
        raise JobFault(
            f"{spelt(shape)} doesn't suit {name}, whose Input layer says 1x{spelt(declared)} (NCHW)"
        )
    return mat
