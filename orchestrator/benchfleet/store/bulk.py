"""Writing many rows at once."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Table, insert, text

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
