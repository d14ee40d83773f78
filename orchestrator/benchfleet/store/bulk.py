"""Writing many rows at once."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Column, Table, Update, bindparam, cast, column, func, insert, literal, text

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
    tx: Transaction, change: Update, key: Column[Any], rows: Mapping[Any, Mapping[str, object]]
) -> int:
    """Make the change to each key's row, with its own values too. Returns how many it applied to."""
    if not rows:
        return 0
    if tx.dialect.name != "postgresql" or len(rows) == 1:
        listed = [{"row_id": row_id, **own} for row_id, own in rows.items()]
        return tx.execute(change.where(key == bindparam("row_id")), listed).rowcount
    names = list(next(iter(rows.values())))
    as_json = to_json([{key.name: row_id, **own} for row_id, own in rows.items()]).decode()
    given = (
        func.json_to_recordset(cast(literal(as_json), JSON))
        .table_valued(*(column(name, key.table.c[name].type) for name in (key.name, *names)))
        .render_derived(with_types=True)
    )
    change = change.where(key == given.c[key.name]).values({name: given.c[name] for name in names})
    return tx.execute(change).rowcount
