"""Writing many rows at once."""

from collections.abc import Mapping, Sequence
from datetime import UTC
from functools import cache, partial
from itertools import repeat
from operator import is_not, itemgetter
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Column, Table, Text, Update, bindparam, cast, column, func, insert, text

from benchfleet.store.columns import UtcTime
from benchfleet.store.database import Transaction

_insert_into = cache(insert)
_as_json = partial(to_json, ensure_ascii=True)


def insert_all(
    tx: Transaction, table: Table, rows: Sequence[Mapping[str, Any]], only: Sequence[str] = ()
) -> None:
    """`only` names the columns, if rows have other keys too.

    It works column by column, since SQLAlchemy's work for each row costs more than the database's.
    """
    if not rows:
        return
    # Many columns are empty in every row, and each one that is bound costs time.
    given = ((name, list(map(itemgetter(name), rows))) for name in only or rows[0])
    columns = {name: values for name, values in given if any(map(is_not, values, repeat(None)))}
    if len(rows) == 1:
        tx.execute(_insert_into(table), {name: value for name, (value,) in columns.items()})
        return
    names = ", ".join(f'"{name}"' for name in columns)
    if tx.dialect.name == "sqlite":
        stored = (_for_sqlite(table.c[name].type, values) for name, values in columns.items())
        marks = ", ".join("?" * len(columns))
        tx.exec_driver_sql(
            f"INSERT INTO {table.name} ({names}) VALUES ({marks})", list(zip(*stored, strict=True))
        )
        return
    used = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    # One statement with one parameter: the driver's executemany pays for every row.
    source = f"json_populate_recordset(CAST(NULL AS {table.name}), CAST(:rows AS json))"
    statement = text(f"INSERT INTO {table.name} ({names}) SELECT {names} FROM {source}")
    tx.execute(statement, {"rows": to_json(used).decode()})


def _for_sqlite(kind: object, values: list[Any]) -> list[Any]:
    """As the column's type would write them."""
    if isinstance(kind, JSON):
        return [None if each is None and kind.none_as_null else _as_json(each).decode() for each in values]
    if isinstance(kind, UtcTime):
        written = cache(lambda at: at.astimezone(UTC).isoformat(" ", "microseconds").removesuffix("+00:00"))
        return [each and written(each) for each in values]
    return values


def update_all(
    tx: Transaction,
    change: Update,
    key: Column[Any],
    rows: Mapping[Any, Mapping[str, object]],
    shared: Mapping[str, object] = {},
) -> int:
    """Give each key's row its own values and the shared ones. Returns how many rows `change` applied to.

    `change` must be a constant, since the statements that are made from it are kept.
    """
    if not rows:
        return 0
    if tx.dialect.name != "postgresql" or len(rows) == 1:
        listed = [{"row_id": row_id, **shared, **own} for row_id, own in rows.items()]
        return tx.execute(_update_one(change, key), listed).rowcount
    as_json = to_json([{key.name: row_id, **own} for row_id, own in rows.items()]).decode()
    statement = _update_many(change, key, tuple(next(iter(rows.values()))))
    return tx.execute(statement, {**shared, "rows": as_json}).rowcount


@cache
def _update_one(change: Update, key: Column[Any]) -> Update:
    return change.where(key == bindparam("row_id"))


@cache
def _update_many(change: Update, key: Column[Any], names: tuple[str, ...]) -> Update:
    given = (
        func.json_to_recordset(cast(bindparam("rows", type_=Text), JSON))
        .table_valued(*(column(name, key.table.c[name].type) for name in (key.name, *names)))
        .render_derived(with_types=True)
    )
    return change.where(key == given.c[key.name]).values({name: given.c[name] for name in names})
