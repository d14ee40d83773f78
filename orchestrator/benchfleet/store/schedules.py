"""Schedules and their firings."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import exists, func, insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.nights import gate_counts
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.sweeps import job_counts
from benchfleet.store.tables import firings, jobs, schedules, sweeps, tokens
from benchfleet.store.tables.schedules import FiringRow, ScheduleRow
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.schedules import Firing, Outcome
from benchfleet_contract.tokens import Role


class StoredSchedule(ScheduleRow):
    """With its token's standing. The owner has no token."""

    role: Role | None
    revoked_at: datetime | None
    disabled_at: datetime | None


class Night(FiringRow):
    schedule: str
    sweep: str


_SCHEDULES = (
    select_as(StoredSchedule, schedules, tokens)
    .join_from(schedules, tokens, isouter=True)
    .where(schedules.c.removed_at.is_(None))
)
_FIRINGS = (
    select_as(Night, firings, schedule=schedules.c.name, sweep=sweeps.c.uid)
    .join_from(firings, schedules)
    .join_from(firings, sweeps, isouter=True)
)
_UNFINISHED = exists().where(jobs.c.sweep_id == firings.c.sweep_id, jobs.c.state.in_(["queued", "running"]))


def add(tx: Transaction, **columns: object) -> None:
    tx.execute(insert(schedules), {"paused": False, "revision": 0, **columns})


def find(tx: Transaction, name: str) -> StoredSchedule | None:
    return fetch(tx, _SCHEDULES.where(schedules.c.name == name)).first()


def get(tx: Transaction, name: str) -> StoredSchedule:
    schedule = find(tx, name)
    if schedule is None:
        raise NotFoundError(f"There is no schedule {name!r}. `benchfleet schedule list` shows them.")
    return schedule


def everything(tx: Transaction) -> Sequence[StoredSchedule]:
    return fetch(tx, _SCHEDULES.order_by(schedules.c.id)).all()


def due(tx: Transaction, now: datetime) -> Sequence[StoredSchedule]:
    return fetch(tx, _SCHEDULES.where(schedules.c.next_due_at <= now).order_by(schedules.c.id)).all()


def request(tx: Transaction, schedule_id: int) -> tuple[dict[str, Any], list[str], int | None]:
    """Its request and weighted paths, with the id of the token that gave them."""
    columns = schedules.c["request", "weighted_paths", "token_id"]
    return tuple(tx.execute(select(*columns).where(schedules.c.id == schedule_id)).one())


def change(tx: Transaction, schedule_id: int, **columns: object) -> None:
    statement = update(schedules).where(schedules.c.id == schedule_id)
    tx.execute(statement.values(revision=schedules.c.revision + 1, **columns))


def add_firing(
    tx: Transaction,
    schedule_id: int,
    due_at: datetime | None,
    outcome: Outcome,
    now: datetime,
    *,
    sweep_id: int | None = None,
    reason: str | None = None,
) -> None:
    row = {"schedule_id": schedule_id, "due_at": due_at, "at": now, "outcome": outcome, "reason": reason}
    tx.execute(insert(firings), {**row, "sweep_id": sweep_id, "reported": sweep_id is None})


def firings_of(tx: Transaction, schedule_id: int, page: PageRequest) -> Page[Firing]:
    query = _FIRINGS.where(firings.c.schedule_id == schedule_id)
    found = fetch_page(tx, query, [firings.c.id], page, descending=True)
    counts = job_counts(tx, [row.sweep_id for row in found.items if row.sweep_id is not None])
    gates = gate_counts(tx, [row.sweep for row in found.items if row.sweep])
    listed = [
        Firing(
            **row._asdict(),
            counts=counts.get(row.sweep_id or 0),
            over_budget=gates[row.sweep, "fail"],
            budget_unsure=gates[row.sweep, "unsure"],
        )
        for row in found.items
    ]
    return Page(listed, found.next_cursor)


def last_due_at(tx: Transaction, schedule_id: int, until: datetime) -> datetime | None:
    query = select(func.max(firings.c.due_at)).where(firings.c.schedule_id == schedule_id)
    latest: datetime | None = tx.scalar(query.where(firings.c.due_at <= until))
    return latest


def first_unsettled(
    tx: Transaction, schedule_id: int, after: datetime, times: Iterable[datetime]
) -> datetime | None:
    """Of these later times, the first without a firing. Some have one if the clock was set back."""
    later = select(firings.c.due_at).where(firings.c.schedule_id == schedule_id, firings.c.due_at > after)
    settled = set(tx.scalars(later))
    return next((due_at for due_at in times if due_at not in settled), None)


def unfinished_sweeps(tx: Transaction, schedule_id: int) -> list[str]:
    """There may be several, since a retry can reopen an old one."""
    nights = fetch(tx, _FIRINGS.where(firings.c.schedule_id == schedule_id, _UNFINISHED))
    return [night.sweep for night in nights]


def unreported_nights(tx: Transaction) -> Sequence[Night]:
    """Firings whose sweep has ended but has no summary yet."""
    query = _FIRINGS.where(firings.c.reported.is_(False), ~_UNFINISHED)
    return fetch(tx, query.order_by(firings.c.id)).all()


def mark_reported(tx: Transaction, firing_id: int) -> None:
    tx.execute(update(firings).where(firings.c.id == firing_id).values(reported=True))
