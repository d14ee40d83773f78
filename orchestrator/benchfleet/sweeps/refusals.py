"""Refuses a grid with a setting that would have no effect."""

from benchfleet.notation.written import Written, refuse, suggestion
from benchfleet.sweeps.axes import Axes
from benchfleet.sweeps.points import KIND, Point, misfit, points_of, takes
from benchfleet.sweeps.settings import settings
from benchfleet_contract.runtimes import RUNTIMES

_ONE_STREAM = ", whose calls benchfleet can't make overlap as they would in your program"


def refuse_unused_settings(benchmarks: list[Axes], runtimes: list[set[str]]) -> None:
    """A setting must suit some runtime among the cases that it was written for."""
    everywhere = set().union(*runtimes)
    for axes, own in zip(benchmarks, runtimes, strict=True):
        for (key, entry), (choice, *_) in axes.items():
            reached = sorted(everywhere if choice.shared else own)
            remedies = {each: RUNTIMES.load(each).instead.get(key) for each in reached}
            if choice.value is None or any(
                takes(RUNTIMES.load(each), key, entry, axes) and not remedies[each] for each in reached
            ):
                continue
            if key != "options":
                why = _ONE_STREAM * (key == "concurrency")
                why += "".join(f". {remedy}" for remedy in remedies.values() if remedy)
                refuse(choice.written, f"{key} is not a setting of {' or '.join(reached)}{why}")
            known = [option.title for runtime in reached for option in RUNTIMES.load(runtime).options]
            hint = f". {suggestion(str(entry)[:100], known)}" if known else ""
            refuse(choice.written, f"{str(entry)[:100]} is not a setting of {' or '.join(reached)}{hint}")


def refuse_the_impossible(benchmarks: list[Axes]) -> None:
    """A runtime or a backend passes over the models that it makes no sense for, but must suit one."""
    refusals: dict[object, tuple[Written, str]] = {}
    used: set[object] = set()
    for axes in benchmarks:
        for point in points_of(axes, only=KIND):
            chosen = {key: point[key, None] for key, _ in KIND[1:] if (key, None) in point}
            marks = {key: (id(choice.written), choice.value) for key, choice in chosen.items()}
            if unfit := misfit(point):
                key, reason = unfit
                refusals.setdefault(marks[key], (chosen[key].written, reason))
                marks = {"runtime": marks["runtime"]} if key == "backend" and "runtime" in marks else {}
            used.update(marks.values())
    for mark, (written, reason) in refusals.items():
        if mark not in used:
            refuse(written, reason)


def refuse_unused_libraries(benchmarks: list[Axes]) -> None:
    """For a grid none of whose cases has kept any."""
    for axes in benchmarks:
        if (libraries := axes.get(("backend_libraries", None))) and libraries[0].value:
            refuse(libraries[0].written, "backend_libraries needs a backend that runs on them, such as qnn")


def refuse_settings_as_params(point: Point, runtime: str) -> None:
    for (key, entry), choice in point.items():
        if key != "params" or entry == "op":
            continue
        is_shared = entry in settings() and settings()[entry].target != "options"
        if is_shared or takes(RUNTIMES.load(runtime), "options", entry, point):
            kind = "setting" if entry in settings() else "option"
            refuse(
                choice.written,
                f"params.{entry} would be recorded but not applied; use the {kind} {entry} itself",
            )
