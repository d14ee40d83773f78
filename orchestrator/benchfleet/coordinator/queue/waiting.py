"""What a queued job waits for, in words, and its end if it waits too long."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from benchfleet.coordinator import services
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.targets import Target, absence, disconnection, reservation, retirement
from benchfleet.coordinator.queue.claims import Claims
from benchfleet.store import devices, jobs, lanes
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.jobs import ListedJob
from benchfleet.store.transitions import transition
from benchfleet_contract.sweeps import DEFAULT_QUEUE_TIMEOUT_S

log = logging.getLogger(__name__)

_MOST_DEVICES_NAMED = 3
# The rest expire in the next rounds, so that a large sweep doesn't hold up the lab.
_MOST_AT_ONCE = 1000


def reasons(coordinator: Coordinator, tx: Transaction, listed: Sequence[ListedJob]) -> dict[int, str]:
    """By the job's row id, for those of the jobs that are queued."""
    queued = [job for job in listed if job.state == "queued"]
    if not queued:
        return {}
    fleet = devices.everything(tx, coordinator.now())
    found = lanes.with_ids(tx, {job.lane_id for job in queued if job.lane_id})
    by_lane: dict[int | None, str | None] = {lane.id: _for_lane(coordinator, lane, fleet) for lane in found}
    return {
        job.id: by_lane[job.lane_id]
        or f"something to run it: `benchfleet wait {job.sweep}` or `benchfleet serve`"
        for job in queued
    }


def expire_overdue(coordinator: Coordinator, tx: Transaction, now: datetime) -> None:
    """End the jobs that no device has taken in time."""
    overdue = jobs.overdue(tx, now, _MOST_AT_ONCE)
    waits_for = reasons(coordinator, tx, overdue)
    by_reason = defaultdict(list)
    for job in overdue:
        limit = timedelta(seconds=job.queue_timeout_s or DEFAULT_QUEUE_TIMEOUT_S)
        spelt = (
            f"{limit.days} days"
            if limit.days > 1 and not limit.seconds
            else f"{limit.total_seconds():,.10g} s"
        )
        by_reason[f"expired after {spelt} of waiting for {waits_for[job.id]}"].append(job.id)
    for reason, row_ids in by_reason.items():
        log.info("%d job(s) %s", len(row_ids), reason)
        transition(tx, ["queued"], "failed", jobs.with_ids(row_ids), now, reason)


def _for_lane(coordinator: Coordinator, lane: lanes.Lane, fleet: Sequence[StoredDevice]) -> str | None:
    """None when no process is there to run the lane."""
    if fault := services.storage_fault(coordinator):
        return f"the database: {fault}"
    if lane.is_held:
        return f"the lab's owner to enable the token of {lane.share}, which is off since a restore"
    if coordinator.embedded and not (lane.attended_until and lane.attended_until > coordinator.now()):
        return None
    if fault := coordinator.faults.of("broker"):
        return f"the broker: {fault}"
    target = Target(**lane.target)
    takers = target.takers(fleet) or target.candidates(fleet)
    if not takers:
        return f"a device that matches {' or '.join(target.selectors)}"
    named = "; ".join(
        _barrier(coordinator, lane.share, target, device) or _occupation(device, fleet)
        for device in takers[:_MOST_DEVICES_NAMED]
    )
    others = len(takers) - _MOST_DEVICES_NAMED
    return f"a device: {named}" + (f"; and {others} more" if others > 0 else "")


def _barrier(coordinator: Coordinator, share: str, target: Target, device: StoredDevice) -> str | None:
    if share == lanes.HEALTH_SHARE:
        return disconnection(device)
    if reason := retirement(device) or absence(device) or target.obstacle(device):
        return reason
    # An embedded run's share ends with a tab and its submitter's name.
    if anothers := reservation(device, share.rpartition("\t")[2]):
        way_out = f" (`benchfleet devices release {device.name}` frees it)"
        return anothers + (way_out if coordinator.embedded else "")
    if device.held and not device.drained and not coordinator.embedded:
        return f"{device.name} must first pass a health check"
    return None


def _occupation(device: StoredDevice, fleet: Sequence[StoredDevice]) -> str:
    if device.drained:
        return f"{device.name} is drained"
    if device.job:
        return f"{device.name} is busy with job {device.job}"
    own = Claims([device.claims])
    if rival := next((other for other in fleet if other.job and own.block(other.claims)), None):
        return f"{device.name} shares its host with {rival.name}, which is busy with job {rival.job}"
    return f"{device.name} has earlier jobs to start"
