"""Cancelling, retrying, discarding and giving up a sweep, a slice of its jobs at a time.

The sweep's row says how far the change has come, so anyone can carry on with one that was cut off.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache

from benchfleet.coordinator import revoked_code
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.permissions import own_sweep
from benchfleet.coordinator.placement.targets import Target
from benchfleet.coordinator.queue import departures
from benchfleet.coordinator.queue.queueing import current_fleet, reopen
from benchfleet.coordinator.quotas import require_room_in_queue
from benchfleet.store import deletions, devices, jobs, lanes, retention, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.tables.queue import STOPPING, Change, SweepRow
from benchfleet_contract.errors import ConflictError
from benchfleet_contract.sweeps import Sweep

_LONGEST_SILENCE = timedelta(seconds=20)
_MOST_SWEEPS = 20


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
    taken = jobs.PER_SLICE
    while taken == jobs.PER_SLICE:
        with coordinator.database.write_slice() as tx:
            sweep = sweeps.find(tx, sweep_id)
            taken = _advance(coordinator, tx, sweep, coordinator.now()) if sweep else 0


def resume(coordinator: Coordinator, tx: Transaction, now: datetime) -> None:
    """Take about a slice of the changes that have waited longest, in case nobody else carries them on."""
    taken, fleet = 0, cache(devices.everything)
    for sweep in sweeps.changing(tx):
        if is_abandoned(sweep, now):
            discard(tx, sweep, now)
        elif sweep.change != "preparing":
            size = _advance(coordinator, tx, sweep, now, fleet)
            taken += max(size, jobs.PER_SLICE // _MOST_SWEEPS)
            if taken >= jobs.PER_SLICE:
                break


def _make(coordinator: Coordinator, caller: Caller, sweep_uid: str, change: Change) -> Sweep:
    with coordinator.database.write() as tx:
        sweep = _changeable(tx, caller, sweep_uid)
        if change == "retrying" and sweep.change in STOPPING:
            raise ConflictError(f"Sweep {sweep_uid} is being cancelled. Try again soon.")
        now = coordinator.now()
        if sweep.change != change:  # A repeated request carries on where the first is.
            sweeps.note_change(tx, sweep.id, change, 0, now)
        taken = _advance(coordinator, tx, sweeps.get(tx, sweep_uid), now)
    if taken == jobs.PER_SLICE:
        finish(coordinator, sweep.id)
    with coordinator.database.read() as tx:
        summary = sweeps.summary(tx, sweeps.get(tx, sweep_uid))
    coordinator.work_changed.set()
    return summary


def _advance(
    coordinator: Coordinator,
    tx: Transaction,
    sweep: SweepRow,
    now: datetime,
    read_fleet: Callable[[Transaction, datetime], Sequence[StoredDevice]] = devices.everything,
) -> int:
    """Returns the size of the slice, and more follow a full one."""
    change, after = sweep.change, sweep.changed_to or 0
    if change in (None, "preparing"):
        return 0
    if change in ("stranded", "overtaken"):
        size = departures.end_slice(tx, sweep, read_fleet(tx, now), now)
    else:
        size = _change_in_order(coordinator, tx, sweep, after, now)
    sweeps.note_change(tx, sweep.id, change if size == jobs.PER_SLICE else None, after + size, now)
    return size


def _change_in_order(
    coordinator: Coordinator, tx: Transaction, sweep: SweepRow, after: int, now: datetime
) -> int:
    """The slice that follows job number `after`. Returns its size."""
    size = max(0, min(jobs.PER_SLICE, jobs.last_number(tx, sweep.id) - after))
    which = jobs.numbered(tx, sweep.id, after, after + size)
    if sweep.change == "cancelling":
        jobs.cancel(tx, which, now)
    elif sweep.change == "revoking":
        code = lanes.jobs_of_sweep(sweep.id, only_code=True)
        jobs.cancel(tx, which & code, now, revoked_code.bar(tx, sweep))
    elif sweep.change == "discarding":
        deletions.remove_jobs(tx, jobs.ids(tx, which))
        if size < jobs.PER_SLICE:
            deletions.remove_sweep(tx, sweep)
    elif revoked_code.bar_to_retry(tx, sweep):
        size = 0
    else:
        fleet = current_fleet(coordinator, tx).devices
        departures.forgive_devices(tx, which, fleet)
        jobs.requeue(tx, ["failed", "cancelled"], which, now, "retried")
        targets = {lane.id: Target(**lane.target) for lane in lanes.of_jobs(tx, which, "queued")}
        reopen(tx, targets, fleet)
    return size


def _changeable(tx: Transaction, caller: Caller, sweep_uid: str) -> SweepRow:
    sweep = own_sweep(tx, caller, sweep_uid)
    if sweep.change in ("preparing", "discarding"):
        raise ConflictError(f"Sweep {sweep_uid} is still preparing, and nothing of it runs. Try again soon.")
    return sweep
