"""Attempts and their leases."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Text, bindparam, cast, delete, func, select, update

from benchfleet.store.bulk import insert_all
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.job_queries import PROJECT
from benchfleet.store.jobs import PINNED_DEVICE, with_ids
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import attempts, devices, job_events, jobs, sweeps, tokens, workers
from benchfleet.store.tables.queue import AttemptRow
from benchfleet.store.transitions import IS, LIVE, transition
from benchfleet_contract.base import Scalar
from benchfleet_contract.sweeps import Purpose


class Fault(NamedTuple):
    at: datetime
    device: str
    job: str
    reason: str | None


def since(tx: Transaction, start: datetime, limit: int, device: str | None = None) -> Sequence[Fault]:
    """The latest first."""
    reason = (
        select(job_events.c.detail)
        .where(job_events.c.job_id == attempts.c.job_id, job_events.c.at == attempts.c.ended_at)
        .order_by(job_events.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    query = (
        select(attempts.c.ended_at, devices.c.name, sweeps.c.uid, jobs.c.number, reason)
        .select_from(attempts.join(jobs).join(sweeps).join(devices, devices.c.id == attempts.c.device_id))
        .where(attempts.c.status.in_(("lab_fault", "lost")), attempts.c.ended_at >= start)
        .where(jobs.c.purpose != "health", *([] if device is None else [devices.c.name == device]))
    )
    rows = tx.execute(query.order_by(attempts.c.ended_at.desc()).limit(limit))
    return [Fault(at, device, job_id(sweep, number), why) for at, device, sweep, number, why in rows]


class Attempt(AttemptRow):
    """With what it needs of its job, sweep, device and worker."""

    sweep_id: int
    number: int
    purpose: Purpose
    name: str
    params: dict[str, Scalar]
    labels: dict[str, str]
    spec: dict[str, Any]
    lane_id: int | None
    attempts: int
    lab_faults: int
    lines_logged: int
    sweep: str
    project: str
    submitter: str
    from_owner: bool
    device_key: str
    device_kind: str
    worker_labels: dict[str, str]
    user_labels: dict[str, str]
    token_id: int | None
    revoked_at: datetime | None


_LINES = select(func.count()).where(
    job_events.c.job_id == attempts.c.job_id, job_events.c.at > attempts.c.sent_at
)
_WITH_JOB = select_as(
    Attempt,
    *(attempts, jobs, sweeps, devices, workers, tokens),
    lines_logged=_LINES.scalar_subquery(),
    sweep=sweeps.c.uid,
    project=PROJECT,
    device_key=devices.c.key,
    device_kind=devices.c.kind,
    user_labels=devices.c.labels,
).select_from(
    attempts.join(jobs)
    .join(sweeps)
    .join(devices, devices.c.id == attempts.c.device_id)
    .join(workers, workers.c.name == attempts.c.worker)
    .outerjoin(tokens, tokens.c.id == workers.c.token_id)
)
_WITH_IDS = _WITH_JOB.where(attempts.c.id.in_(bindparam("ids", expanding=True)))


def find(tx: Transaction, attempt_ids: Collection[str]) -> dict[str, Attempt]:
    return {row.id: row for row in fetch(tx, _WITH_IDS, {"ids": list(attempt_ids)})}


def log(tx: Transaction, lines: Iterable[tuple[Attempt, str, str | None]], now: datetime) -> None:
    """Add to their jobs' logs. A line is a phase and its detail."""
    rows = [
        {"sweep_id": of.sweep_id, "job_id": of.job_id, "device_id": of.device_id}
        | {"at": now, "phase": phase, "detail": detail}
        for of, phase, detail in lines
    ]
    insert_all(tx, job_events, rows)


def withdraw(tx: Transaction, attempt_ids: Collection[str], now: datetime) -> None:
    """Undo those that nobody has started. They don't count as tries.

    Their jobs' times to expire stand, or one would wait for ever for a broker that is down.
    """
    unsent = delete(attempts).where(attempts.c.id.in_(attempt_ids), IS["sent"])
    theirs = with_ids(tx.scalars(unsent.returning(attempts.c.job_id)).all())
    transition(tx, ["running"], "queued", theirs, now, device_id=PINNED_DEVICE, attempts=jobs.c.attempts - 1)


def renew(
    tx: Transaction, worker: str, attempt_ids: Collection[str], until: datetime, spare: timedelta
) -> set[str]:
    """Make the leases that the worker still holds last until then, and return the attempts still wanted.

    One that is extended gets `spare` on top, and is left alone while that lasts.
    """
    if not attempt_ids:
        return set()
    is_due = ~attempts.c.lease_until.between(until, until + spare)
    own = select(attempts.c.id, attempts.c.abandoned, is_due).where(attempts.c.worker == worker, LIVE)
    held = tx.execute(own.where(among(tx, attempts.c.id, attempt_ids))).all()
    if due := [attempt_id for attempt_id, _, is_due in held if is_due]:
        tx.execute(update(attempts).where(among(tx, attempts.c.id, due)).values(lease_until=until + spare))
    return {attempt_id for attempt_id, abandoned, _ in held if not abandoned}


def end_leases(tx: Transaction, worker: str, but: Collection[str], now: datetime) -> None:
    """Those of the attempts that a dead process had started."""
    lost = IS["started"], attempts.c.worker == worker, attempts.c.id.not_in(but)
    tx.execute(update(attempts).where(*lost).values(lease_until=now))


def worker_has_any(tx: Transaction, worker: str) -> bool:
    return tx.scalar(select(attempts.c.id).where(LIVE, attempts.c.worker == worker).limit(1)) is not None


def expired(tx: Transaction, now: datetime, most: int) -> Sequence[Attempt]:
    return fetch(tx, _WITH_JOB.where(LIVE, attempts.c.lease_until < now).limit(most)).all()


def unstarted(tx: Transaction) -> Sequence[AttemptRow]:
    return fetch(tx, select(attempts).where(IS["sent"])).all()


def of_job(tx: Transaction, job_id: int) -> Sequence[AttemptRow]:
    return fetch(tx, select(attempts).where(attempts.c.job_id == job_id).order_by(attempts.c.sent_at)).all()


def need_file(tx: Transaction, token_id: int | None, sha256: str) -> bool:
    needing = (
        select(attempts.c.id)
        .select_from(attempts.join(jobs).join(workers, workers.c.name == attempts.c.worker))
        .where(attempts.c.ended_at.is_(None), workers.c.token_id == token_id)
        .where(cast(jobs.c.spec, Text).contains(f'"{sha256}"'))
    )
    return tx.scalar(needing.limit(1)) is not None
