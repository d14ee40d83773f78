"""How much devices were used, and how their runs ended. Health checks are no use, so they don't count."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Integer, case, cast, func, literal, select

from benchfleet.store.columns import UtcTime
from benchfleet.store.database import Transaction
from benchfleet.store.series_queries import among
from benchfleet.store.tables import attempts, jobs, results, sweeps
from benchfleet.store.tables.history import IS_SUSPECT

_DAY = timedelta(days=1)
_COUNTED_AS = {"succeeded": "succeeded", "job_fault": "failed", "lab_fault": "faults", "lost": "faults"}
# Every status, so that their index finds the period.
_STATUSES = (*_COUNTED_AS, "returned", "cancelled")
# By the job and not the series, which a replacement device takes over.
_OF_JOB = (results.c.sweep == sweeps.c.uid, results.c.job_number == jobs.c.number, results.c.final)
_SUSPECT = select(results.c.job_number).where(*_OF_JOB, IS_SUSPECT).limit(1).scalar_subquery()


def by_day(
    tx: Transaction, device_ids: Collection[int], start: datetime, now: datetime
) -> dict[tuple[int, date], Counter[str]]:
    """`succeeded`, `failed`, `faults`, `suspect` and `busy_ms`, on each day from the midnight `start`."""
    found: dict[tuple[int, date], Counter[str]] = defaultdict(Counter)
    begun, ended = (_days_after(tx, start, column) for column in attempts.c["started_at", "ended_at"])
    ours = (among(tx, attempts.c.device_id + 0, device_ids), jobs.c.purpose != "health")
    day = _whole(tx, ended).label("day")
    recent = (
        attempts.c.status.in_(_STATUSES),
        attempts.c.ended_at >= start,
        attempts.c.started_at.is_not(None),
    )
    is_within_a_day = begun >= _whole(tx, ended)
    tally = select(
        attempts.c.device_id,
        day,
        attempts.c.status,
        func.count(),
        func.count(case((attempts.c.status != "succeeded", None), else_=_SUSPECT)),
        func.sum(case((is_within_a_day, ended - begun), else_=0)),
        # A device runs one job at a time, so only a day's first can have begun on an earlier one.
        func.min(begun),
        func.max(case((~is_within_a_day, ended))),
    ).select_from(attempts.join(jobs).join(sweeps))

    def add_span(device_id: int, first: float, last: float) -> None:
        for number in range(max(int(first), 0), int(last) + 1):
            days = min(last, number + 1) - max(first, number)
            found[device_id, start.date() + number * _DAY]["busy_ms"] += _in_ms(days)

    grouped = tally.where(*recent, *ours).group_by(attempts.c.device_id, day, attempts.c.status)
    for device_id, number, status, count, suspect, days, first, overnight in tx.execute(grouped).all():
        counts = found[device_id, start.date() + number * _DAY]
        counts[_COUNTED_AS.get(status, status)] += count
        counts["suspect"] += suspect
        counts["busy_ms"] += _in_ms(days)
        if overnight is not None:
            add_span(device_id, first, overnight)
    live = select(attempts.c.device_id, begun).join_from(attempts, jobs).where(attempts.c.ended_at.is_(None))
    for device_id, first in tx.execute(live.where(attempts.c.started_at.is_not(None), *ours)).all():
        add_span(device_id, first, (now - start) / _DAY)
    return found


def _days_after(tx: Transaction, start: datetime, time: ColumnElement[datetime]) -> ColumnElement[Any]:
    since = literal(start, UtcTime())
    if tx.dialect.name == "sqlite":
        return func.julianday(time) - func.julianday(since)
    return func.date_part("epoch", time - since).op("/")(_DAY.total_seconds())


def _whole(tx: Transaction, days: ColumnElement[Any]) -> ColumnElement[int]:
    """SQLite's cast cuts a fraction off, where PostgreSQL's would round it."""
    return cast(days if tx.dialect.name == "sqlite" else func.floor(days), Integer)


def _in_ms(days: float) -> int:
    return max(round(days * _DAY.total_seconds() * 1000), 0)
