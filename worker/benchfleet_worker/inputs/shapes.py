"""From a model's declared inputs and a case's settings to concrete shapes."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchfleet_contract.cases import OPTIONS_TO_ADD, SOLE_INPUT, Case, UsualSize
from benchfleet_contract.results import Caveat
from benchfleet_worker.attempts.agent import InputSpec
from benchfleet_worker.faults import JobFault
from benchfleet_worker.inputs.dimensions import (
    could_be_a_batch,
    is_nameless,
    name_of,
    names_a_batch,
    usual_size,
)
from benchfleet_worker.inputs.flow import Axis

Shape = tuple[int, ...]

_MAX_LISTED_INPUTS = 12


class Lack(NamedTuple):
    """A size or a value that only the user can give."""

    problem: str
    option: str


@dataclass(frozen=True)
class Shapes:
    inputs: dict[str, Shape]
    dims: dict[str, int]
    """The size of each named dimension."""
    batch: int | None
    caveats: list[Caveat]
    batch_axes: set[Axis]
    lacks: list[Lack]
    """If there are any, the shapes are only stand-ins."""


def input_fault(problem: str, specs: Sequence[InputSpec]) -> JobFault:
    listed = [f"{spec.name} {spec.dtype}{spell(spec.shape)}" for spec in specs[:_MAX_LISTED_INPUTS]]
    if len(specs) > len(listed):
        listed.append(f"and {len(specs) - len(listed)} more")
    return JobFault(f"{problem}. The model's inputs: {', '.join(listed) or 'none'}.")


def lack_fault(lacks: Sequence[Lack], specs: Sequence[InputSpec]) -> JobFault:
    problems = list(dict.fromkeys(lack.problem for lack in lacks))[:_MAX_LISTED_INPUTS]
    options = " ".join(dict.fromkeys(lack.option for lack in lacks))
    return JobFault(f"{input_fault('. '.join(problems), specs)}\n{OPTIONS_TO_ADD}{options}")


def resolve_shapes(
    specs: Sequence[InputSpec],
    case: Case,
    array_shapes: Mapping[str, Shape],
    time_axes: Collection[Axis] = (),
) -> Shapes:
    whole = _whole_shapes(specs, case, array_shapes)
    dynamic: dict[Axis, str | None] = {
        (spec.name, position): name_of(dim)
        for spec in specs
        for position, dim in enumerate(spec.shape or ())
        if not _is_fixed(dim)
    }
    dims = _named_sizes(specs, case, dynamic, whole)
    sizes = {axis: whole[axis[0]][axis[1]] for axis in dynamic if axis[0] in whole}
    if case.batch_size is not None:
        for axis in _batch_axes(specs, case, dynamic, whole, time_axes):
            name = dynamic[axis]
            other = sizes.setdefault(
                axis, dims.setdefault(name, case.batch_size) if name else case.batch_size
            )
            if other != case.batch_size:
                problem = (
                    f"The batch size is {case.batch_size}, but {axis[0]} is also given a batch of {other}"
                )
                raise input_fault(problem, specs)

    for spec in specs:  # A list of values is its input's last dimension, unless that is set.
        given, last = case.input_values.get(spec.name), (spec.name, len(spec.shape or ()) - 1)
        if isinstance(given, tuple) and last in dynamic and last not in sizes:
            name = dynamic[last]
            sizes[last] = dims.setdefault(name, len(given)) if name else len(given)

    unset = [axis for axis, name in dynamic.items() if axis not in sizes and name not in dims]
    batch_axes = _natural_batch_axes(specs, dynamic, time_axes)
    for axis, name in dynamic.items():
        if not sizes.setdefault(axis, dims.get(name or "", 1)) and names_a_batch(name):
            raise input_fault(f"{name} is 0, and an empty batch has no work to time", specs)
    inputs = whole | {
        spec.name: tuple(
            dim if isinstance(dim, int) and dim >= 0 else sizes[spec.name, position]
            for position, dim in enumerate(spec.shape or ())
        )
        for spec in specs
        if spec.name not in whole
    }
    caveats = []
    if defaulted := [axis for axis in unset if axis in batch_axes]:
        names = dict.fromkeys(_title(axis, dynamic[axis]) for axis in defaulted)
        message = f"The batch defaulted to 1 ({', '.join(names)}). Set it with --batch-size."
        caveats.append(Caveat(code="defaulted_dims", message=message))
    lacking = [axis for axis in unset if axis not in batch_axes]
    return Shapes(
        inputs={spec.name: inputs[spec.name] for spec in specs},
        dims={name: sizes[axis] for axis, name in dynamic.items() if name},
        batch=case.batch_size or _evident_batch(dynamic, inputs),
        caveats=caveats,
        batch_axes=batch_axes,
        lacks=_lacks(specs, lacking, dynamic, inputs, case.usual_sizes),
    )


def _title(axis: Axis, name: str | None) -> str:
    return name or f"dimension {axis[1]} of {axis[0]}"


def _lacks(
    specs: Sequence[InputSpec],
    lacking: Sequence[Axis],
    dynamic: Mapping[Axis, str | None],
    inputs: Mapping[str, Shape],
    usual: Mapping[str, UsualSize],
) -> list[Lack]:
    by_name = {spec.name: spec for spec in specs}
    hints = {axis: usual_size(by_name[axis[0]], axis[1], usual) for axis in lacking}
    spelt = {axis: str(hint.size) if hint else "SIZE" for axis, hint in hints.items()}
    lacks: dict[str, Lack] = {}
    for axis, hint in hints.items():
        owner, name = axis[0], dynamic[axis]
        if name and "=" not in name and "," not in name:
            option = f"--dim {shlex.quote(f'{name}={spelt[axis]}')}"
        else:
            shape = "x".join(spelt.get((owner, at), str(size)) for at, size in enumerate(inputs[owner]))
            option = f"--shape {shlex.quote(f'{owner}={shape}')}"
        title = _title(axis, name)
        problem = f"No size is set for {title}" + (f" ({hint.source} says {hint.size})" if hint else "")
        if hint or title not in lacks:
            lacks[title] = Lack(problem, option)
    return list(lacks.values())


def _leading(dynamic: Mapping[Axis, str | None], time_axes: Collection[Axis]) -> list[Axis]:
    """Each input's first dimension, or its second where time comes first, if that is dynamic."""
    stepped = {dynamic.get(axis) for axis in time_axes} - {None}
    return [
        (owner, position)
        for (owner, position), name in dynamic.items()
        if position == ((owner, 0) in time_axes) and name not in stepped
    ]


