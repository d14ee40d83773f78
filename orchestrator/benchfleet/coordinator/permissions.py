"""Whose sweep, schedule or result it is. The rule that refuses a request also hides its button."""

from collections.abc import Callable

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import deletions, exclusions, imports, ownership, schedules, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.result_search import Condition
from benchfleet.store.schedules import StoredSchedule
from benchfleet.store.tables.queue import SweepRow
from benchfleet_contract.edits import Selection
from benchfleet_contract.errors import AccessError, NotFoundError


def own_sweep(tx: Transaction, caller: Caller, uid: str) -> SweepRow:
    sweep = sweeps.get(tx, uid)
    _require_submitter(caller, f"Sweep {uid}", sweep.submitter, from_owner=sweep.from_owner)
    return sweep


def own_schedule(tx: Transaction, caller: Caller, name: str) -> StoredSchedule:
    schedule = schedules.get(tx, name)
    _require_submitter(caller, f"Schedule {name}", schedule.submitter, from_owner=schedule.token_id is None)
    return schedule


def _require_submitter(caller: Caller, what: str, submitter: str, *, from_owner: bool) -> None:
    """A token may have the same name as the lab's owner."""
    if caller.role != "admin" and (submitter != caller.name or from_owner):
        raise AccessError(f"{what} is {submitter}'s. Only they or an admin may change it.")


def require_own(tx: Transaction, caller: Caller, chosen: Condition, verb: str) -> None:
    if caller.role != "admin" and (other := ownership.first_foreign(tx, caller.token_id, chosen)):
        raise AccessError(
            f"Only an admin, or the token that submitted all the results, may {verb}. The result {other.uid} "
            f"({other.name}, in the project {other.project}) is not this token's. Nothing was changed."
        )


def own_series(tx: Transaction, caller: Caller, uid: str) -> None:
    require_own(tx, caller, ownership.in_series(uid), "change their series")


def own_results(tx: Transaction, caller: Caller, selection: Selection, change: str) -> Condition:
    """Those that it names, if the caller may make this change: exclude, include or delete."""
    chosen = exclusions.named(tx, selection)
    if caller.role == "admin":
        return chosen
    if change == "delete":
        _require_own_origins(tx, caller, selection)
    require_own(tx, caller, chosen, f"{change} them")
    # Deleted and imported again, it would come back included.
    if change != "exclude" and (uid := exclusions.first_by_admin(tx, chosen)):
        raise AccessError(
            f"An admin excluded the result {uid}, so only an admin may {change} it. Nothing was changed."
        )
    return chosen


def _require_own_origins(tx: Transaction, caller: Caller, selection: Selection) -> None:
    """Even one that has no results is somebody's."""
    token, named = caller.token_id, deletions.stored_sweeps(tx, selection.sweeps)
    others = [f"sweep {each.uid}" for each in named if not ownership.owns_sweep(tx, token, each.id)]
    others += [f"import {uid}" for uid in selection.imports if imports.get(tx, uid).token_id != token]
    if others:
        raise AccessError(f"Only an admin, or the token that submitted the {others[0]}, may delete it.")


def allows(coordinator: Coordinator, caller: Caller, rule: Callable[..., object], *subject: object) -> bool:
    """Whether one of the rules above would let the caller through."""
    if caller.role == "admin":
        return True
    try:
        with coordinator.database.read() as tx:
            rule(tx, caller, *subject)
    except (AccessError, NotFoundError):
        return False
    return True
