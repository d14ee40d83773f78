"""What a query's selectors can match of each device. Reading whole devices would take ten times as long."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import select

from benchfleet.store.database import Transaction
from benchfleet.store.tables import devices, results, series
from benchfleet_contract.devices import HISTORY_ONLY

COLUMNS = ("name", "kind", "model", "worker")


class Traits(NamedTuple):
    id: int
    name: str
    former_names: Sequence[str]
    stated: dict[str, str | None]
    inferred: list[tuple[str, str]]
    """No worker has described a history-only device, so its name, key and results speak for it."""


def read(tx: Transaction, keys: Collection[str]) -> list[Traits]:
    """Of every device that a result may name. Labels and facts come only if one of `keys` may be one."""
    tags = ("facts", "worker_labels", "labels") if set(keys) - {*COLUMNS, "state"} else ()
    rows = tx.execute(select(*devices.c[("id", "key", "former_names", *COLUMNS, *tags)])).all()
    recorded = _recorded(tx) if tags or "model" in keys else {}
    found = []
    for row_id, key, former_names, *values in rows:
        own = dict(zip(COLUMNS, values, strict=False))
        stated = {name: value for some in values[len(COLUMNS) :] for name, value in some.items()} | own
        is_imported = own["kind"] == HISTORY_ONLY
        inferred = [*_implied(key, own["name"]), *recorded.get(row_id, ())] if is_imported else []
        found.append(Traits(row_id, own["name"], former_names, stated, inferred))
    return found


def _implied(key: str, name: str) -> Iterator[tuple[str, str]]:
    """A report names a device by its model, and the key of another lab's device starts with its kind."""
    yield "model", name
    yield "model", re.sub("[-_]", " ", name)
    if ":" in key:
        yield "kind", key.partition(":")[0]


def _recorded(tx: Transaction) -> dict[int, list[tuple[str, str]]]:
    """What the last result of its newest series says of each history-only device."""
    newest = select(series.c.id).where(series.c.device_id == devices.c.id).order_by(series.c.id.desc())
    own = results.alias()
    last = select(own.c.id).where(own.c.series_id == newest.limit(1).correlate(devices).scalar_subquery())
    last = last.order_by(own.c.ordered_at.desc(), own.c.id.desc()).limit(1).correlate(devices)
    query = select(devices.c.id, *results.c["device_labels", "environment"]).join_from(
        devices, results, results.c.id == last.scalar_subquery()
    )
    found = {}
    for device_id, labels, environment in tx.execute(query.where(devices.c.kind == HISTORY_ONLY)):
        facts = [(key, str(environment[key])) for key in ("os", "arch", "soc") if environment.get(key)]
        # A phone's is its maker, model, chip and architecture.
        models = [("model", part) for part in str(environment.get("hardware") or "").split(", ") if part]
        found[device_id] = [*labels.items(), *facts, *models]
    return found
