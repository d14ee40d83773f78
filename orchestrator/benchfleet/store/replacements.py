"""The results of a replaced device. They join its replacement's series, and say where they were measured."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import exists, select, update

from benchfleet.store import series_edits
from benchfleet.store.bulk import update_all
from benchfleet.store.database import Transaction
from benchfleet.store.rows import Row, fetch, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import devices, results, series
from benchfleet_contract.entries import Entries

_CHANGE = update(results)


class _Replaced(Row):
    id: int
    key: str
    retired_at: datetime
    replaced_by: str
    heir_id: int
    heir_name: str


def series_to_hand_over(tx: Transaction, device_id: int) -> Sequence[int]:
    """All but its health checks' times, which are no baseline for another device."""
    is_history = exists().where(results.c.series_id == series.c.id, results.c.purpose != "health")
    return tx.scalars(select(series.c.id).where(series.c.device_id == device_id, is_history)).all()


def unmarked_results(tx: Transaction, series_ids: Sequence[int], new: str) -> list[Sequence[int]]:
    """In parts that one short transaction can mark, oldest first."""
    marked_for = results.c.environment["replaced_by"].as_string()
    theirs = select(results.c.id).where(among(tx, results.c.series_id, series_ids))
    ids = tx.scalars(theirs.where(marked_for.is_distinct_from(new)).order_by(results.c.ordered_at)).all()
    step = series_edits.RESULTS_PER_STEP
    return [ids[start : start + step] for start in range(0, len(ids), step)]


def mark_results(tx: Transaction, ids: Sequence[int], old: str, new: str, at: datetime) -> None:
    """`old` and `new` are the devices' keys."""
    found = tx.execute(select(*results.c["id", "environment"]).where(among(tx, results.c.id, ids))).all()
    marked = {row.id: {"environment": _marked(row.environment, old, new, at)} for row in found}
    update_all(tx, _CHANGE, results.c.id, marked)


def succeed(tx: Transaction, old: str, new: str) -> None:
    """Those that the old device had replaced lead straight to the new one too."""
    tx.execute(update(devices).where(devices.c.replaced_by == old).values(replaced_by=new))
    tx.execute(update(devices).where(devices.c.key == old).values(replaced_by=new))
    tx.execute(update(devices).where(devices.c.key == new).values(replaced_by=None))


def follow(tx: Transaction, entries: Entries, device_ids: Sequence[int | None]) -> Sequence[int | None]:
    """Mark imported results as if they were here when their device was replaced. Returns their devices."""
    heirs = devices.alias()
    query = select_as(_Replaced, devices, heir_id=heirs.c.id, heir_name=heirs.c.name)
    query = query.join_from(devices, heirs, heirs.c.key == devices.c.replaced_by)
    replaced = fetch(tx, query.order_by(devices.c.retired_at)).all()
    if not replaced:
        return device_ids
    environments, ids = list(entries["environment"]), list(device_ids)
    for place, (purpose, *where) in enumerate(entries.each("purpose", "device_key", "device", "measured_at")):
        old = next((each for each in replaced if _was_measured_on(each, ids[place], *where)), None)
        if old and purpose != "health":
            environments[place] = _marked(environments[place], old.key, old.replaced_by, old.retired_at)
            ids[place] = old.heir_id
    entries["environment"] = environments
    return ids


def _was_measured_on(
    old: _Replaced, device_id: int | None, key: str | None, name: str | None, at: datetime | None
) -> bool:
    if device_id != old.heir_id:
        return device_id == old.id
    # A name alone means whichever device had it on the result's date.
    by_name = key is None and (name or "").casefold() == old.heir_name.casefold()
    return bool(by_name and at and at < old.retired_at)


def _marked(environment: dict[str, Any], old: str, new: str, at: datetime) -> dict[str, Any]:
    """A result that an earlier replacement marked still names the device that measured it."""
    first = {"replaced_device": old, "replaced_at": at.isoformat(timespec="microseconds")}
    return first | environment | {"replaced_by": new}
