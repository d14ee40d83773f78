"""The points of a grid, and what each one's runtime takes of its settings."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import product
from pathlib import PurePosixPath

from benchfleet.notation.written import refuse, suggestion
from benchfleet.sweeps.axes import Axes, Choice
from benchfleet.sweeps.settings import settings
from benchfleet_contract.artifacts import OPERATOR
from benchfleet_contract.commands import COMMAND, PASSED_SETTINGS, placeholders
from benchfleet_contract.runtimes import RUNTIMES, RuntimeSpec, runtime_of_file

Slot = tuple[str, str | None]
Point = dict[Slot, Choice]

MODEL: Slot = ("model", None)
KIND = (MODEL, ("runtime", None), ("backend", None))
"""All that a point's runtime and its misfit depend on."""


def points_of(axes: Axes, only: Iterable[Slot] | None = None) -> Iterator[Point]:
    axes = axes if only is None else {slot: axes[slot] for slot in only if slot in axes}
    for choices in product(*axes.values()):
        yield {slot: choice for slot, choice in zip(axes, choices, strict=True) if choice.value is not None}


def runtime_of(point: Point) -> str:
    model = point[MODEL]
    chosen = point.get(("runtime", None))
    if model.command is not None:
        if chosen and chosen.value != COMMAND and not chosen.shared:
            refuse(chosen.written, f"a command's runtime is {COMMAND}, not {chosen.value}")
        return COMMAND
    runtime = chosen.value if chosen else runtime_of_file(model.value.entry)
    if runtime is None:
        known = ", ".join(each for spec in RUNTIMES.working().values() for each in spec.file_types)
        refuse(model.written, f"{model.value.entry} is not a known type of model ({known}); name its runtime")
    if chosen and runtime not in RUNTIMES.names():
        refuse(chosen.written, f"unknown runtime {runtime!r}. {suggestion(runtime, RUNTIMES.names())}")
    return str(runtime)


def misfit(point: Point) -> tuple[str, str] | None:
    """The setting that makes no sense for this model, and why."""
    spec, entry = RUNTIMES.load(runtime_of(point)), point[MODEL].value.entry
    if point[MODEL].value.source.startswith(OPERATOR) and not spec.runs_onnx:
        able = " or ".join(name for name, each in RUNTIMES.working().items() if each.runs_onnx)
        return "runtime", f"an op is an ONNX model, so it runs on {able}, not {spec.name}"
    types = (*spec.file_types, *spec.also_runs)
    if types and runtime_of_file(entry) and not entry.lower().endswith(types):
        return "runtime", f"{spec.name} runs {' and '.join(types)} files, not {entry}"
    if point[MODEL].stages and "stages" not in spec.settings:
        able = ", ".join(name for name, each in RUNTIMES.working().items() if "stages" in each.settings)
        refuse(point[MODEL].written, f"{spec.name} can't pass outputs on, so it runs no stages; {able} do")
    if (backend := point.get(("backend", None))) and spec.backends and backend.value not in spec.backends:
        return "backend", f"{spec.name} has no backend {backend.value!r}; it has {', '.join(spec.backends)}"
    return None


def takes(spec: RuntimeSpec, key: str, entry: str | None, beside: Axes | Point) -> bool:
    return (
        bool(spec.option(entry or ""))
        if key == "options"
        else settings()[key].target not in spec.lacking(is_scored=("reference", None) in beside)
    )


def arguments_of(point: Point) -> tuple[str, ...]:
    more = point.get(("args", None))
    return (*(point[MODEL].command or ()), *(more.value if more else ()))


def own_settings(point: Point, runtime: str) -> Point:
    spec, unused = RUNTIMES.load(runtime), set()
    if runtime == COMMAND:
        used = placeholders(
            [*arguments_of(point), *(c.value for (key, _), c in point.items() if key == "env")]
        )
        unused = {key for (key, _), c in point.items() if c.shared and key in {*PASSED_SETTINGS} - used}
    backend = point.get(("backend", None))
    if not spec.may_need_libraries(backend.value if backend else None):
        unused.add("backend_libraries")
    return {
        slot: choice for slot, choice in point.items() if slot[0] not in unused and takes(spec, *slot, point)
    }


def with_own_builds(
    point: Point, axes: Axes, runtime: str, in_benchmark: Collection[str], in_sweep: Collection[str]
) -> Point:
    """Without a build that is plainly for another runtime that it was also written for."""

    def suits(key: str, choice: Choice) -> bool:
        owners = _owners(key, choice)
        return runtime in owners or owners.isdisjoint(in_sweep if choice.shared else in_benchmark)

    point = dict(point)
    for key in ("runtime_library", "runtime_version"):
        if (key, None) in point and not suits(key, point[key, None]):
            # A repeated case runs once, but dropping the setting would add a case on the default build.
            own = next((choice for choice in axes[key, None] if suits(key, choice)), None)
            if own and own.value is not None:
                point[key, None] = own
            else:
                del point[key, None]
    return point


def _owners(key: str, choice: Choice) -> set[str]:
    if choice.value is None:
        return set()
    patterns = {name: spec.releases for name, spec in RUNTIMES.working().items() if spec.releases}
    if key == "runtime_version":
        return {name for name, pattern in patterns.items() if re.fullmatch(pattern, choice.value)}
    return {name for name in patterns if name in PurePosixPath(choice.value.entry).name.lower()}
