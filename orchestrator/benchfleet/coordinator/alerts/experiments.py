"""The cases that test an alert. Each changes one thing between the runs either side of its step."""

from dataclasses import dataclass
from typing import Any

from benchfleet.analysis.blame import margin, obstacle
from benchfleet.analysis.changes import INSTALLED_BY_HAND
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.revoked_code import bar_to_rerun
from benchfleet.store import confirmations, metrics
from benchfleet.store.confirmations import Origin
from benchfleet.store.database import Transaction
from benchfleet.store.tables.alerts import AlertRow
from benchfleet_contract.alerts import TIME, Cause
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.commands import COMMAND
from benchfleet_contract.errors import InputError
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.runtimes import RUNTIMES, checked

_OF_WORK = ("model", "stages", "operation", "weights", "op_library", "files", "function", "inputs", "shapes")
# The answers that one model should give are wrong for another.
_UNCHECKED = {"expect": None, "check": None, "rtol": None, "atol": None, "reference": None}
_OF_METHOD = ("iterations", "min_time", "warmup", "cooldown")


@dataclass(frozen=True)
class Experiments:
    pairs: dict[Cause, Case]
    together: Case | None
    """The old model and inputs against the new, for when neither model takes the other's inputs."""
    as_it_was: Case | None
    """None if the old runtime can't be had."""
    doubt: str | None
    """Why reruns that show nothing would not prove the step to be noise."""
    before: Origin
    after: Origin


def design(coordinator: Coordinator, tx: Transaction, alert: AlertRow) -> Experiments:
    if alert.kind == "drift":
        raise InputError("a drift has no one change to test")
    before, after = (confirmations.origin(tx, uid) for uid in (alert.before_result, alert.after_result))
    if before is None or after is None:
        raise InputError("its results were imported, or read from a program's report")
    barred = obstacle(alert.metric, metrics.get(tx, alert.metric), alert.before, alert.after)
    if reason := barred or bar_to_rerun(tx, before, after):
        raise InputError(reason)
    if after.environment.get("replaced_device"):
        # Reruns on its replacement would put the difference between the two down to this step.
        raise InputError("the device that measured it has been replaced")
    try:
        old, new = (_changed(Case.model_validate(one.spec), backend=one.backend) for one in (before, after))
    except ValueError as error:  # Its plug-in has gone or changed.
        raise InputError(str(error)) from None
    if new.runtime == COMMAND or new.sustained:
        raise InputError("commands and sustained runs can't be run in pairs")
    for artifact in (*old.artifacts, *new.artifacts):
        if any(coordinator.blobs.size(file.sha256) != file.size for file in artifact.files):
            raise InputError(
                f"the files of {artifact.source} are no longer stored: "
                "they were collected after BENCHFLEET_KEEP_ARTIFACTS_DAYS"
            )

    pairing = Pairing(metric=alert.metric, margin_pct=100 * margin(alert.after / alert.before))
    reshaped = any(change["what"] == "shapes" for change in alert.changes)
    if reshaped and (old.model_sha256, old.inputs_sha256) == (new.model_sha256, new.inputs_sha256):
        # The worker chose them, and today it would choose the new ones for both.
        old, new = _with_its_shapes(old, before), _with_its_shapes(new, after)
    with_old_model = _changed(new, **{name: getattr(old, name) for name in _OF_WORK})
    pairs = _work_pairs(with_old_model, new, pairing)
    together = _paired(with_old_model, new, pairing) if len(pairs) > 1 else None
    altered = [name for name in _OF_METHOD if getattr(old, name) != getattr(new, name)]
    doubt = f"the sweep's {' and '.join(altered)} changed too" if altered else None
    if gone := [change["what"] for change in alert.changes if change["what"] in INSTALLED_BY_HAND]:
        # The old case would run on the new one too, and its slowness be put down to the device.
        return Experiments(pairs, together, None, f"the old {gone[0]} can't be run again", before, after)
    if _build(old, before) == _build(new, after):
        return Experiments(pairs, together, old, doubt, before, after)
    try:
        # The old model is the one that both builds are sure to load.
        sides = [_changed(with_old_model, **_pin(*side)) for side in ((old, before), (new, after))]
    except ValueError:
        doubt = f"{old.runtime} {before.runtime_version} and {after.runtime_version} can't both be pinned"
        return Experiments(pairs, together, None, doubt, before, after)
    pairs["runtime"] = _paired(sides[0], sides[1], pairing)
    return Experiments(pairs, together, _changed(old, **_pin(old, before)), doubt, before, after)


def _work_pairs(old: Case, new: Case, pairing: Pairing) -> dict[Cause, Case]:
    """The model on the old inputs, and then the inputs on the new model."""
    pairs: dict[Cause, Case] = {}
    pairs_of_stages = zip(old.stages, new.stages, strict=False)
    stages = [now.model_copy(update={"inputs": was.inputs}) for was, now in pairs_of_stages]
    halfway = _changed(new, inputs=old.inputs, shapes=old.shapes, stages=stages)
    old_files, new_files = (_hashes(case.model, case.weights, case.op_library) for case in (old, new))
    if (
        old_files != new_files
        or (old.stages and old.model_sha256 != new.model_sha256)
        or old.function != new.function
    ):
        pairs["model"] = _paired(old, halfway, pairing)
    elif _hashes(*old.files) != _hashes(*new.files):
        pairs["files"] = _paired(old, halfway, pairing)
    if old.inputs_sha256 != new.inputs_sha256:
        pairs["inputs"] = _paired(halfway, new, pairing)
    elif old.shapes != new.shapes:
        pairs["shapes"] = _paired(halfway, new, pairing)
    return pairs


def _with_its_shapes(case: Case, origin: Origin) -> Case:
    if case.stages or "dims" not in RUNTIMES.load(case.runtime).settings:
        raise InputError(f"{'a pipeline' if case.stages else case.runtime} can't be given the old shapes")
    return _changed(case, shapes=origin.environment["shapes"])


def _hashes(*parts: Artifact | None) -> set[str]:
    return {file.sha256 for part in parts if part for file in part.files}


def _build(case: Case, origin: Origin) -> tuple[str | None, set[str]]:
    runtime = case.runtime_library.digest if case.runtime_library else origin.runtime_version
    return runtime, _hashes(*case.backend_libraries)


def _pin(case: Case, origin: Origin) -> dict[str, Any]:
    version = None if case.runtime_library else origin.runtime_version or "unknown"
    libraries = {"runtime_library": case.runtime_library, "backend_libraries": case.backend_libraries}
    return {**libraries, "runtime_version": version}


def _paired(before: Case, after: Case, pairing: Pairing) -> Case:
    # A profile explains only a time, and would add to the memory and the load.
    profile = pairing.metric == TIME and "profile" in RUNTIMES.load(after.runtime).settings
    return _changed(before, profile=profile, against=_changed(after, profile=profile), pairing=pairing)


def _changed(case: Case, **fields: Any) -> Case:
    return checked(Case.model_validate({**dict(case), **_UNCHECKED, **fields}))
