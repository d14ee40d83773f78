"""Jobs, their logs, and the verdicts of those that are paired comparisons."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, cast

from pydantic_core import to_json
from sqlalchemy import ColumnElement, FromClause, Select, bindparam, case, func, insert, select, text, update

from benchfleet.store.bulk import insert_all, update_all
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.lanes import jobs_of_sweep
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.rows import Row, fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import attempts, devices, job_events, jobs, paired_verdicts, sweeps
from benchfleet.store.tables.queue import JobEventRow, JobRow, SweepRow
from benchfleet.store.transitions import EVENT_COLUMNS, IS, LIVE, transition
from benchfleet_contract.base import Scalar
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.pairs import PairedVerdict
from benchfleet_contract.sweeps import DEFAULT_QUEUE_TIMEOUT_S, JobEvent, JobState


class ListedJob(JobRow):
    sweep: str
    device: str | None


class Place(Row):
    name: str
    state: str
    device_id: int | None
    device: str | None


class Event(JobEventRow):
    name: str
    params: dict[str, Scalar]
    number: int
    device: str | None


PINNED_DEVICE = case((jobs.c.pinned, jobs.c.device_id))
_LISTED = (
    select_as(ListedJob, jobs, sweep=sweeps.c.uid, device=devices.c.name)
    .join_from(jobs, sweeps)
    .outerjoin(devices)
)
_CHANGE = update(jobs)
_LOG_BIRTHS = insert(job_events).from_select(
    EVENT_COLUMNS,
    select(*jobs.c["sweep_id", "id", "device_id", "created_at", "state", "error"])
    .where(jobs.c.sweep_id == bindparam("sweep"), jobs.c.number > bindparam("after"))
    .order_by(jobs.c.number),
)
_GIVEN = ", ".join(each.name for each in jobs.c if each.name not in ("id", "sweep_id"))
# On PostgreSQL, one statement stores jobs and their first events, under a sweep that it may add as well.
_BIRTHS = f"""
    born AS (
        INSERT INTO jobs (sweep_id, {_GIVEN})
        SELECT (SELECT id FROM sweep), {_GIVEN} FROM json_populate_recordset(NULL::jobs, CAST(:jobs AS json))
        RETURNING sweep_id, id, device_id, created_at, state, error
    ), logged AS (INSERT INTO job_events ({", ".join(EVENT_COLUMNS)}) SELECT * FROM born ORDER BY id)
"""
_ADD_TO_SWEEP = text(f"WITH sweep AS (SELECT CAST(:sweep AS bigint) AS id), {_BIRTHS} SELECT")
_OF_SWEEP = ", ".join(each.name for each in sweeps.c if each.name != "id")
_ADD_WITH_SWEEP = text(
    f"""WITH sweep AS (
        INSERT INTO sweeps ({_OF_SWEEP})
        SELECT {_OF_SWEEP} FROM json_populate_record(NULL::sweeps, CAST(:sweep AS json)) RETURNING *
    ), {_BIRTHS} SELECT id, {_OF_SWEEP} FROM sweep"""
).columns(*sweeps.c)
Chosen = ColumnElement[bool]
"""A condition on jobs."""
_ROWS_AT_ONCE = 5000
PER_SLICE = 1000
"""How many jobs of a sweep one transaction stores or changes."""


def add_all(
    tx: Transaction, sweep_id: int, rows: Sequence[Mapping[str, Any]], now: datetime, after: int = 0
) -> None:
    """`after` is the number of the sweep's last job so far."""
    whole = _newborn(rows, now, after)
    if tx.dialect.name == "postgresql":
        tx.execute(_ADD_TO_SWEEP, {"sweep": sweep_id, "jobs": to_json(whole).decode()})
    else:
        insert_all(tx, jobs, [row | {"sweep_id": sweep_id} for row in whole])
        tx.execute(_LOG_BIRTHS, {"sweep": sweep_id, "after": after})


def add_with_sweep(
    tx: Transaction, sweep: Mapping[str, Any], rows: Sequence[Mapping[str, Any]], now: datetime
) -> SweepRow:
    if tx.dialect.name == "postgresql":
        given = {"sweep": to_json(sweep).decode(), "jobs": to_json(_newborn(rows, now, 0)).decode()}
        return cast(SweepRow, tx.execute(_ADD_WITH_SWEEP, given).one())
    added: SweepRow = fetch(tx, insert(sweeps).returning(sweeps), sweep).one()
    add_all(tx, added.id, rows, now)
    return added


def _newborn(rows: Sequence[Mapping[str, Any]], now: datetime, after: int) -> list[dict[str, Any]]:
    fresh = {"attempts": 0, "lab_faults": 0, "created_at": now}
    whole = [{**fresh, "number": number, **row} for number, row in enumerate(rows, after + 1)]
    for row in whole:
        row["expires_at"] = _expiry(row.get("queue_timeout_s"), now) if row["state"] == "queued" else None
    return whole


