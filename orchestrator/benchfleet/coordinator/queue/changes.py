"""Cancelling, retrying and discarding a sweep, a slice of its jobs at a time.

The sweep's row says how far the change has come, so anyone can carry on with one that was cut off.
"""

from datetime import datetime, timedelta

from benchfleet.coordinator import revoked_code
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.permissions import own_sweep
from benchfleet.coordinator.placement.targets import Target
from benchfleet.coordinator.queue.departures import forgive_devices
from benchfleet.coordinator.queue.queueing import current_fleet, reopen
from benchfleet.coordinator.quotas import require_room_in_queue
from benchfleet.store import deletions, jobs, lanes, retention, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.tables.queue import STOPPING, Change, SweepRow
from benchfleet_contract.errors import ConflictError
from benchfleet_contract.sweeps import Sweep

_LONGEST_SILENCE = timedelta(seconds=20)


def cancel(coordinator: Coordinator, caller: Caller, sweep_uid: str) -> Sweep:
    return _make(coordinator, caller, sweep_uid, "cancelling")


def retry(coordinator: Coordinator, caller: Caller, sweep_uid: str) -> Sweep:
    with coordinator.database.read() as tx:
        sweep = _changeable(tx, caller, sweep_uid)
    if sweep.change in STOPPING:
        finish(coordinator, sweep.id)
    with coordinator.database.read() as tx:
        if reason := revoked_code.bar_to_retry(tx, sweep):
            raise ConflictError(f"Nothing was retried: {reason}. Submit the sweep again.")
        retention.require_files_to_retry(tx, coordinator.blobs, sweep.id)
        if sweep.share == caller.name:  # An admin may retry another's past their quota.
            counts = sweeps.job_counts(tx, [sweep.id])[sweep.id]
            require_room_in_queue(coordinator, tx, caller, counts["failed"] + counts["cancelled"])
        current_fleet(coordinator, tx)  # A large fleet is best read before the writer's lock.
    return _make(coordinator, caller, sweep_uid, "retrying")


def is_abandoned(sweep: SweepRow, now: datetime) -> bool:
    """Whether whoever was storing it has gone."""
    return sweep.change == "preparing" and abs(now - (sweep.changed_at or now)) > _LONGEST_SILENCE


def discard(tx: Transaction, sweep: SweepRow, now: datetime) -> None:
    """One that is preparing. Its request may then be posted again."""
    sweeps.note_change(tx, sweep.id, "discarding", 0, now, request_id=None)


def finish(coordinator: Coordinator, sweep_id: int) -> None:
    goes_on = True
    while goes_on:
        with coordinator.database.write_slice() as tx:
            sweep = sweeps.find(tx, sweep_id)
            goes_on = sweep is not None and _advance(coordinator, tx, sweep, sweep.change)


def resume(coordinator: Coordinator, tx: Transaction, now: datetime) -> None:
    """Take a slice of the change that has waited longest, in case its coordinator has died."""
    for sweep in sweeps.changing(tx):
        if is_abandoned(sweep, now):
            discard(tx, sweep, now)
        elif _advance(coordinator, tx, sweep, sweep.change):
            break


def _make(coordinator: Coordinator, caller: Caller, sweep_uid: str, change: Change) -> Sweep:
    with coordinator.database.write() as tx:
        sweep = _changeable(tx, caller, sweep_uid)
        if change == "retrying" and sweep.change in STOPPING:
            raise ConflictError(f"Sweep {sweep_uid} is being cancelled. Try again soon.")
        goes_on = _advance(coordinator, tx, sweep, change)
    if goes_on:
        finish(coordinator, sweep.id)
    with coordinator.database.read() as tx:
        summary = sweeps.summary(tx, sweeps.get(tx, sweep_uid))
    coordinator.work_changed.set()
    return summary


def _advance(coordinator: Coordinator, tx: Transaction, sweep: SweepRow, change: Change | None) -> bool:
    """Returns whether more slices are left. A repeated request carries on where the first is."""
    if change in (None, "preparing"):
        return False
    now, after = coordinator.now(), sweep.changed_to if sweep.change == change else None
    ids = jobs.slice_of(tx, sweep.id, after or 0, jobs.PER_SLICE)
    which, goes_on = jobs.with_ids(ids.values()), len(ids) == jobs.PER_SLICE
    if change == "cancelling":
        jobs.cancel(tx, which, now)
    elif change == "revoking":
        code = lanes.jobs_of_sweep(sweep.id, only_code=True)
        jobs.cancel(tx, which & code, now, revoked_code.bar(tx, sweep))
    elif change == "discarding":
        deletions.remove_jobs(tx, list(ids.values()))
        if not goes_on:
            deletions.remove_sweep(tx, sweep)
    elif revoked_code.bar_to_retry(tx, sweep):
        goes_on = False
    else:
        fleet = current_fleet(coordinator, tx).devices
        forgive_devices(tx, ids.values(), fleet)
        jobs.requeue(tx, ["failed", "cancelled"], which, now, "retried")
        targets = {lane.id: Target(**lane.target) for lane in lanes.of_jobs(tx, which, "queued")}
        reopen(tx, targets, fleet)
    sweeps.note_change(tx, sweep.id, change if goes_on else None, max(ids, default=0), now)
    return goes_on


def _changeable(tx: Transaction, caller: Caller, sweep_uid: str) -> SweepRow:
    sweep = own_sweep(tx, caller, sweep_uid)
    if sweep.change in ("preparing", "discarding"):
        raise ConflictError(f"Sweep {sweep_uid} is still preparing, and nothing of it runs. Try again soon.")
    return sweep
