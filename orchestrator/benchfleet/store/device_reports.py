"""The columns of devices that every heartbeat reads and writes."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import bindparam, func, insert, or_, select, update

from benchfleet.store.bulk import update_all
from benchfleet.store.database import Transaction
from benchfleet.store.rows import Row, fetch, select_as
from benchfleet.store.tables import devices, tokens, workers
from benchfleet.store.tables.fleet import DeviceRow, WorkerRow


class Worker(WorkerRow):
    revoked_at: datetime | None


def find(tx: Transaction, name: str) -> Worker | None:
    query = select_as(Worker, workers, tokens).outerjoin_from(workers, tokens).where(workers.c.name == name)
    return fetch(tx, query).first()


def save(tx: Transaction, name: str, **columns: object) -> None:
    if not tx.execute(update(workers).where(workers.c.name == name).values(columns)).rowcount:
        tx.execute(insert(workers), {"name": name, **columns})


class LastReport(Row):
    id: int
    key: str
    worker: str | None
    state: str
    remedy: str | None
    report_key: str | None
    temperature_c: float | None
    battery_pct: float | None
    alive_until: datetime | None


_HELD_OR_KEYED = (
    select_as(LastReport, devices, workers)
    .outerjoin_from(devices, workers)
    .where(or_(devices.c.worker == bindparam("worker"), devices.c.key.in_(bindparam("keys", expanding=True))))
)
_CHANGE_OWN = update(devices).where(devices.c.worker == bindparam("holder"))
_REPORT_KEYS = select(func.aggregate_strings(devices.c.report_key, " ")).where(
    devices.c.worker == bindparam("worker")
)


def held_or_keyed(tx: Transaction, worker: str, keys: Collection[str]) -> Sequence[LastReport]:
    return fetch(tx, _HELD_OR_KEYED, {"worker": worker, "keys": list(keys)}).all()


def in_full(tx: Transaction, device_id: int) -> DeviceRow:
    return fetch(tx, select_as(DeviceRow, devices).where(devices.c.id == device_id)).one()


def report_keys(tx: Transaction, worker: str) -> list[str]:
    return (tx.scalar(_REPORT_KEYS, {"worker": worker}) or "").split()


def save_readings(tx: Transaction, worker: str, by_key: Mapping[str, Mapping[str, object]]) -> None:
    update_all(tx, _CHANGE_OWN, devices.c.key, by_key, {"holder": worker})