def refresh_statistics(tx: Transaction) -> None:
    """Plans made for small tables would scan large ones until autovacuum came by, a minute later."""
    if tx.dialect.name == "postgresql":
        tx.exec_driver_sql(
            "ANALYZE (SKIP_LOCKED) jobs (id, sweep_id, number, lane_id, state, priority, expires_at), "
            "job_events (id, sweep_id, job_id), lanes (id, open), lane_devices"
        )


def numbered(tx: Transaction, sweep_id: int, after: int, last: int) -> Chosen:
    """By their ids. Given the sweep and a state, a planner may read all its jobs in that state instead."""
    in_range = (jobs.c.sweep_id == sweep_id) & jobs.c.number.between(after + 1, last)
    return among(tx, jobs.c.id, ids(tx, in_range))


def last_number(tx: Transaction, sweep_id: int) -> int:
    return tx.scalar(select(func.max(jobs.c.number)).where(jobs.c.sweep_id == sweep_id)) or 0


def ids(tx: Transaction, which: Chosen) -> Sequence[int]:
    return tx.scalars(select(jobs.c.id).where(which)).all()


def some_queued(tx: Transaction, which: Chosen, most: int) -> Sequence[int]:
    return tx.scalars(select(jobs.c.id).where(which, IS["queued"]).limit(most)).all()


def with_ids(row_ids: Collection[int]) -> Chosen:
    return jobs.c.id.in_(bindparam("row_ids", list(row_ids), literal_execute=len(row_ids) > _ROWS_AT_ONCE))


def in_lane(lane_id: int | None) -> Chosen:
    return jobs.c.lane_id == lane_id


def end_queued(
    tx: Transaction, row_ids: Collection[int], state: JobState, reasons: Mapping[int, str], now: datetime
) -> None:
    """Those whose lane has a reason."""
    if reasons:
        which = with_ids(row_ids) & jobs.c.lane_id.in_(reasons)
        transition(tx, ["queued"], state, which, now, case(reasons, value=jobs.c.lane_id))


def cancel(tx: Transaction, which: Chosen, now: datetime, reason: str | None = None) -> None:
    """An attempt that has started is only abandoned, and keeps its device until its worker has stopped it."""
    # Apart, since PostgreSQL expects few live attempts, and would search the jobs again for each.
    if running := ids(tx, which & IS["running"]):
        theirs = among(tx, attempts.c.job_id, running)
        tx.execute(update(attempts).where(LIVE, theirs).values(abandoned=True))
        transition(tx, ["sent"], "ended", theirs, now, status="cancelled")
    transition(tx, ["queued", "running"], "cancelled", which, now, reason)


def requeue(
    tx: Transaction,
    before: Sequence[JobState],
    which: Chosen,
    now: datetime,
    reason: str,
    lab_faults: int = 0,
) -> None:
    """Each may wait its full time again."""
    for timeout_s in tx.scalars(select(jobs.c.queue_timeout_s).where(which).distinct()).all():
        fresh = {"device_id": PINNED_DEVICE, "lab_faults": lab_faults, "expires_at": _expiry(timeout_s, now)}
        transition(tx, before, "queued", which & (jobs.c.queue_timeout_s == timeout_s), now, reason, **fresh)


def has_unsuccessful_code(tx: Transaction, sweep_id: int) -> bool:
    found = select(jobs.c.id).where(jobs_of_sweep(sweep_id, only_code=True))
    return tx.scalar(found.where(jobs.c.state.in_(["failed", "cancelled"])).limit(1)) is not None


def overdue(tx: Transaction, now: datetime, limit: int) -> Sequence[ListedJob]:
    """Queued jobs that have waited their time."""
    query = _LISTED.where(jobs.c.expires_at < now, jobs.c.state == "queued", sweeps.c.change.is_(None))
    return fetch(tx, query.order_by(jobs.c.expires_at).limit(limit)).all()


def _expiry(timeout_s: float | None, now: datetime) -> datetime:
    return now + timedelta(seconds=timeout_s or DEFAULT_QUEUE_TIMEOUT_S)


def move(tx: Transaction, row_id: int, lane_id: int) -> None:
    update_all(tx, _CHANGE, jobs.c.id, {row_id: {"lane_id": lane_id}})


def move_unsuccessful(tx: Transaction, which: Chosen, lane_id: int) -> None:
    tx.execute(update(jobs).where(which, jobs.c.state.in_(["failed", "cancelled"])).values(lane_id=lane_id))


def set_phases(tx: Transaction, phases: Mapping[int, str]) -> None:
    update_all(tx, _CHANGE, jobs.c.id, {row_id: {"phase": phase} for row_id, phase in phases.items()})


def get(tx: Transaction, public_id: str) -> ListedJob:
    parts = re.fullmatch(r"(\w+)\.([0-9]{1,9})", public_id)
    query = _LISTED.where(sweeps.c.uid == parts[1], jobs.c.number == int(parts[2])) if parts else None
    job = None if query is None else fetch(tx, query).first()
    if job is None:
        raise NotFoundError(f"There is no job {public_id!r}. `benchfleet jobs` lists them.")
    return job


def case_of(tx: Transaction, sweep_uid: str, number: int) -> Case | None:
    """None if the job ran in another database."""
    spec = select(jobs.c.spec).join(sweeps).where(sweeps.c.uid == sweep_uid, jobs.c.number == number)
    stored = tx.scalar(spec)
    return None if stored is None else Case.model_validate(stored)


