"""Writing many rows at once."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Column, Table, Text, Update, bindparam, cast, column, func, insert, text

from benchfleet.store.database import Transaction

_insert_into = cache(insert)


def insert_all(tx: Transaction, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if not rows:
        return
    # Many columns are empty in every row, and each one that is bound costs time.
    used = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    rows = [{name: row[name] for name in used} for row in rows]
    if tx.dialect.name == "postgresql" and len(rows) > 1:
        # One statement with one parameter: the driver's executemany pays for every row.
        names = ", ".join(f'"{name}"' for name in used)
        source = f"json_populate_recordset(CAST(NULL AS {table.name}), CAST(:rows AS json))"
        statement = text(f"INSERT INTO {table.name} ({names}) SELECT {names} FROM {source}")
        tx.execute(statement, {"rows": to_json(rows).decode()})
    else:
        tx.execute(_insert_into(table), rows)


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
