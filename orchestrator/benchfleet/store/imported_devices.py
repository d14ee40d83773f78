"""The devices that imported results name, and those that an export carries."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import select

from benchfleet.store import devices as fleet
from benchfleet.store.bulk import insert_all
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import content_key
from benchfleet.store.tables import devices
from benchfleet_contract.devices import HISTORY_ONLY
from benchfleet_contract.transfer import CarriedDevice

Mention = tuple[str | None, str | None]
"""A device's key, where it is known, and its name."""


def resolve(tx: Transaction, mentions: Collection[Mention]) -> dict[Mention, int | None]:
    """Each device's id: by key, else by name, else that of a new history-only device."""
    keys, names = ({each for each in side if each} for side in zip(*mentions, strict=True))
    listed = select(*devices.c["id", "key", "name"])
    known_keys = {row.key for row in tx.execute(listed.where(devices.c.key.in_(keys)))}
    by_name = {row.name: row.key for row in tx.execute(listed.where(devices.c.name.in_(names)))}
    in_lab = tx.execute(listed.add_columns(devices.c.former_names).where(fleet.IN_LAB)).all()
    by_any_case = {former.casefold(): row.key for row in in_lab for former in row.former_names}
    by_any_case |= {row.name.casefold(): row.key for row in in_lab}

    found: dict[Mention, str | None] = {}
    new = []
    for key, name in mentions:
        if key not in known_keys and name is not None and name not in by_name:
            if not (known := by_any_case.get(name.casefold()) if key is None else None):
                new.append(_history_only(key, name))
            by_name[name] = known or new[-1]["key"]
            if key:
                known_keys.add(key)
        found[key, name] = key if key in known_keys else by_name.get(name)
    insert_all(tx, devices, new)
    ids = {row.key: row.id for row in tx.execute(listed.where(devices.c.key.in_({*found.values()})))}
    return {mention: ids.get(key) for mention, key in found.items()}


def carried(tx: Transaction) -> list[CarriedDevice]:
    rows = tx.execute(select(devices).where(fleet.IN_LAB).order_by(devices.c.id))
    return [CarriedDevice.model_validate(row._asdict()) for row in rows]


def restore(tx: Transaction, arriving: Sequence[CarriedDevice]) -> None:
    """A device that is new here is offline until a worker reports its key. A known one is left as it is."""
    for device in arriving:
        if tx.scalar(select(devices.c.id).where(devices.c.key == device.key)) is None:
            columns = device.model_dump(exclude={"key", "name"})
            fleet.add(tx, device.key, device.name, state="offline", **columns)


def _history_only(key: str | None, name: str) -> dict[str, Any]:
    own = {"key": key or f"imported:{content_key(name)}", "name": name}
    return {**own, "kind": HISTORY_ONLY, "state": "offline", **fleet.BLANK}