def listing(
    tx: Transaction,
    sweep_id: int | None,
    state: str | None,
    page: PageRequest,
    *conditions: Chosen,
) -> Page[ListedJob]:
    query = _LISTED.where(*conditions, *([jobs.c.state == state] if state else []))
    if sweep_id is None:
        return fetch_page(tx, query.where(jobs.c.purpose == "user"), [jobs.c.id], page, descending=True)
    in_sweep = query.where(jobs.c.sweep_id == sweep_id)
    return fetch_page(tx, in_sweep, [jobs.c.number, jobs.c.id], page, descending=False)


def in_order(tx: Transaction, row_ids: Sequence[int]) -> list[ListedJob]:
    return sorted(fetch(tx, _LISTED.where(jobs.c.id.in_(row_ids))), key=lambda row: row_ids.index(row.id))


def with_budgets(tx: Transaction, sweep_id: int) -> Iterable[ListedJob]:
    """But for paired comparisons, whose verdicts hold theirs."""
    budgets, against = (jobs.c.spec[key].as_string() for key in ("budgets", "against"))
    query = _LISTED.where(jobs.c.sweep_id == sweep_id, budgets.is_not(None), against.is_(None))
    return fetch(tx, query.order_by(jobs.c.number).execution_options(yield_per=1000))


def places(tx: Transaction, sweep_id: int) -> Iterable[Place]:
    """Of a sweep's jobs, in order."""
    query = select_as(Place, jobs, device=devices.c.name).select_from(jobs.outerjoin(devices))
    own = query.where(jobs.c.sweep_id == sweep_id).order_by(jobs.c.number)
    return fetch(tx, own.execution_options(yield_per=1000))


def latest_detail(tx: Transaction, row_id: int) -> str | None:
    details = select(job_events.c.detail).where(job_events.c.job_id == row_id)
    detail: str | None = tx.scalar(details.order_by(job_events.c.id.desc()).limit(1))
    return detail


def _described(events: FromClause) -> Select[Event]:
    return (
        select_as(Event, events, jobs, device=devices.c.name)
        .join_from(events, jobs, jobs.c.id == events.c.job_id)
        .outerjoin(devices, devices.c.id == events.c.device_id)
        .order_by(events.c.id)
    )


def events_of_job(tx: Transaction, row_id: int) -> Sequence[Event]:
    return fetch(tx, _described(job_events).where(job_events.c.job_id == row_id)).all()


def events_after(tx: Transaction, sweep: SweepRow, cursor: int, limit: int) -> tuple[list[JobEvent], int]:
    newer = select(job_events).where(job_events.c.sweep_id == sweep.id, job_events.c.id > cursor)
    # The page is cut before the joins, or the planner may join all of a new sweep's events first.
    page = newer.order_by(job_events.c.id).limit(limit).subquery()
    rows = fetch(tx, _described(page)).all()
    events = [JobEvent(job=job_id(sweep.uid, row.number), **row._asdict()) for row in rows]
    return events, rows[-1].id if rows else cursor


class PairedJob(ListedJob):
    pairing: dict[str, Any] | None
    budgets: list[str] | None
    verdict: dict[str, Any] | None


def paired(
    tx: Transaction, sweep_id: int, row_id: int | None = None
) -> Iterator[tuple[PairedJob, list[PairedVerdict]]]:
    """A sweep's comparisons, or just one, each with its verdicts if it has succeeded."""
    named = {"sweep": sweeps.c.uid, "device": devices.c.name, "pairing": jobs.c.spec["pairing"]}
    query = (
        select_as(PairedJob, jobs, paired_verdicts, budgets=jobs.c.spec["against", "budgets"], **named)
        .select_from(jobs.join(sweeps).outerjoin(devices).outerjoin(paired_verdicts))
        .where(jobs.c.sweep_id == sweep_id if row_id is None else jobs.c.id == row_id)
        .where(jobs.c.spec["against"].as_string().is_not(None))
    )
    found = fetch(tx, query.order_by(jobs.c.number).execution_options(yield_per=1000))
    return ((job, _verdicts(job.verdict)) for job in found)


def add_verdicts(tx: Transaction, row_id: int, verdicts: Sequence[PairedVerdict]) -> None:
    """A command has one for each of its benchmarks."""
    first, *others = (each.model_dump(mode="json") for each in verdicts)
    tx.execute(insert(paired_verdicts), {"job_id": row_id, "verdict": first | {"others": others}})


def verdict_of(tx: Transaction, row_id: int) -> PairedVerdict | None:
    """None unless the job is a comparison that has succeeded."""
    stored = tx.scalar(select(paired_verdicts.c.verdict).where(paired_verdicts.c.job_id == row_id))
    return next(iter(_verdicts(stored)), None)


def _verdicts(stored: dict[str, Any] | None) -> list[PairedVerdict]:
    return (
        [PairedVerdict.model_validate(each) for each in (stored, *stored.get("others", ()))] if stored else []
    )
