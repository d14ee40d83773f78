"""Finding the series that a query's project, name, device, runtime, backend and parameters match."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from sqlalchemy import ARRAY, BigInteger, ColumnElement, Select, Text, any_, cast, func, literal, select

from benchfleet.notation.written import SWITCHES
from benchfleet.store.database import Transaction
from benchfleet.store.series_identity import canonical
from benchfleet.store.tables import series
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import ResultQuery


def matching(tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None) -> Sequence[int] | None:
    """None if the query says nothing about series."""
    exact = {"project": query.project, "runtime": query.runtime, "backend": query.backend}
    conditions = [series.c[name] == canonical(value) for name, value in exact.items() if value is not None]
    if query.series:
        conditions.append(among(tx, series.c.uid, query.series))
    if query.name is not None:
        conditions.append(among(tx, series.c.name, _names(tx, query.name)))
    if device_ids is not None:
        conditions.append(among(tx, series.c.device_id, device_ids))
    if wanted := pairs(query.param, "parameter"):
        # Many series have the same parameters, so each spelling is parsed once.
        written = cast(series.c.params, Text)
        spellings = tx.scalars(select(written).where(*conditions).distinct())
        held = [text for text in spellings if has_params(json.loads(text), wanted)]
        conditions.append(among(tx, written, held))
    return tx.scalars(select(series.c.id).where(*conditions)).all() if conditions else None


def among(tx: Transaction, column: ColumnElement[Any], values: Iterable[object]) -> ColumnElement[bool]:
    """Like IN, but the values travel as one parameter, so any number of them fits."""
    if tx.dialect.name == "sqlite":
        return column.in_(as_rows(tx, values))
    return column == any_(literal(list(values), ARRAY(column.type)))


def as_rows(tx: Transaction, ids: Iterable[object]) -> Select[Any]:
    """One column, named `value`."""
    if tx.dialect.name == "sqlite":
        return select(func.json_each(json.dumps(list(ids))).table_valued("value").c.value)
    return select(func.unnest(literal(list(ids), ARRAY(BigInteger))).label("value"))


def pairs(texts: Iterable[str], noun: str) -> list[tuple[str, str]]:
    found = []
    for text in texts:
        key, equals, value = canonical(text).partition("=")
        if not equals or not key.strip():
            raise InputError(f"A {noun} filter is KEY=VALUE, not {text!r}.")
        found.append((key.strip(), value))
    return found


def _names(tx: Transaction, glob: str) -> list[str]:
    if not set("*?[") & set(glob):
        return [canonical(glob)]
    # Matched here, because the two engines' LIKE and GLOB disagree on case and brackets.
    names = tx.scalars(select(series.c.name).distinct())
    return [name for name in names if is_named(name, glob)]


def is_named(name: str, glob: str) -> bool:
    name, glob = canonical(name), canonical(glob)
    return name == glob or fnmatchcase(name, glob)


def has_params(params: Mapping[str, object], wanted: Iterable[tuple[str, str]]) -> bool:
    return all(key in params and _spells(text.strip(), params[key]) for key, text in wanted)


def _spells(text: str, value: object) -> bool:
    if isinstance(value, bool):
        return SWITCHES.get(text.lower()) is value
    try:
        return text == str(value) or (isinstance(value, int | float) and float(text) == value)
    except ValueError:
        return False