def _natural_batch_axes(
    specs: Sequence[InputSpec], dynamic: Mapping[Axis, str | None], time_axes: Collection[Axis]
) -> set[Axis]:
    """Those for which 1 is a real size. A model has one batch, though an exporter may give it many names."""
    by_name = {spec.name: spec for spec in specs}
    named = {axis for axis, name in dynamic.items() if names_a_batch(name)}
    owners = {owner for owner, _ in named}
    leading = [
        axis
        for axis in _leading(dynamic, time_axes)
        if axis[0] not in owners
        and could_be_a_batch(dynamic[axis], by_name[axis[0]], is_alone=len(specs) == 1)
        if not dynamic[axis]
        or (by_name[axis[0]].shape or ()).count(dynamic[axis]) == 1  # Not a square's side.
    ]
    first = [] if named else [dynamic[axis] for axis in leading if not is_nameless(dynamic[axis])][:1]
    names = {*first, *(dynamic[axis] for axis in leading if is_nameless(dynamic[axis]))} - {None}
    return named | {axis for axis, name in dynamic.items() if name in names or (not name and axis in leading)}


def _is_fixed(dim: int | str | None) -> bool:
    return isinstance(dim, int) and dim >= 0


def spell(shape: Sequence[int | str | None] | None) -> str:
    return "[any rank]" if shape is None else f"[{', '.join('?' if d is None else str(d) for d in shape)}]"


