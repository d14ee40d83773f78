"""Which inputs decide the work, and so can't be made up."""

import math
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchfleet_worker.attempts.agent import InputSpec
from benchfleet_worker.inputs.flow import Flow
from benchfleet_worker.inputs.given import Array
from benchfleet_worker.inputs.op_families import Effect
from benchfleet_worker.inputs.shapes import Lack, Shapes
from benchfleet_worker.inputs.values import has_customary_values

_BOUNDS = {Effect.LENGTH, Effect.PART}
_MOST_IN_A_SETTING = 8  # The pads of an image.
_MOST_IN_A_SIZE = 4
_MOST_IN_A_THRESHOLD = 3  # Or an image's height, width and scale, which clip its boxes.


@dataclass
class Decided:
    values: dict[str, Array] = field(default_factory=dict)
    """Those that follow from the graph."""
    lacks: list[Lack] = field(default_factory=list)


def decide(specs: Sequence[InputSpec], shapes: Shapes, given: Collection[str], flow: Flow) -> Decided:
    decided, effects, fills = Decided(), flow.effects(), flow.fills_that_keep_all()
    ranks = {name: len(shape) for name, shape in shapes.inputs.items()}
    for spec in specs:
        name, own = spec.name, effects.get(spec.name, [])
        if name in given or not math.prod(shapes.inputs[name]):
            continue
        if spec.dtype == "string" and name in flow.cast_to_numbers():
            decided.values[name] = np.array(["1"])
        if not own:
            continue
        width = _values_for_each_item(spec, shapes)
        is_integer, is_table = "int" in spec.dtype, ranks[name] > 1 and width > 1
        is_wide = width > _MOST_IN_A_SETTING
        if is_integer and not is_table and (length := _length(spec, shapes, flow, ranks)) is not None:
            decided.values[name] = np.array([length])
        elif width == 1 and name in flow.guarding_layers():
            decided.lacks.append(_lack(spec, own, width, flow))
        elif (
            is_integer
            and ranks[name] > 1
            and name in flow.looked_up()
            and (width > 1 or Effect.SIZE not in own)
        ):
            # Token ids. One that the graph looks for is padding or an end, which would cut the work short.
            if special := flow.compared_with(name):
                decided.values[name] = np.array([min({*range(len(special) + 1)} - {*special})])
        elif (is_table or is_wide) and _is_a_mask(spec, own, width, flow):
            decided.values[name] = np.array([fills.get(name, 1)])
        elif is_wide and is_integer and own == [Effect.SELECTION] and name in fills:
            decided.values[name] = np.array([fills[name]])
        elif (is_table or is_wide) and has_customary_values(spec) and not _is_a_size(own, width):
            continue
        elif _is_a_setting(name, own, width, flow):
            decided.lacks.append(_lack(spec, own, width, flow))
    return decided


def _values_for_each_item(spec: InputSpec, shapes: Shapes) -> float:
    """Infinite for rows of any length, however short they are in this run."""
    shape = shapes.inputs[spec.name]
    own = [position for position in range(len(shape)) if (spec.name, position) not in shapes.batch_axes]
    is_open = spec.shape and len(shape) > 1 and any(not isinstance(spec.shape[each], int) for each in own)
    return math.inf if is_open else math.prod(shape[each] for each in own)


def _length(spec: InputSpec, shapes: Shapes, flow: Flow, ranks: dict[str, int]) -> int | None:
    sizes = {shapes.inputs[owner][position] for owner, position in flow.measured_axes(spec.name, ranks)}
    return sizes.pop() if len(sizes) == 1 and max(sizes) <= np.iinfo(spec.dtype).max else None


def _is_a_size(effects: list[Effect], width: float) -> bool:
    """Whatever its name, such as mask_size."""
    return width <= _MOST_IN_A_SIZE and Effect.SIZE in effects


def _is_a_mask(spec: InputSpec, effects: list[Effect], width: float, flow: Flow) -> bool:
    is_named, is_summed = "mask" in spec.name.lower(), spec.name in flow.summed()
    if is_named and (is_summed or not _is_a_size(effects, width)):
        return True
    if spec.dtype == "bool":  # A few that are tested are flags.
        return width > _MOST_IN_A_SETTING or is_summed or not {*effects} & {Effect.BRANCH, Effect.TRIPS}
    return len(spec.shape or ()) > 1 and {*effects} <= _BOUNDS and is_summed


def _is_a_setting(name: str, effects: list[Effect], width: float, flow: Flow) -> bool:
    """The rest is plain data, such as an image that is checked for its range, or scores that are filtered."""
    if effects == [Effect.SELECTION]:
        return width <= _MOST_IN_A_THRESHOLD
    if width <= _MOST_IN_A_SETTING or name in flow.guarding_layers():
        return True
    return bool({*effects} - {Effect.BRANCH, Effect.SELECTION}) and name not in flow.fed_to_layers()


def _lack(spec: InputSpec, effects: list[Effect], width: float, flow: Flow) -> Lack:
    problem = f"The input {spec.name} decides {effects[0]}, so its value can't be made up"
    if width > _MOST_IN_A_SETTING:
        return Lack(f"{problem}. Save real values with numpy.savez", "--inputs FILE.npz")
    value = ",".join(["VALUE"] * int(width))
    if spec.dtype == "bool":
        problem += ": it is true or false"
    elif width == 1 and (tested := flow.compared_with(spec.name)):
        problem += f": the graph tests it for {' and '.join(map(str, tested[:4]))}"
        value = str(tested[0]) if len(tested) == 1 else value
    return Lack(problem, f"--input {shlex.quote(f'{spec.name}={value}')}")
