"""How much devices were used, and how their runs ended. Health checks are no use, so they don't count."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, case, cast, func, literal, select

from benchfleet.store.columns import UtcTime
from benchfleet.store.database import Transaction
from benchfleet.store.series_queries import among
from benchfleet.store.tables import attempts, jobs, results, sweeps
from benchfleet.store.tables.history import IS_SUSPECT

_DAY = timedelta(days=1)
_COUNTED_AS = {"succeeded": "succeeded", "job_fault": "failed", "lab_fault": "faults", "lost": "faults"}
# Every status, so that their index finds the period.
_STATUSES = (*_COUNTED_AS, "returned", "cancelled")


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
        func.sum(case((is_within_a_day, ended - begun), else_=0)),
        # A device runs one job at a time, so only a day's first can have begun on an earlier one.
        func.min(begun),
        func.max(case((~is_within_a_day, ended))),
    ).join_from(attempts, jobs)

    def add_span(device_id: int, first: float, last: float) -> None:
        for number in range(max(int(first), 0), int(last) + 1):
            days = min(last, number + 1) - max(first, number)
            found[device_id, start.date() + number * _DAY]["busy_ms"] += _in_ms(days)

    grouped = tally.where(*recent, *ours).group_by(attempts.c.device_id, day, attempts.c.status)
    for device_id, number, status, count, days, first, overnight in tx.execute(grouped).all():
        counts = found[device_id, start.date() + number * _DAY]
        counts[_COUNTED_AS.get(status, status)] += count
        counts["busy_ms"] += _in_ms(days)
        if overnight is not None:
            add_span(device_id, first, overnight)
    live = select(attempts.c.device_id, begun).join_from(attempts, jobs).where(attempts.c.ended_at.is_(None))
    for device_id, first in tx.execute(live.where(attempts.c.started_at.is_not(None), *ours)).all():
        add_span(device_id, first, (now - start) / _DAY)
    for device_id, number, count in tx.execute(_suspect_jobs(tx, device_ids, start)).all():
        found[device_id, start.date() + number * _DAY]["suspect"] += count
    return found


def _suspect_jobs(tx: Transaction, device_ids: Collection[int], start: datetime) -> Select[int, int, int]:
    """Those that left a suspect result. By the job's device, since a replacement takes the series over."""
    # A run ends before its job does.
    lately = results.c.ordered_at >= start - _DAY
    left = select(results.c.sweep, results.c.job_number).where(IS_SUSPECT, lately, results.c.final).subquery()
    ids = select(jobs.c.id).join_from(left, sweeps, sweeps.c.uid == left.c.sweep)
    ids = ids.join(jobs, (jobs.c.sweep_id == sweeps.c.id) & (jobs.c.number == left.c.job_number))
    day = _whole(tx, _days_after(tx, start, jobs.c.finished_at)).label("day")
    return (
        select(jobs.c.device_id, day, func.count())
        .where(jobs.c.id.in_(ids.correlate(None)), jobs.c.finished_at >= start, jobs.c.purpose != "health")
        .where(among(tx, jobs.c.device_id, device_ids))
        .group_by(jobs.c.device_id, day)
    )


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
