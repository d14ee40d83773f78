"""What differs between two results, of the things that are no part of a series' identity."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from pydantic import JsonValue

from benchfleet.cells import first_few
from benchfleet_contract.accuracy import ACCURACY_BASIS
from benchfleet_contract.alerts import Difference
from benchfleet_contract.metrics import ENERGY_COVERS, ENERGY_SOURCE, meter_of, yardstick, yardstick_of
from benchfleet_contract.results import Result

_SHORT_HASH = 12
_MOST_SHAPES = 3
_HASHES = {
    "program": "program_sha256",
    "weights": "weights_sha256",
    "op_library": "op_library_sha256",
    "inputs": "inputs_sha256",
    "library": "runtime_library_sha256",
    "backend_libraries": "backend_libraries_sha256",
}
INSTALLED_BY_HAND = ("torch", "onnxruntime", "browser")
"""What a runtime runs on, whose version a job records but can't pin."""
_VERSIONS = (*INSTALLED_BY_HAND, "driver", "os")
_RECORDED = attrgetter("model_sha256", "runtime_version", "environment")
_OF_REPLACED = ("replaced_device", "replaced_by", "replaced_at")
ENVIRONMENT_KEYS = (
    *_HASHES.values(),
    "shapes",
    *_VERSIONS,
    *_OF_REPLACED,
    ENERGY_SOURCE,
    ENERGY_COVERS,
    ACCURACY_BASIS,
)
"""All that `what_changed` and `yardstick_of` read of a result's environment."""

# By the `what` of every `Difference` that is found here.
CAUSES = {
    "model": "model",
    "weights": "model",
    "op_library": "model",
    "files": "files",
    "inputs": "inputs",
    "shapes": "shapes",
    "runtime": "runtime",
    "library": "runtime",
    "backend_libraries": "runtime",
    **dict.fromkeys(INSTALLED_BY_HAND, "runtime"),
    "device": "device",
    "driver": "device",
    "os": "device",
    "meter": "device",
}


def what_changed(before: Result, after: Result) -> list[Difference]:
    """Only what both recorded can be said to have changed."""
    if _RECORDED(before) == _RECORDED(after):
        return []
    return _swap(before, after) + _between(conditions(before), conditions(after))


def conditions(result: Result) -> dict[str, str]:
    """For a function or a command, `model` covers its files too, and `program` is its own part of that."""
    environment = result.environment
    recorded = {
        "model": result.model_sha256 and result.model_sha256[:_SHORT_HASH],
        "runtime": result.runtime_version,
        **{what: str(environment.get(key) or "")[:_SHORT_HASH] for what, key in _HASHES.items()},
        "shapes": _shapes(environment.get("shapes")),
        **{what: environment.get(what) for what in _VERSIONS},
        "meter": meter_of(environment),
    }
    return {what: str(value) for what, value in recorded.items() if value}


def changes_along(results: Sequence[Result], metric: str) -> dict[int, list[Difference]]:
    """By the index of the first result after each change. One that recorded nothing hides no change."""
    known: dict[str, str] = {}
    found = {}
    for index, result in enumerate(results):
        if index and _RECORDED(result) == _RECORDED(results[index - 1]):
            continue
        now = conditions(result)
        if (what := yardstick(metric)) and (basis := yardstick_of(metric, result.environment)):
            now[what] = basis
        if changes := _swap(results[max(index - 1, 0)], result) + _between(known, now):
            found[index] = changes
        known |= now
    return found


def sole_cause(changes: Iterable[Difference]) -> str | None:
    causes = {CAUSES[change.what] for change in changes}
    if causes & {"model", "inputs"}:
        # Either brings its shapes with it.
        causes.discard("shapes")
    return causes.pop() if len(causes) == 1 else None


def _swap(before: Result, after: Result) -> list[Difference]:
    """Only a replaced device's results name it. Any other is from the device that has the name today."""
    present = before.environment.get("replaced_by") or after.environment.get("replaced_by")
    was, now = (each.environment.get("replaced_device") or present for each in (before, after))
    return [Difference(what="device", before=str(was), after=str(now))] if was != now else []


def _shapes(recorded: JsonValue) -> str | None:
    if not isinstance(recorded, dict):
        return None
    sizes = {
        name: "x".join(map(str, shape)) or "scalar"
        for name, shape in sorted(recorded.items())
        if isinstance(shape, list)
    }
    # Renaming a model's only input changes no shape.
    return ", ".join(size if len(sizes) == 1 else f"{name}={size}" for name, size in sizes.items())


def _between(was: dict[str, str], now: dict[str, str]) -> list[Difference]:
    same_program = "program" in was and was["program"] == now.get("program")
    changes = []
    for what, before in was.items():
        after = now.get(what, before)
        if what == "program" or after == before:
            continue
        if what == "shapes":
            before, after = _other_shapes(before, after), _other_shapes(after, before)
        changed = "files" if what == "model" and same_program else what
        changes.append(Difference(what=changed, before=before, after=after))
    return changes


def _other_shapes(shapes: str, than: str) -> str:
    """A language model has dozens of inputs, so only the first few that differ are named."""
    own, others = shapes.split(", "), set(than.split(", "))
    return first_few([shape for shape in own if shape not in others] or own, _MOST_SHAPES)
