"""What becomes of the queued jobs of a device that is retired, replaced, long away or unfit."""

from collections.abc import Collection, Sequence
from datetime import datetime

from benchfleet.coordinator.placement.targets import (
    Target,
    absence,
    departure,
    disconnection,
    retirement,
    successor,
)
from benchfleet.coordinator.queue.queueing import open_lanes
from benchfleet.store import devices, jobs, lanes, waiting_jobs
from benchfleet.store.attempts import Attempt
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.tables.queue import LaneRow
from benchfleet.store.transitions import transition
from benchfleet_contract.sweeps import JobState


def end_stranded_jobs(tx: Transaction, now: datetime, *, only_retired: bool = False) -> None:
    """It runs in every upkeep, since a fault or a retry can queue a job for a device that has left."""
    waiting = waiting_jobs.lanes_of_missing_devices(tx, now)
    waiting = [lane for lane in waiting if lane.retired or not only_retired]
    if not any(lane.retired or lane.target.get("patience_s") for lane in waiting):
        return
    fleet = devices.everything(tx, now)
    by_id = {device.id: device for device in fleet}
    gone: dict[int, tuple[int, str]] = {}
    for lane in waiting:
        target = Target(**lane.target)
        device = by_id[lane.target["device_id"]]
        if device.retired_at:
            _clear_lane(tx, lane, device, fleet, now)
        elif target.patience_s and (reason := departure(device, fleet, target.patience_s, now)):
            gone[lane.id] = device.id, reason
    for sweep_id in waiting_jobs.sweeps_in(tx, gone):
        if waiting_jobs.has_other_work(tx, sweep_id, gone):
            continue
        ran = waiting_jobs.devices_that_ran(tx, sweep_id)
        # With all of its devices away, it is the lab that is down, and the sweep outlasts that.
        if any(not disconnection(device) for device in fleet if device.id in ran):
            for lane_id, (device_id, reason) in gone.items():
                # A device that left halfway leaves a sweep incomplete, which must not pass for a success.
                state: JobState = "cancelled" if device_id in ran else "skipped"
                transition(tx, ["queued"], state, jobs.in_lane(lane_id, sweep_id), now, reason)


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
            transition(tx, ["queued"], "failed", jobs.in_lane(lane.id), now, reason)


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


def forgive_devices(tx: Transaction, job_ids: Collection[int], fleet: Sequence[StoredDevice]) -> None:
    """Before a retry: what a job was sent away from may have been mended."""
    which = jobs.with_ids(job_ids)
    for lane in lanes.of_jobs(tx, which, "failed", "cancelled"):
        if lane.target.get("avoid"):
            target = Target(**lane.target).model_copy(update={"avoid": ()})
            there = open_lanes(tx, lane.share, [target], fleet)[target]
            jobs.move_unsuccessful(tx, which & jobs.in_lane(lane.id), there)


def _clear_lane(
    tx: Transaction, lane: LaneRow, old: StoredDevice, fleet: Sequence[StoredDevice], now: datetime
) -> None:
    new, reason = successor(old, fleet), str(retirement(old))
    # A health check or a confirmation is about the one device, so another can't stand in for it.
    if new and not new.retired_at and waiting_jobs.holds_users_jobs(tx, lane.id):
        target = Target(**lane.target).model_copy(update={"device_id": new.id})
        if obstacle := new.offers and target.obstacle(new):
            reason = f"its device was replaced, and {obstacle}"
        else:
            doubled = waiting_jobs.doubled_on(tx, lane.id, new.id)
            why = f"its device was replaced by {new.name}, which has this case already"
            transition(tx, ["queued"], "skipped", jobs.with_ids(doubled), now, why)
            there = {"lane_id": open_lanes(tx, lane.share, [target], fleet)[target], "device_id": new.id}
            why = "moved to the replacement of its device"
            transition(tx, ["queued"], "queued", jobs.in_lane(lane.id), now, why, **there)
    transition(tx, ["queued"], "cancelled", jobs.in_lane(lane.id), now, reason)
