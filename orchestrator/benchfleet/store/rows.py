"""Typed rows. A class of annotations names a table's or a query's columns, and mypy checks their use."""

from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any, TypeVar, cast, get_type_hints

from sqlalchemy import ColumnElement, Connection, FromClause, ScalarResult, Select, select
from sqlalchemy.sql.selectable import TypedReturnsRows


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


def fetch_light(
    tx: Connection, query: TypedReturnsRows[R], values: Mapping[str, Any] | None = None
) -> Iterator[R]:
    """As Python's own named tuples, for loops that read each field many times. SQLAlchemy's are slower."""
    found = tx.execute(query, values)
    return map(partial(tuple.__new__, _tuple_of(*found.keys())), found.all())


@cache
def _tuple_of(*names: str) -> Any:
    return namedtuple("Light", names)
