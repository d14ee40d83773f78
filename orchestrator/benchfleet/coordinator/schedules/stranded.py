"""Ending a night that waits only for devices that are away, so that it doesn't cost the others the next."""

from collections.abc import Sequence
from datetime import datetime

from benchfleet.coordinator.placement.targets import Target, absence, reservation
from benchfleet.store import devices, jobs, lanes, notices, schedules, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.schedules import StoredSchedule
from benchfleet.store.transitions import transition
from benchfleet_contract.errors import UnavailableError

_MOST_REASONS = 8


def end_stranded(
    tx: Transaction, schedule: StoredSchedule, now: datetime, workers_heard_by: datetime | None
) -> None:
    """It ends nothing while any of the schedule's jobs is running or has a device to run on."""
    fleet, stranded = devices.everything(tx, now), []
    for uid in schedules.unfinished_sweeps(tx, schedule.id):
        sweep = sweeps.get(tx, uid)
        waiting = lanes.of_jobs(tx, lanes.jobs_of_sweep(sweep.id), "queued")
        reasons = {lane.id: _why_away(Target(**lane.target), sweep.submitter, fleet) for lane in waiting}
        if sweeps.summary(tx, sweep).counts.get("running") or not all(reasons.values()):
            return
        stranded.append((sweep, reasons))
    if stranded and workers_heard_by and now < workers_heard_by:
        # The night is then still due, and is neither skipped nor fired on a guess.
        raise UnavailableError("the coordinator has just started, and its workers may yet come back")
    for sweep, reasons in stranded:
        ended = 0
        for lane_id, why in reasons.items():
            reason = f"still waiting when the next run was due: {why}"
            ended += transition(tx, ["queued"], "cancelled", jobs.in_lane(lane_id, sweep.id), now, reason)
        distinct = sorted(set(reasons.values()))
        lines = [f"Sweep {sweep.uid} was still waiting for devices when the next run was due."]
        lines += [f"- {why}" for why in distinct[:_MOST_REASONS]]
        lines.append(f"`benchfleet jobs --sweep {sweep.uid}` lists the jobs.")
        notices.add(
            tx,
            key=f"stranded {sweep.uid} {now.isoformat()}",
            title=f"Schedule {schedule.name} gave up on {ended} job{'s' * (ended != 1)}",
            body="\n".join(lines),
            page=f"/sweeps/{sweep.uid}",
            now=now,
        )


def _why_away(target: Target, submitter: str, fleet: Sequence[StoredDevice]) -> str:
    """Empty if a device is there to take the jobs."""
    takers = target.takers(fleet) if target.device_id is None else target.candidates(fleet)
    reasons = [
        absence(device)
        or reservation(device, submitter)
        or (f"{device.name} is drained" if device.drained else "")
        for device in takers
    ]
    if not all(reasons):
        return ""
    return "; ".join(reasons[:_MOST_REASONS]) or "no device can run it any more"