def _whole_shapes(specs: Sequence[InputSpec], case: Case, arrays: Mapping[str, Shape]) -> dict[str, Shape]:
    """The shapes that the user gave in full, checked against the model."""
    whole = dict(arrays)
    for name, shape in case.shapes.items():
        if name == SOLE_INPUT:
            if len(specs) != 1:
                raise input_fault("Say which input the shape is for, as in --shape INPUT=1x128", specs)
            name = specs[0].name
        if name not in (spec.name for spec in specs):
            raise input_fault(f"The model has no input {name!r}", specs)
        if whole.setdefault(name, shape) != shape:
            raise input_fault(f"{name} is given two shapes, {spell(whole[name])} and {spell(shape)}", specs)
    for spec in specs:
        given = whole.get(spec.name)
        if given is None and spec.shape is None:
            raise input_fault(
                f"The model gives no shape for {spec.name}; set --shape {spec.name}=SHAPE", specs
            )
        if given is None or spec.shape is None:
            continue
        wrong = f"The shape {spell(given)} doesn't fit {spec.name}"
        if len(given) != len(spec.shape):
            raise input_fault(f"{wrong}, which has {len(spec.shape)} dimensions, not {len(given)}", specs)
        for position, (size, dim) in enumerate(zip(given, spec.shape, strict=True)):
            if _is_fixed(dim) and size != dim:
                raise input_fault(f"{wrong}, whose dimension {position} is fixed at {dim}", specs)
    return whole


def _named_sizes(
    specs: Sequence[InputSpec], case: Case, dynamic: Mapping[Axis, str | None], whole: Mapping[str, Shape]
) -> dict[str, int]:
    """A whole shape also sizes its named dimensions in the other inputs."""
    for unknown in case.dims.keys() - dynamic.values():
        raise input_fault(f"The model has no dimension named {unknown!r}", specs)
    dims = dict(case.dims)
    for (owner, position), name in dynamic.items():
        if name and owner in whole:
            size = whole[owner][position]
            if case.dims.get(name, size) != size:
                raise input_fault(f"{name} is set to {dims[name]}, but is {size} in {owner}'s shape", specs)
            dims.setdefault(name, size)
    return dims


def _batch_axes(
    specs: Sequence[InputSpec],
    case: Case,
    dynamic: Mapping[Axis, str | None],
    whole: Mapping[str, Shape],
    time_axes: Collection[Axis],
) -> list[Axis]:
    """Dimensions named as a batch, else the leading dynamic ones."""
    named = [axis for axis, name in dynamic.items() if names_a_batch(name)]
    leading = _leading(dynamic, time_axes)
    if named:
        owners = {owner for owner, _ in named}
        return named + [axis for axis in leading if dynamic[axis] is None and axis[0] not in owners]
    if leading:
        # After the first, a leading dimension that the user sized in another way counts something else.
        return leading[:1] + [a for a in leading[1:] if dynamic[a] not in case.dims and a[0] not in whole]
    shapes = ((whole.get(spec.name, spec.shape) or ())[(spec.name, 0) in time_axes :] for spec in specs)
    first = next((shape[0] for shape in shapes if shape), None)
    if first != case.batch_size:
        fixed = "has no batch dimension" if first is None else f"has a fixed batch size of {first}"
        raise input_fault(f"Can't run a batch of {case.batch_size}: the model {fixed}", specs)
    return []


def _evident_batch(dynamic: Mapping[Axis, str | None], inputs: Mapping[str, Shape]) -> int | None:
    """The leading dimension may as well count rows or time steps, so it is trusted only with a sign."""
    sizes = {
        inputs[owner][position]
        for (owner, position), name in dynamic.items()
        if names_a_batch(name) or (position == 0 and name in ("N", "B") and len(inputs[owner]) > 1)
    }
    if not sizes:
        shapes = [shape for shape in inputs.values() if len(shape) > 1]
        if all(shape[0] == 1 or len(shape) >= 4 for shape in shapes):
            sizes = {shape[0] for shape in shapes}
    return (sizes.pop() or None) if len(sizes) == 1 else None
