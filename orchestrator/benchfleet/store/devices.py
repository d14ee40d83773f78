"""Devices, read together with their worker and the job in hand."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import count
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Text, and_, cast, delete, exists, insert, or_, select, update

from benchfleet.store.bulk import insert_all
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.rows import fetch_light, fields, select_as
from benchfleet.store.tables import attempts, devices, jobs, series, sweeps, workers
from benchfleet.store.tables.fleet import DeviceRow
from benchfleet_contract.devices import HISTORY_ONLY, Claim, Offer

# Two ranges in a subquery, so that the index passes over any number of history-only devices.
_OTHER_KINDS = (devices.c.kind < HISTORY_ONLY) | (devices.c.kind > HISTORY_ONLY)
IN_LAB = devices.c.id.in_(select(devices.c.id).where(_OTHER_KINDS).correlate(None))
BLANK = {"drained": False, "offers": [], "claims": {}, "facts": {}, "worker_labels": {}, "labels": {}}
NOT_RETIRED = dict.fromkeys(["retired_at", "retired_by", "retired_reason", "replaced_by"])


@dataclass(frozen=True)
class StoredDevice:
    id: int
    key: str
    name: str
    kind: str
    model: str | None
    reported_state: str
    remedy: str | None
    drained: bool
    offers: Sequence[Offer]
    claims: dict[str, Claim]
    facts: dict[str, str]
    worker_labels: dict[str, str]
    user_labels: dict[str, str]
    temperature_c: float | None
    battery_pct: float | None
    worker: str | None
    worker_alive: bool
    worker_built_in: bool
    runs_code_of: str | None
    seen_at: datetime | None
    job: str | None
    held: bool
    """It takes only health checks."""
    failed_checks: int
    ran_reference: bool
    quarantine: str | None
    health_warning: str | None
    reserved_for: str | None
    """None once the reservation has run out."""
    reserved_until: datetime | None
    added_at: datetime | None
    absent_since: datetime | None
    retired_at: datetime | None
    retired_by: str | None
    retired_reason: str | None
    replaced_by: str | None
    former_names: Sequence[str]

    @property
    def labels(self) -> dict[str, str]:
        return self.worker_labels | self.user_labels

    @property
    def state(self) -> str:
        if self.retired_at:
            return "retired"
        if not self.worker_alive:
            return "offline"
        if self.reported_state != "online":
            return self.reported_state
        if self.quarantine:
            return "quarantined"
        if self.job:
            return "busy"
        return "drained" if self.drained else "reserved" if self.reserved_for else "idle"


class _Joined(DeviceRow):
    token_id: int | None
    runs_code_of: str | None
    seen_at: datetime | None
    alive_until: datetime | None
    sweep: str | None
    number: int


_AS_STORED = StoredDevice.__annotations__.keys() & fields(_Joined)
_WITH_WORKER_AND_JOB = (
    select_as(_Joined, devices, workers, jobs, sweep=sweeps.c.uid, offers=cast(devices.c.offers, Text))
    .select_from(devices)
    .outerjoin(workers, workers.c.name == devices.c.worker)
    .outerjoin(attempts, and_(attempts.c.device_id == devices.c.id, attempts.c.ended_at.is_(None)))
    .outerjoin(jobs, jobs.c.id == attempts.c.job_id)
    .outerjoin(sweeps, sweeps.c.id == jobs.c.sweep_id)
    .order_by(devices.c.name)
)


# Most of a large fleet offers the same.
_read_offers = lru_cache(maxsize=256)(TypeAdapter(tuple[Offer, ...]).validate_json)


def _stored(row: _Joined, now: datetime) -> StoredDevice:
    columns = row._asdict()
    values = {name: columns[name] for name in _AS_STORED}
    values["offers"] = _read_offers(columns["offers"])
    if row.reserved_until and row.reserved_until <= now:
        values |= {"reserved_for": None, "reserved_until": None}
    return StoredDevice(
        **values,
        reported_state=row.state,
        user_labels=row.labels,
        worker_alive=row.alive_until is not None and row.alive_until > now,
        worker_built_in=row.worker is not None and row.token_id is None,
        job=job_id(row.sweep, row.number) if row.sweep else None,
    )


def _where(tx: Transaction, now: datetime, *conditions: ColumnElement[bool]) -> list[StoredDevice]:
    return [_stored(row, now) for row in fetch_light(tx, _WITH_WORKER_AND_JOB.where(*conditions))]


def everything(tx: Transaction, now: datetime) -> list[StoredDevice]:
    """The lab's devices, retired ones too."""
    return _where(tx, now, IN_LAB)


