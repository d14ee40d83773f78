"""The columns of devices that every heartbeat reads and writes."""

from collections.abc import Collection, Mapping, Sequence

from pydantic_core import to_json
from sqlalchemy import bindparam, or_, select, text, update

from benchfleet.store.database import Record, Transaction
from benchfleet.store.tables import devices, workers

_HELD_OR_KEYED = (
    select(
        *devices.c["id", "key", "worker", "state", "remedy", "report_key", "temperature_c", "battery_pct"],
        workers.c.alive_until,
    )
    .outerjoin(workers)
    .where(or_(devices.c.worker == bindparam("worker"), devices.c.key.in_(bindparam("keys", expanding=True))))
)
_SAVE = update(devices).where(devices.c.id == bindparam("device_id"))
_SAVE_ALL = text(
    "UPDATE devices SET temperature_c = new.temperature_c, battery_pct = new.battery_pct "
    "FROM json_to_recordset(CAST(:rows AS json)) "
    "AS new(device_id bigint, temperature_c float, battery_pct float) WHERE devices.id = new.device_id"
)


def held_or_keyed(tx: Transaction, worker: str, keys: Collection[str]) -> Sequence[Record]:
    return tx.execute(_HELD_OR_KEYED, {"worker": worker, "keys": list(keys)}).all()


def in_full(tx: Transaction, device_id: int) -> Record:
    return tx.execute(select(devices).where(devices.c.id == device_id)).one()


def save_readings(tx: Transaction, readings: Sequence[Mapping[str, object]]) -> None:
    if len(readings) > 1 and tx.dialect.name == "postgresql":
        tx.execute(_SAVE_ALL, {"rows": to_json(readings).decode()})
    elif readings:
        tx.execute(_SAVE, readings)
