"""What becomes of the queued jobs of a device that is retired, replaced, long away or unfit."""

from collections.abc import Collection, Sequence
from datetime import datetime

from benchfleet.coordinator.placement.targets import (
    Target,
    absence,
    departure,
    disconnection,
    reservation,
    retirement,
    successor,
)
from benchfleet.coordinator.queue.queueing import open_lanes
from benchfleet.store import devices, jobs, lanes, sweeps, waiting_jobs
from benchfleet.store.attempts import Attempt
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.tables.queue import LaneRow, SweepRow
from benchfleet.store.transitions import transition

MOST_REASONS = 8
# For the last slices, if it comes back meanwhile.
_WAS_AWAY = "its device was away"


def end_stranded_jobs(tx: Transaction, now: datetime) -> None:
    """It runs in every upkeep, since a fault or a retry can queue a job for a device that has left.

    A sweep that waits for nothing else is only marked, and `changes` ends its jobs.
    """
    waiting = waiting_jobs.lanes_of_missing_devices(tx, now)
    if any(lane.retired for lane in waiting):
        clear_retired(tx, now)
    if not (waiting := [lane for lane in waiting if lane.target.get("patience_s") and not lane.retired]):
        return
    fleet = devices.everything(tx, now)
    gone = [lane for lane, reason in _departures(waiting, fleet, now).items() if reason]
    for sweep_id in waiting_jobs.sweeps_in(tx, gone):
        if waiting_jobs.has_other_work(tx, sweep_id, gone):
            continue
        ran = waiting_jobs.devices_that_ran(tx, sweep_id)
        # With all of its devices away, it is the lab that is down, and the sweep outlasts that.
        if any(not disconnection(device) for device in fleet if device.id in ran):
            sweeps.note_change(tx, sweep_id, "stranded", 0, now)


def end_slice(tx: Transaction, sweep: SweepRow, fleet: Sequence[StoredDevice], now: datetime) -> int:
    """Of the queued jobs of a sweep that is stranded or overtaken. Returns how many."""
    ids = jobs.some_queued(tx, lanes.jobs_of_sweep(sweep.id), jobs.PER_SLICE)
    waiting = lanes.of_jobs(tx, jobs.with_ids(ids), "queued")
    if sweep.change == "overtaken":
        away = why_away(waiting, sweep.submitter, fleet).items()
        reasons = {lane: f"still waiting when the next run was due: {why or _WAS_AWAY}" for lane, why in away}
    else:
        reasons = {lane: why or _WAS_AWAY for lane, why in _departures(waiting, fleet, now).items()}
        # A device that left halfway leaves a sweep incomplete, which must not pass for a success.
        ran = waiting_jobs.devices_that_ran(tx, sweep.id)
        unused = {lane.id: reasons.pop(lane.id) for lane in waiting if lane.target["device_id"] not in ran}
        jobs.end_queued(tx, ids, "skipped", unused, now)
    jobs.end_queued(tx, ids, "cancelled", reasons, now)
    return len(ids)


def clear_retired(tx: Transaction, now: datetime) -> bool:
    """Move or end a slice of the jobs that wait for retired devices. Returns whether more may be left."""
    waiting = [lane for lane in waiting_jobs.lanes_of_missing_devices(tx, now) if lane.retired]
    fleet, room = devices.everything(tx, now) if waiting else [], jobs.PER_SLICE
    for lane in waiting:
        ids = jobs.some_queued(tx, jobs.in_lane(lane.id), room)
        _clear(tx, lane, ids, fleet, now)
        if (room := room - len(ids)) == 0:
            return True
    return False


def why_away(waiting: Sequence[LaneRow], submitter: str, fleet: Sequence[StoredDevice]) -> dict[int, str]:
    """For each lane. Empty if a device is there to take its jobs."""

    def reason(target: Target) -> str:
        takers = target.takers(fleet) if target.device_id is None else [by_id[target.device_id]]
        reasons = [
            absence(device)
            or reservation(device, submitter)
            or (f"{device.name} is drained" if device.drained else "")
            for device in takers
        ]
        if not all(reasons):
            return ""
        return "; ".join(reasons[:MOST_REASONS]) or "no device can run it any more"

    by_id = {device.id: device for device in fleet}
    return {lane.id: reason(Target(**lane.target)) for lane in waiting}


