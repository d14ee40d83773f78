"""Sweeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

from sqlalchemy import ColumnElement, bindparam, exists, func, insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import random_id
from benchfleet.store.lanes import RUNS_CODE
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.rows import Row, fetch, select_as
from benchfleet.store.series_queries import among, is_named
from benchfleet.store.tables import attempts, fleet_revision, jobs, lanes, sweeps, tokens
from benchfleet.store.tables.queue import Change, SweepRow
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.sweeps import JobState, Sweep


class Admission(Row):
    """All that a submission must look up, in one round trip."""

    revoked_at: datetime | None
    is_posted: bool
    fleet_revision: str | None
    last_job: int | None


@dataclass(frozen=True)
class SweepFilter:
    name: str | None = None
    """A glob."""
    submitter: str | None = None
    state: JobState | None = None
    """That of some job, or for `succeeded` of all that weren't skipped."""


_ADD = insert(sweeps).returning(sweeps)
_WITH_UID = select_as(SweepRow, sweeps).where(sweeps.c.uid == bindparam("uid"))
_POSTED_AS = select(sweeps).where(
    sweeps.c.submitter == bindparam("submitter"), sweeps.c.request_id == bindparam("request_id")
)
_ADMISSION = select_as(
    Admission,
    revoked_at=select(tokens.c.revoked_at).where(tokens.c.id == bindparam("token_id")).scalar_subquery(),
    is_posted=_POSTED_AS.exists(),
    fleet_revision=select(fleet_revision).scalar_subquery(),
    last_job=select(func.max(jobs.c.id)).scalar_subquery(),
)
_CHANGING = select(sweeps).where(sweeps.c.change.in_(get_args(Change))).order_by(sweeps.c.changed_at)
_TALLY = (
    select(jobs.c.sweep_id, jobs.c.state, func.count())
    .where(jobs.c.sweep_id.in_(bindparam("ids", expanding=True)))
    .group_by(jobs.c.sweep_id, jobs.c.state)
)
_WINDING_DOWN = select(jobs.c.sweep_id).where(
    jobs.c.id.in_(select(attempts.c.job_id).where(attempts.c.ended_at.is_(None), attempts.c.abandoned))
)


def new(*, submitter: str, project: str | None = None, **columns: object) -> dict[str, object]:
    return {"uid": random_id(9), "submitter": submitter, "project": project or submitter, **columns}


def add(tx: Transaction, **columns: Any) -> SweepRow:
    sweep: SweepRow = fetch(tx, _ADD, new(**columns)).one()
    return sweep


def get(tx: Transaction, uid: str) -> SweepRow:
    sweep = fetch(tx, _WITH_UID, {"uid": uid}).first()
    if sweep is None:
        raise NotFoundError(f"There is no sweep {uid!r}. `benchfleet sweeps` lists them.")
    return sweep


def find(tx: Transaction, row_id: int) -> SweepRow | None:
    return fetch(tx, select(sweeps).where(sweeps.c.id == row_id)).first()


def note_change(
    tx: Transaction, row_id: int, change: Change | None, last_number: int, now: datetime, **more: object
) -> None:
    columns = {"change": change, "changed_to": change and last_number, "changed_at": change and now}
    tx.execute(update(sweeps).where(sweeps.c.id == row_id).values(**columns, **more))


def changing(tx: Transaction) -> Sequence[SweepRow]:
    return fetch(tx, _CHANGING).all()


def last_job_ended_at(tx: Transaction, uid: str) -> datetime | None:
    ended_at: datetime | None = tx.scalar(
        select(func.max(jobs.c.finished_at)).join_from(jobs, sweeps).where(sweeps.c.uid == uid)
    )
    return ended_at


def admission(tx: Transaction, token_id: int | None, submitter: str, request_id: str | None) -> Admission:
    asked = {"token_id": token_id, "submitter": submitter, "request_id": request_id}
    found: Admission = fetch(tx, _ADMISSION, asked).one()
    return found


def posted_as(tx: Transaction, submitter: str, request_id: str) -> SweepRow | None:
    return fetch(tx, _POSTED_AS, {"submitter": submitter, "request_id": request_id}).first()


def with_unfinished_code(tx: Transaction) -> Sequence[SweepRow]:
    unfinished = select(jobs.c.sweep_id).where(
        jobs.c.lane_id.in_(select(lanes.c.id).where(lanes.c.open, RUNS_CODE)),
        jobs.c.state.in_(["queued", "running"]),
    )
    return fetch(tx, select(sweeps).where(sweeps.c.id.in_(unfinished))).all()


def job_counts(tx: Transaction, sweep_ids: Sequence[int]) -> dict[int, dict[JobState, int]]:
    counts = {sweep_id: dict.fromkeys(get_args(JobState), 0) for sweep_id in sweep_ids}
    for sweep_id, state, number in tx.execute(_TALLY, {"ids": list(counts)}):
        counts[sweep_id][state] = number
    return counts


def summaries(tx: Transaction, rows: Sequence[SweepRow]) -> list[Sweep]:
    counts = job_counts(tx, [row.id for row in rows])
    unfinished = {sweep_id for sweep_id, count in counts.items() if count["queued"] or count["running"]}
    if len(unfinished) < len(counts):
        unfinished.update(tx.scalars(_WINDING_DOWN))
    return [public(row, counts[row.id], done=not row.change and row.id not in unfinished) for row in rows]


def public(row: SweepRow, counts: dict[JobState, int], *, done: bool) -> Sweep:
    preparing = row.change in ("preparing", "discarding")
    return Sweep(**row._asdict() | {"id": row.uid}, counts=counts, done=done, preparing=preparing)


def summary(tx: Transaction, sweep: SweepRow) -> Sweep:
    return summaries(tx, [sweep])[0]


def listing(tx: Transaction, page: PageRequest, where: SweepFilter | None = None) -> Page[Sweep]:
    # A sweep's jobs share their purpose.
    hidden = exists().where(jobs.c.sweep_id == sweeps.c.id, jobs.c.number == 1, jobs.c.purpose != "user")
    matches = select_as(SweepRow, sweeps).where(~hidden, *_conditions(tx, where or SweepFilter()))
    found = fetch_page(tx, matches, [sweeps.c.id], page, descending=True)
    return Page(summaries(tx, found.items), found.next_cursor)


def _conditions(tx: Transaction, where: SweepFilter) -> list[ColumnElement[bool]]:
    def has_job(*states: JobState) -> ColumnElement[bool]:
        return exists().where(jobs.c.sweep_id == sweeps.c.id, jobs.c.state.in_(states))

    conditions = [has_job(where.state)] if where.state else []
    if where.state == "succeeded":
        conditions.append(~has_job("queued", "running", "failed", "cancelled"))
    if where.name is not None:
        names = tx.scalars(select(sweeps.c.name).distinct())
        conditions.append(among(tx, sweeps.c.name, [name for name in names if is_named(name, where.name)]))
    if where.submitter is not None:
        conditions.append(sweeps.c.submitter == where.submitter)
    return conditions
