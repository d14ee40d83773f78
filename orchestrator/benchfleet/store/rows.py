"""Typed rows. A class of annotations names a table's or a query's columns, and mypy checks their use."""

from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any, TypeVar, cast, get_type_hints

from sqlalchemy import ColumnElement, Connection, FromClause, ScalarResult, Select, exc, select
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.selectable import TypedReturnsRows

_ROWS_AT_ONCE = 5000


class Row:
    """It has no instances: at run time a row is SQLAlchemy's named tuple."""

    _asdict: Callable[[], dict[str, Any]]


R = TypeVar("R", bound=Row)


def fields(row: type[Row]) -> dict[str, Any]:
    return {name: hint for name, hint in get_type_hints(row).items() if name != "_asdict"}


def select_as(row: type[R], *tables: FromClause, **named: ColumnElement[Any]) -> Select[R]:
    """Each field is the expression of its name, or else that column of the first table that has one."""
    columns = {name: each for table in reversed(tables) for name, each in table.c.items()}
    columns |= {name: each.label(name) for name, each in named.items()}
    return cast(Select[R], select(*(columns[name] for name in fields(row))))


def fetch(
    tx: Connection, query: TypedReturnsRows[R], values: Mapping[str, Any] | None = None
) -> ScalarResult[R]:
    return cast(ScalarResult[R], tx.execute(query, values))


def fetch_columns(
    tx: Connection, query: Select[Any], values: Mapping[str, Any] | None = None
) -> Iterator[dict[str, Sequence[Any]]]:
    """Some rows at a time, straight from the driver. An empty column needs no converting."""
    with tx.execute(query, values) as found:
        converters = [
            column.type.dialect_impl(tx.dialect).result_processor(tx.dialect, described[1])
            for column, described in zip(query.selected_columns, found.cursor.description, strict=True)
        ]
        while rows := _next_rows(tx, found.cursor):
            yield {
                name: list(map(convert, own)) if convert and own.count(None) < len(own) else own
                for name, convert, own in zip(found.keys(), converters, zip(*rows, strict=True), strict=True)
            }


def _next_rows(tx: Connection, cursor: DBAPICursor) -> Sequence[Any]:
    """SQLite reads only when it is asked for rows, and its errors must be those that `Database` explains."""
    kind = tx.dialect.loaded_dbapi.Error
    try:
        return cursor.fetchmany(_ROWS_AT_ONCE)
    except kind as error:
        raise exc.DBAPIError.instance(None, None, error, kind) from error


def fetch_light(tx: Connection, query: Select[R], values: Mapping[str, Any] | None = None) -> list[R]:
    """As Python's own named tuples, for loops that read each field many times. SQLAlchemy's are slower."""
    return list(chain.from_iterable(map(light_rows, fetch_columns(tx, query, values))))


def fetch_values(tx: Connection, query: Select[Any], values: Mapping[str, Any] | None = None) -> list[Any]:
    """Those of a query of one column."""
    return list(
        chain.from_iterable(own for some in fetch_columns(tx, query, values) for own in some.values())
    )


def light_rows(columns: Mapping[str, Sequence[Any]]) -> Iterator[Any]:
    return map(tuple.__new__, repeat(_tuple_of(*columns)), zip(*columns.values(), strict=True))


@cache
def _tuple_of(*names: str) -> Any:
    return namedtuple("Light", names)
