"""Mending what a wrong clock has dated."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Column, ColumnElement, bindparam, delete, func, select, true, update

from benchfleet.store import stale_series
from benchfleet.store.clock import Doubt
from benchfleet.store.columns import UtcTime
from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch
from benchfleet.store.tables import (
    attempts,
    devices,
    firings,
    job_events,
    jobs,
    lab_state,
    metadata,
    notices,
    result_labels,
    results,
    schedules,
    shares,
    tokens,
    workers,
)
from benchfleet.store.tables.fleet import sessions
from benchfleet.store.transitions import LIVE
from benchfleet_contract.sweeps import DEFAULT_QUEUE_TIMEOUT_S

# The rest have the date of an imported file.
_DATED_HERE = results.c.import_id.is_(None) | results.c.measured_at.is_(None)
# These lie ahead by design. Every other time records when something happened.
_DEADLINES = {
    *devices.c["reserved_until", "check_due_at"],
    *(jobs.c.expires_at, sessions.c.expires_at, schedules.c.next_due_at, firings.c.due_at),
    *lab_state.c,
}


def results_ahead(tx: Transaction, moment: datetime) -> tuple[datetime, datetime] | None:
    """The first and last of the later times that the lab has given to results."""
    ends = select(func.min(results.c.ordered_at), func.max(results.c.ordered_at))
    first, last = tx.execute(ends.where(results.c.ordered_at > moment, _DATED_HERE)).one()
    return (first, last) if first else None


def events_ahead(tx: Transaction, moment: datetime) -> tuple[datetime, datetime] | None:
    """As `results_ahead`, of jobs' logs. It reads them all."""
    ends = select(func.min(job_events.c.at), func.max(job_events.c.at)).where(job_events.c.at > moment)
    first, last = tx.execute(ends).one()
    return (first, last) if first else None


def resumed_at(tx: Transaction, moment: datetime) -> datetime | None:
    """The time of the event that followed the last one that is dated after `moment`."""
    last_wrong = select(func.max(job_events.c.id)).where(job_events.c.at > moment).scalar_subquery()
    found: datetime | None = tx.scalar(
        select(job_events.c.at).where(job_events.c.id > last_wrong).order_by(job_events.c.id).limit(1)
    )
    return found


def has_past(tx: Transaction, moment: datetime) -> bool:
    """Whether the lab's first job, device or token is older."""
    firsts = (
        select(at).order_by(at.table.c.id).limit(1)
        for at in (jobs.c.created_at, devices.c.added_at, tokens.c.created_at)
    )
    return any((first := tx.scalar(each)) and first <= moment for each in firsts)


def is_ahead(tx: Transaction, moment: datetime) -> bool:
    """Whether the last event, or any result, is dated later."""
    last = tx.scalar(select(job_events.c.at).order_by(job_events.c.id.desc()).limit(1))
    return bool((last and last > moment) or results_ahead(tx, moment))


def move_back(tx: Transaction, after: datetime, shift: timedelta) -> int:
    """Move every record that is dated after then, and return the number of results among them."""
    moved = select(results.c.id).where(results.c.ordered_at > after, _DATED_HERE)
    series_ids = set(tx.scalars(moved.with_only_columns(results.c.series_id)))
    count = len(tx.scalars(moved).all())
    # First, while the results can still be told by their dates.
    _move(tx, result_labels.c.ordered_at, after, shift, result_labels.c.result_id.in_(moved))
    for table in metadata.sorted_tables:
        for column in table.c:
            if isinstance(column.type, UtcTime) and column not in _DEADLINES and table is not result_labels:
                _move(tx, column, after, shift, _DATED_HERE if table is results else true())
    ahead = firings.c.due_at > after
    tx.execute(delete(firings).where(ahead, firings.c.sweep_id.is_(None)))
    tx.execute(update(firings).where(ahead).values(due_at=None))
    first = select(*stale_series.PLACED).where(results.c.ordered_at >= after - shift)
    stale_series.mark_changed(tx, fetch(tx, first.where(results.c.series_id.in_(series_ids))).all())
    return count


def follow_jump(tx: Transaction, doubt: Doubt) -> None:
    """Date the results of that time by the clock after all. Their order stays."""
    first, last, step = doubt
    these = results.c.ordered_at.between(first, last) & _DATED_HERE
    placed = fetch(tx, select(*stale_series.PLACED).where(these)).all()
    _move(tx, results.c.measured_at, first, -step, these)
    if step > timedelta():
        labelled = result_labels.c.result_id.in_(select(results.c.id).where(these))
        _move(tx, result_labels.c.ordered_at, first, -step, labelled)
        _move(tx, results.c.ordered_at, first, -step, these)
    stale_series.mark_changed(tx, placed)


def _move(
    tx: Transaction, column: Column[datetime], after: datetime, shift: timedelta, chosen: ColumnElement[bool]
) -> None:
    keys = list(column.table.primary_key)
    rows = [
        {"moved_to": row[0] - shift}
        | {f"its_{key.name}": value for key, value in zip(keys, row[1:], strict=True)}
        for row in tx.execute(select(column, *keys).where(column > after, chosen))
    ]
    if rows:
        one = update(column.table).where(*(key == bindparam(f"its_{key.name}") for key in keys))
        tx.execute(one.values({column: bindparam("moved_to")}), rows)


def order_last(tx: Transaction, result_uids: Collection[str], latest: datetime) -> None:
    """They keep their dates, but come after the results that were stored before the clock was set back."""
    these = select(results.c.id).where(results.c.uid.in_(result_uids), results.c.ordered_at < latest)
    tx.execute(update(result_labels).where(result_labels.c.result_id.in_(these)).values(ordered_at=latest))
    tx.execute(update(results).where(results.c.id.in_(these)).values(ordered_at=latest))


def limit_leases(tx: Transaction, now: datetime, longest: datetime) -> None:
    for column, live in (
        (attempts.c.lease_until, LIVE),
        (workers.c.alive_until, true()),
        (shares.c.attended_until, true()),
    ):
        tx.execute(update(column.table).where(live, column > longest).values({column: longest}))
    for column in (workers.c.seen_at, devices.c.absent_since, shares.c.last_started_at):
        tx.execute(update(column.table).where(column > longest).values({column: now}))


def limit_waits(tx: Transaction, now: datetime, last_sign_in_ends: datetime) -> None:
    tx.execute(update(notices).where(notices.c.due_at > now).values(due_at=now))
    too_long = sessions.c.expires_at > last_sign_in_ends
    tx.execute(update(sessions).where(too_long).values(expires_at=last_sign_in_ends))
    # Those times are still to come, and must not count as settled.
    tx.execute(delete(firings).where(firings.c.due_at > now, firings.c.outcome == "missed"))
    postpone_expiry(tx, now, timedelta())


def postpone_expiry(tx: Transaction, now: datetime, by: timedelta) -> None:
    """No job is left with more than its whole timeout."""
    waits = select(jobs.c.expires_at, jobs.c.queue_timeout_s).where(jobs.c.expires_at.is_not(None)).distinct()
    # Latest first, so that no job is moved twice.
    for expires_at, timeout_s in tx.execute(waits.order_by(jobs.c.expires_at.desc())).all():
        new = min(expires_at + by, now + timedelta(seconds=timeout_s or DEFAULT_QUEUE_TIMEOUT_S))
        if new != expires_at:
            these = update(jobs).where(jobs.c.expires_at == expires_at, jobs.c.queue_timeout_s == timeout_s)
            tx.execute(these.values(expires_at=new))