def _departures(
    waiting: Sequence[LaneRow], fleet: Sequence[StoredDevice], now: datetime
) -> dict[int, str | None]:
    """For each lane, why its one device is not expected back."""
    by_id = {device.id: device for device in fleet}
    return {
        lane.id: departure(by_id[lane.target["device_id"]], fleet, patience_s, now)
        if (patience_s := lane.target.get("patience_s"))
        else None
        for lane in waiting
    }


def end_jobs_of_resting_devices(tx: Transaction, shares: Collection[str], now: datetime) -> None:
    """For an embedded run, which has nobody to mend a disk while it waits."""
    if not shares or not devices.any_rests(tx):
        return
    fleet = [device for device in devices.everything(tx, now) if device.worker_alive]
    for lane in lanes.open_lanes(tx):
        takers = Target(**lane.target).takers(fleet) if lane.share in shares else []
        resting = [device for device in takers if device.reported_state == "resting"]
        if resting and all(map(disconnection, takers)):
            reason = f"{disconnection(resting[0])}. Once that is mended, `benchfleet retry` runs this job"
            some = jobs.some_queued(tx, jobs.in_lane(lane.id), jobs.PER_SLICE)
            transition(tx, ["queued"], "failed", jobs.with_ids(some), now, reason)


def send_elsewhere(tx: Transaction, attempt: Attempt, now: datetime, *, whole_worker: bool = False) -> bool:
    """Keep the job off its attempt's device from now on, if another is there to take it."""
    (lane,) = lanes.with_ids(tx, [attempt.lane_id or 0])
    target = Target(**lane.target)
    if target.device_id is not None:
        return False
    fleet = devices.everything(tx, now)
    unfit = {each.id for each in fleet if whole_worker and each.worker == attempt.worker}
    target = target.model_copy(update={"avoid": tuple(sorted({*target.avoid, *unfit, attempt.device_id}))})
    if all(absence(device) or device.drained for device in target.takers(fleet)):
        return False
    jobs.move(tx, attempt.job_id, open_lanes(tx, lane.share, [target], fleet)[target])
    return True


def forgive_devices(tx: Transaction, which: jobs.Chosen, fleet: Sequence[StoredDevice]) -> None:
    """Before a retry: what a job was sent away from may have been mended."""
    for lane in lanes.of_jobs(tx, which, "failed", "cancelled"):
        if lane.target.get("avoid"):
            target = Target(**lane.target).model_copy(update={"avoid": ()})
            there = open_lanes(tx, lane.share, [target], fleet)[target]
            jobs.move_unsuccessful(tx, which & jobs.in_lane(lane.id), there)


def _clear(
    tx: Transaction, lane: LaneRow, ids: Sequence[int], fleet: Sequence[StoredDevice], now: datetime
) -> None:
    (old,) = Target(**lane.target).candidates(fleet)
    new, reason = successor(old, fleet), str(retirement(old))
    # A health check or a confirmation is about the one device, so another can't stand in for it.
    if new and not new.retired_at and waiting_jobs.holds_users_jobs(tx, lane.id):
        target = Target(**lane.target).model_copy(update={"device_id": new.id})
        if not (obstacle := new.offers and target.obstacle(new)):
            doubled = waiting_jobs.doubled_on(tx, ids, new.id)
            why = f"its device was replaced by {new.name}, which has this case already"
            transition(tx, ["queued"], "skipped", jobs.with_ids(doubled), now, why)
            there = {"lane_id": open_lanes(tx, lane.share, [target], fleet)[target], "device_id": new.id}
            why = "moved to the replacement of its device"
            transition(tx, ["queued"], "queued", jobs.with_ids(ids), now, why, **there)
            return
        reason = f"its device was replaced, and {obstacle}"
    transition(tx, ["queued"], "cancelled", jobs.with_ids(ids), now, reason)
