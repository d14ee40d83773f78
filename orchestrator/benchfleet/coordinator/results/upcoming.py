"""The queued jobs that are to start next."""

from datetime import UTC, datetime

from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.queue import waiting
from benchfleet.coordinator.results.reports import job_of
from benchfleet.store import jobs, lanes, scheduling
from benchfleet.store.result_search import walking_indexes
from benchfleet.store.scheduling import Queued
from benchfleet_contract.sweeps import Job

_NEVER = datetime.min.replace(tzinfo=UTC)


def next_jobs(coordinator: Coordinator, most: int) -> list[Job]:
    """By priority, then submitters in turn, then age. Which device comes free first may change the order."""
    with coordinator.database.read() as tx:
        running = scheduling.running_by_share(tx)
        with walking_indexes(tx):
            heads = sorted(scheduling.heads(tx, [lane.id for lane in lanes.open_lanes(tx)]), key=_urgency)
        turns = []
        for share, own in grouped(heads, lambda head: head.share).items():
            if share == lanes.HEALTH_SHARE:
                continue
            firsts = (job for head in own[:most] for job in scheduling.next_jobs(tx, head.lane_id, 0, most))
            for turn, job in enumerate(sorted(firsts, key=_urgency)[:most], running.get(share, 0)):
                turns.append((-job.priority, turn, own[0].last_started_at or _NEVER, job.id))
        listed = jobs.in_order(tx, [turn[-1] for turn in sorted(turns)[:most]])
        reasons = waiting.reasons(coordinator, tx, listed)
    return [job_of(row, reasons.get(row.id)) for row in listed]


def _urgency(job: Queued) -> tuple[int, int]:
    return -job.priority, job.id
