"""Lends a model the names that its ONNX namesake has for inputs and dimensions, which other formats lose."""

import re
from collections.abc import Iterator, Sequence

from benchfleet_contract.cases import SOLE_INPUT, Case
from benchfleet_worker.attempts.agent import InputSpec
from benchfleet_worker.inputs.shapes import input_fault

Declared = tuple[int | str | None, ...]

_CHANNELS_LAST = (0, 2, 3, 1)
_CONVERTERS_MARKS = re.compile(r"^serving_default_|:0$")


def with_namesakes_names(specs: Sequence[InputSpec], case: Case) -> tuple[list[InputSpec], Case]:
    """The specs with their open dimensions named, and the case with its inputs under the model's names."""
    named = {spec.name: spec for spec in specs}
    shapes, values, settled = dict(case.shapes), dict(case.input_values), set()
    for spec, name, declared, order in _pairs(specs, dict(case.namesake_inputs)):
        own, lent = spec.shape or (), [declared[at] for at in order]
        for size, dim in zip(own, lent, strict=True):
            if isinstance(size, int) and isinstance(dim, str) and dim in case.dims:
                if case.dims[dim] != size:
                    raise input_fault(f"{dim} can't be {case.dims[dim]}: here it is fixed at {size}", specs)
                settled.add(dim)
        shape = tuple(
            dim if size is None and isinstance(dim, str) else size
            for size, dim in zip(own, lent, strict=True)
        )
        named[spec.name] = spec.model_copy(update={"shape": shape})
        if name in shapes and name not in named:
            shapes[spec.name] = shapes.pop(name)
        for key in {spec.name, SOLE_INPUT} & shapes.keys():
            if _fits(declared, shapes[key]) and not _fits(own, shapes[key]):
                shapes[key] = tuple(shapes[key][at] for at in order)
        if name in values and name not in named and name == _bare(spec.name):
            values[spec.name] = values.pop(name)
    settled -= {dim for spec in named.values() for dim in spec.shape or ()}
    dims = {name: size for name, size in case.dims.items() if name not in settled}
    return [*named.values()], case.model_copy(update={"shapes": shapes, "input_values": values, "dims": dims})


def layout(declared: Declared, own: Declared | None) -> Sequence[int] | None:
    """The namesake's axis for each of its own, if the two can be one input."""
    if own is None or len(own) != len(declared):
        return None
    orders = [range(len(own)), *[_CHANNELS_LAST] * (len(own) == len(_CHANNELS_LAST))]
    return next((order for order in orders if _fits(tuple(declared[at] for at in order), own)), None)


def _pairs(
    specs: Sequence[InputSpec], theirs: dict[str, Declared]
) -> Iterator[tuple[InputSpec, str, Declared, Sequence[int]]]:
    """By name, or else by shape where every input that fits is declared alike."""
    spare = [
        name for name in theirs if name not in {_bare(spec.name) for spec in specs} | {s.name for s in specs}
    ]
    for spec in specs:
        names = [name for name in (spec.name, _bare(spec.name)) if name in theirs][:1] or spare
        fitting = {name: order for name in names if (order := layout(theirs[name], spec.shape)) is not None}
        if len({theirs[name] for name in fitting}) == 1:
            name, order = next(iter(fitting.items()))
            spare = [each for each in spare if each != name]
            yield spec, name, theirs[name], order


def _fits(declared: Declared, shape: Declared) -> bool:
    return len(declared) == len(shape) and all(
        dim == size for dim, size in zip(declared, shape, strict=True) if isinstance(dim, int)
    )


def _bare(name: str) -> str:
    return _CONVERTERS_MARKS.sub("", name)
