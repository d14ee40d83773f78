"""Ending a night that waits only for devices that are away, so that it doesn't cost the others the next."""

from datetime import datetime

from benchfleet.coordinator.queue.departures import MOST_REASONS, why_away
from benchfleet.store import devices, lanes, notices, schedules, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.schedules import StoredSchedule
from benchfleet.store.tables.queue import STOPPING
from benchfleet_contract.errors import UnavailableError


def give_up_stranded(
    tx: Transaction, schedule: StoredSchedule, now: datetime, workers_heard_by: datetime | None
) -> list[int]:
    """Returns the sweeps that are ending, for `changes.finish`.

    It gives up none while any of the schedule's jobs is running or has a device to run on.
    """
    unfinished = [sweeps.get(tx, uid) for uid in schedules.unfinished_sweeps(tx, schedule.id)]
    ending = [sweep.id for sweep in unfinished if sweep.change in STOPPING]
    fleet, stranded = devices.everything(tx, now), []
    for sweep in (each for each in unfinished if each.id not in ending):
        reasons = why_away(lanes.of_jobs(tx, lanes.jobs_of_sweep(sweep.id), "queued"), sweep.submitter, fleet)
        counts = sweeps.summary(tx, sweep).counts
        if sweep.change or counts["running"] or not all(reasons.values()):
            return ending
        stranded.append((sweep, counts["queued"], sorted(set(reasons.values()))))
    if stranded and workers_heard_by and now < workers_heard_by:
        # The night is then still due, and is neither skipped nor fired on a guess.
        raise UnavailableError("the coordinator has just started, and its workers may yet come back")
    for sweep, queued, distinct in stranded:
        sweeps.note_change(tx, sweep.id, "overtaken", 0, now)
        lines = [f"Sweep {sweep.uid} was still waiting for devices when the next run was due."]
        lines += [f"- {why}" for why in distinct[:MOST_REASONS]]
        lines.append(f"`benchfleet jobs --sweep {sweep.uid}` lists the jobs.")
        notices.add(
            tx,
            key=f"stranded {sweep.uid} {now.isoformat()}",
            title=f"Schedule {schedule.name} gave up on {queued} job{'s' * (queued != 1)}",
            body="\n".join(lines),
            page=f"/sweeps/{sweep.uid}",
            now=now,
        )
    return [sweep.id for sweep in unfinished]
