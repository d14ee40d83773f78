"""What monitoring asks of the queue. No query here grows with the history, except the first of `endings`."""

from collections import Counter
from datetime import datetime

from sqlalchemy import func, select

from benchfleet.store.database import Transaction
from benchfleet.store.lanes import HEALTH_SHARE
from benchfleet.store.tables import alerts, attempts, job_events, jobs, lanes

_RECENT_EVENTS = 5000
_IN_OPEN_LANE = jobs.c.lane_id.in_(select(lanes.c.id).where(lanes.c.open, lanes.c.share != HEALTH_SHARE))
# Not the job's `created_at`: a job that is retried starts to wait anew.
_QUEUED_AT = select(func.max(job_events.c.at)).where(job_events.c.phase == "queued")


def unfinished_jobs(tx: Transaction, state: str) -> int:
    return tx.execute(select(func.count()).where(_IN_OPEN_LANE, jobs.c.state == state)).scalar_one()


def earliest_queued_at(tx: Transaction) -> datetime | None:
    queued_at = _QUEUED_AT.where(job_events.c.job_id == jobs.c.id).scalar_subquery()
    query = select(func.min(queued_at)).select_from(jobs).where(_IN_OPEN_LANE, jobs.c.state == "queued")
    earliest: datetime | None = tx.scalar(query)
    return earliest


def recent_waits_s(tx: Transaction, since: datetime) -> list[float]:
    """How long the attempts that started since then had waited. Only lately active jobs are looked at."""
    events = job_events.alias()
    active = select(events.c.job_id).where(events.c.phase != "queued").order_by(events.c.id.desc())
    queued_at = _QUEUED_AT.where(
        job_events.c.job_id == attempts.c.job_id, job_events.c.at <= attempts.c.started_at
    ).scalar_subquery()
    query = select(attempts.c.started_at, queued_at).where(
        attempts.c.job_id.in_(active.limit(_RECENT_EVENTS)), attempts.c.started_at >= since
    )
    return [(started - queued).total_seconds() for started, queued in tx.execute(query) if queued]


def endings(tx: Transaction, after: int) -> tuple[Counter[tuple[int, str]], int]:
    """Attempts ended since a cursor, by device and their job's new state; and the next cursor."""
    newest = tx.scalar(select(func.max(job_events.c.id))) or 0
    sent_back = (job_events.c.phase == "queued") & job_events.c.detail.startswith("to try again")
    query = (
        select(job_events.c.device_id, job_events.c.phase, func.count())
        .join(jobs)
        .where(jobs.c.purpose != "health")
        .where(job_events.c.id > after, job_events.c.phase.in_(["succeeded", "failed"]) | sent_back)
        .group_by(job_events.c.device_id, job_events.c.phase)
    )
    return Counter({(device, phase): count for device, phase, count in tx.execute(query)}), newest


def open_alerts(tx: Transaction) -> int:
    shown = (alerts.c.state == "open", alerts.c.supported, alerts.c.pool.is_(None))
    return tx.execute(select(func.count()).where(*shown)).scalar_one()
