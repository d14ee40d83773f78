"""The one way in which a job or an attempt changes its state."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Table, Update, insert, literal, or_, select, update

from benchfleet.store.bulk import update_all
from benchfleet.store.columns import UtcTime
from benchfleet.store.database import Transaction
from benchfleet.store.tables import attempts, job_events, jobs
from benchfleet_contract.errors import ConflictError
from benchfleet_contract.sweeps import JobState

State = JobState | Literal["sent", "started", "ended"]

# A job is born queued, or skipped if it can't run on its device. An attempt is born sent.
MOVES: dict[State, set[State]] = {
    "queued": {"running", "queued", "failed", "cancelled", "skipped"},
    "running": {"succeeded", "failed", "cancelled", "queued"},
    "failed": {"queued"},
    "cancelled": {"queued"},
    "sent": {"started", "ended"},
    "started": {"started", "ended"},
}

LIVE = attempts.c.ended_at.is_(None)
IS: dict[State, ColumnElement[bool]] = {
    "sent": LIVE & attempts.c.started_at.is_(None),
    "started": LIVE & attempts.c.started_at.is_not(None),
    **{state: jobs.c.state == state for state in get_args(JobState)},
}
EVENT_COLUMNS = ["sweep_id", "job_id", "device_id", "at", "phase", "detail"]


def transition(
    tx: Transaction,
    before: Sequence[State],
    after: State,
    which: ColumnElement[bool] | Mapping[Any, Mapping[str, object]],
    now: datetime,
    reason: str | ColumnElement[str] | None = None,
    **columns: object,
) -> int:
    """Move those of the chosen rows that are in a state of `before`, and return how many they were.

    `which` is a condition, or each row's id with columns of its own. Then every one of them must move.
    A job's log tells of its end, and of any other move that has a reason.
    """
    if not all(after in MOVES.get(state, ()) for state in before):
        raise ValueError(f"There is no move from {' and '.join(before)} to {after}")
    if isinstance(which, Mapping) and not which:
        return 0
    table = jobs if after in get_args(JobState) else attempts
    guard, move = _guarded(table, tuple(before))
    if table is jobs:
        has_ended = after not in ("queued", "running")
        columns |= {"state": after, "phase": None, "error": None, "finished_at": None}
        if has_ended:
            columns |= {"error": reason, "finished_at": now, "expires_at": None}
        if has_ended or reason is not None:
            why = reason if isinstance(reason, ColumnElement) else literal(reason)
            said = literal(now, UtcTime), literal(after), why
            events = select(*jobs.c["sweep_id", "id", "device_id"], *said).order_by(jobs.c.id)
            chosen = jobs.c.id.in_(which) if isinstance(which, Mapping) else which
            tx.execute(insert(job_events).from_select(EVENT_COLUMNS, events.where(guard, chosen)))
    elif after == "ended":
        columns["ended_at"] = now
    if not isinstance(which, Mapping):
        return tx.execute(move.where(which).values(columns)).rowcount
    if update_all(tx, move, table.c.id, which, columns) != len(which):
        raise ConflictError(f"One of these {table.name} is not {' or '.join(before)}.")
    return len(which)


@cache
def _guarded(table: Table, before: tuple[State, ...]) -> tuple[ColumnElement[bool], Update]:
    guard = or_(*(IS[state] for state in before))
    return guard, update(table).where(guard)
