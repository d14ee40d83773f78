"""Writing many rows at once."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC
from functools import cache
from itertools import chain, islice, repeat
from operator import is_not, itemgetter
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Column, Table, Text, Update, bindparam, cast, column, func, insert, text

from benchfleet.store.columns import UtcTime
from benchfleet.store.database import Transaction

_insert_into = cache(insert)
# Each statement waits its turn for Python's lock, but SQLite must journal the pages of a longer one.
_ROWS_PER_STATEMENT = 25


def insert_all(tx: Transaction, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        insert_columns(tx, table, {name: list(map(itemgetter(name), rows)) for name in rows[0]})


def insert_columns(tx: Transaction, table: Table, given: Mapping[str, Sequence[Any]]) -> None:
    """Each column has a value for every row. SQLAlchemy's work for a row costs more than the database's."""
    # Many columns are empty in every row, and each one that is bound costs time.
    columns = {name: values for name, values in given.items() if any(map(is_not, values, repeat(None)))}
    count = max(map(len, columns.values()), default=0)
    if count == 1:
        tx.execute(_insert_into(table), {name: value for name, (value,) in columns.items()})
    elif count and tx.dialect.name == "sqlite":
        _insert_on_sqlite(tx, table, columns, count)
    elif count:
        used = list(map(dict, map(zip, repeat(columns), zip(*columns.values(), strict=True))))
        # One statement with one parameter: the driver's executemany pays for every row.
        source = f"json_populate_recordset(CAST(NULL AS {table.name}), CAST(:rows AS json))"
        statement = f"INSERT INTO {table.name} ({_quoted(columns)}) SELECT {_quoted(columns)} FROM {source}"
        tx.execute(text(statement), {"rows": to_json(used).decode()})


def _insert_on_sqlite(
    tx: Transaction, table: Table, columns: Mapping[str, Sequence[Any]], count: int
) -> None:
    stored = {name: _for_sqlite(table.c[name].type, values) for name, values in columns.items()}
    _, *others = stored
    shared = {name: stored.pop(name)[0] for name in others if _are_equal(stored[name])}
    head = f"INSERT INTO {table.name} ({_quoted([*shared, *stored])}) SELECT {'?, ' * len(shared)}*"
    row, rows = f"({', '.join('?' * len(stored))})", zip(*stored.values(), strict=True)
    size = _ROWS_PER_STATEMENT
    for each, statements in ((size, count // size), (1, count % size)):
        if values := [(*shared.values(), *chain(*islice(rows, each))) for _ in range(statements)]:
            tx.exec_driver_sql(f"{head} FROM (VALUES {', '.join([row] * each)})", values)


def _are_equal(values: Sequence[Any]) -> bool:
    return bool(values[0] == values[-1] and values.count(values[0]) == len(values))


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _for_sqlite(kind: object, values: Sequence[Any]) -> Sequence[Any]:
    """As the column's type would write them."""
    if isinstance(kind, JSON):
        if values[0] in ([], {}) and _are_equal(values):
            return [repr(values[0])] * len(values)
        texts = [to_json(each, ensure_ascii=True).decode() for each in values]
        return [None if each == "null" else each for each in texts] if kind.none_as_null else texts
    if isinstance(kind, UtcTime):
        written = {at: at and at.astimezone(UTC).isoformat(" ", "microseconds")[:-6] for at in set(values)}
        return list(map(written.__getitem__, values))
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