def with_history_only(tx: Transaction, now: datetime) -> list[StoredDevice]:
    """Every device that a result may name."""
    return _where(tx, now)


def named(tx: Transaction, name: str, now: datetime) -> StoredDevice | None:
    return next(iter(_where(tx, now, devices.c.name == name, IN_LAB)), None)


def with_ids(tx: Transaction, device_ids: Collection[int], now: datetime) -> list[StoredDevice]:
    return _where(tx, now, devices.c.id.in_(device_ids))


def is_away(now: datetime) -> ColumnElement[bool]:
    living = select(workers.c.name).where(workers.c.alive_until > now)
    return or_(devices.c.state != "online", devices.c.worker.not_in(living))


def any_rests(tx: Transaction) -> bool:
    return bool(tx.scalar(select(exists().where(IN_LAB, devices.c.state == "resting"))))


def away_ids(tx: Transaction, now: datetime) -> set[int]:
    return set(tx.scalars(select(devices.c.id).where(IN_LAB, is_away(now))))


def free_name(tx: Transaction, stem: str) -> str:
    taken = set(tx.scalars(select(devices.c.name).where(devices.c.name.startswith(stem, autoescape=True))))
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)


def add(tx: Transaction, key: str, suggested_name: str, **columns: object) -> int:
    """The name is tidied so that it needs no quoting in a shell or selector, and numbered if it is taken."""
    stem = _tidied(suggested_name)
    # Results that were imported under this name are this device's, whichever of the two came first.
    namesake = update(devices).where(devices.c.name == stem, devices.c.kind == HISTORY_ONLY)
    if adopted := tx.scalar(namesake.values(key=key, **columns).returning(devices.c.id)):
        return int(adopted)
    row = {**BLANK, "key": key, "name": free_name(tx, stem), **columns}
    device_id: int = tx.execute(insert(devices).returning(devices.c.id), row).scalar_one()
    return device_id


def add_all(tx: Transaction, new: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """Each is a suggested name and columns. Those whose names are free go in together, in order."""
    taken = set(tx.scalars(select(devices.c.name))) if new else set()
    rows: list[dict[str, Any]] = []
    for suggested_name, columns in new:
        if (name := _tidied(suggested_name)) in taken:
            insert_all(tx, devices, rows)
            rows, added = [], add(tx, suggested_name=suggested_name, **columns)
            name = tx.execute(select(devices.c.name).where(devices.c.id == added)).scalar_one()
        else:
            rows.append({**BLANK, "model": None, "name": name, **columns})
        taken.add(name)
    insert_all(tx, devices, rows)


def _tidied(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", name).strip("-.") or "device"


def change(tx: Transaction, device_id: int, **columns: object) -> None:
    tx.execute(update(devices).where(devices.c.id == device_id).values(columns))


def forget_if_unused(tx: Transaction, device_id: int) -> bool:
    unused = [~exists().where(table.c.device_id == device_id) for table in (series, jobs, attempts)]
    unused.append(devices.c.retired_at.is_(None))
    unused.append(~exists().where(devices.alias().c.replaced_by == devices.c.key).correlate(devices))
    return tx.execute(delete(devices).where(devices.c.id == device_id, *unused)).rowcount > 0
