"""Whole tables as plain values that suit either engine, at any revision of the schema."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql

import benchfleet_migrations
from benchfleet.store import views
from benchfleet.store.database import Database, Transaction
from benchfleet.store.revisions import VERSION, create_newest, revision_of
from benchfleet.store.tables import metadata
from benchfleet_contract.errors import InputError

PlainRow = list[Any]
"""Times are ISO 8601 text. A JSON column is its text, which keeps JSON's null apart from SQL's."""

_ROWS_PER_FETCH = 50  # One row may hold a million samples.


class UnmigratedDatabase(Database):
    """The database as it stands, which an older `serve` may be using."""

    def _prepare(self, home: Path) -> None:
        pass

    def revision(self) -> str | None:
        """None if no lab has been made in it."""
        if self.file and not self.file.exists():
            return None
        with self.read() as tx:
            return revision_of(tx)


class PlainTable:
    def __init__(self, table: sql.Table) -> None:
        self._table = table
        self.name = table.name
        self.columns = [column.name for column in table.c]

    def rows(self, tx: Transaction) -> Iterator[PlainRow]:
        plain = (
            sql.cast(each, sql.Text) if isinstance(each.type, sql.JSON) else each for each in self._table.c
        )
        query = sql.select(*plain).order_by(*self._table.primary_key)
        times = [place for place, each in enumerate(self._table.c) if isinstance(each.type, sql.DateTime)]
        with tx.execute(query.execution_options(yield_per=_ROWS_PER_FETCH)) as found:
            for row in map(list, found):
                for place in times:
                    row[place] = row[place] and _time_text(row[place])
                yield row

    def has_rows(self, tx: Transaction) -> bool:
        return bool(tx.scalar(sql.select(sql.exists().select_from(self._table))))

    def fill(self, tx: Transaction, columns: Sequence[str], batches: Iterable[Sequence[PlainRow]]) -> None:
        """Raises ValueError or TypeError for rows that are not this table's."""
        types = {name: self._table.c[name].type for name in columns}
        times = [name for name, kind in types.items() if isinstance(kind, sql.DateTime)]
        # Left without a type, JSON's text goes to the database as it is.
        targets = [
            sql.column(name, None if isinstance(kind, sql.JSON) else kind) for name, kind in types.items()
        ]
        statement = sql.insert(sql.table(self.name, *targets))
        for batch in batches:
            rows = [dict(zip(columns, row, strict=True)) for row in batch]
            for row in rows:
                row.update(
                    {name: datetime.fromisoformat(row[name]).astimezone(UTC) for name in times if row[name]}
                )
            try:
                tx.execute(statement, rows)
            except sql.exc.StatementError as error:
                if isinstance(error, sql.exc.OperationalError):
                    raise
                cause = str(error.orig).partition("\n")[0]
                raise InputError(f"The database refuses a row of {self.name}: {cause}") from None
        self._continue_numbering(tx)

    def _continue_numbering(self, tx: Transaction) -> None:
        column = self._table.autoincrement_column
        if column is not None and tx.dialect.name == "postgresql":
            sequence = sql.func.pg_get_serial_sequence(self.name, column.name)
            tx.execute(sql.select(sql.func.setval(sequence, sql.func.max(column))))


def tables_of(tx: Transaction, revision: str) -> list[PlainTable]:
    """Each after those that it refers to. Tables that users have put beside the lab's are left out."""
    return [PlainTable(table) for table in _reflect(tx, revision).sorted_tables]


def drop_schema(tx: Transaction, revision: str) -> None:
    views.drop(tx)
    _reflect(tx, revision).drop_all(tx)
    VERSION.drop(tx)


def create_schema(tx: Transaction, revision: str) -> None:
    """With no views, until `bring_up_to_date`."""
    if _is_newest(revision):
        create_newest(tx)
    else:
        benchfleet_migrations.upgrade(tx, revision)


def bring_up_to_date(tx: Transaction, revision: str) -> None:
    if not _is_newest(revision):
        benchfleet_migrations.upgrade(tx)
    views.create(tx)


def _is_newest(revision: str) -> bool:
    return revision == benchfleet_migrations.revisions()[-1]


def _reflect(tx: Transaction, revision: str) -> sql.MetaData:
    names = _table_names(revision)
    found = sql.MetaData()
    found.reflect(tx, only=lambda name, _: name in names)
    return found


def _table_names(revision: str) -> set[str]:
    if _is_newest(revision):
        return set(metadata.tables)
    with sql.create_engine("sqlite://", poolclass=sql.NullPool).begin() as scratch:
        benchfleet_migrations.upgrade(scratch, revision)
        return set(sql.inspect(scratch).get_table_names()) - {VERSION.name}


def _time_text(moment: datetime) -> str:
    return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()
