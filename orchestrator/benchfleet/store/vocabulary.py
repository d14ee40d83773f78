"""The values that filters can take in this lab."""

import json
from collections.abc import Iterator
from typing import Literal

from sqlalchemy import Column, ColumnElement, Text, cast, func, select

from benchfleet.store import device_traits, metrics
from benchfleet.store.database import Transaction
from benchfleet.store.tables import jobs, result_labels, series, sweeps

Field = Literal["name", "project", "runtime", "backend", "metric", "device", "param", "label", "submitter"]
Listed = Literal["results", "jobs", "sweeps"]

_TABLES = {"results": [series], "jobs": [jobs, sweeps], "sweeps": [sweeps]}
_MOST_LABEL_KEYS, _MOST_LABEL_VALUES = 50, 200


def of(tx: Transaction, field: Field, listed: Listed = "results") -> list[str]:
    """A job may have a name or project that no result has."""
    if field in _COMPUTED:
        return sorted(set(_COMPUTED[field](tx)))
    tables = _TABLES["sweeps" if field == "submitter" else listed]
    columns = [table.c[field] for table in tables if field in table.c]
    if field == "name":
        del columns[1:]  # A sweep's name is no benchmark's.
    return sorted({value for column in columns for value in tx.scalars(select(column).distinct()) if value})


def label_keys(tx: Transaction) -> list[str]:
    return _distinct(tx, result_labels.c.key, _MOST_LABEL_KEYS)


def label_values(tx: Transaction, key: str, limit: int) -> list[str]:
    return _distinct(tx, result_labels.c.value, limit, result_labels.c.key == key)


def _labels(tx: Transaction) -> Iterator[str]:
    return (f"{key}={value}" for key in label_keys(tx) for value in label_values(tx, key, _MOST_LABEL_VALUES))


def _distinct(tx: Transaction, column: Column[str], limit: int, *where: ColumnElement[bool]) -> list[str]:
    """Hops along an index from one value to the next, where DISTINCT would read every row."""
    hops = select(func.min(column).label("value")).where(*where).cte(recursive=True)
    following = select(func.min(column)).where(*where, column > hops.c.value).correlate(hops)
    hops = hops.union_all(select(following.scalar_subquery()).where(hops.c.value.is_not(None)))
    return list(filter(None, tx.scalars(select(hops.c.value).limit(limit))))


def _params(tx: Transaction) -> Iterator[str]:
    for text in tx.scalars(select(cast(series.c.params, Text)).distinct()):
        for key, value in json.loads(text).items():
            yield f"{key}={str(value).lower() if isinstance(value, bool) else value}"


def _selectors(tx: Transaction) -> Iterator[str]:
    for device in device_traits.read(tx, ["labels"]):
        yield device.name
        yield from (f"{key}={value}" for key, value in device.stated.items() if value and key != "name")


_COMPUTED = {"metric": metrics.known, "device": _selectors, "param": _params, "label": _labels}
