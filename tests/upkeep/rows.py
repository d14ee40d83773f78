"""Reading a database with nothing of ours in between."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import psycopg
from sqlalchemy import JSON, MetaData, NullPool, create_engine, select

from benchfleet_contract.settings import Settings


def every_row(url):
    """By table, in the order of its key. A JSON column comes with whether it is NULL."""
    with create_engine(url, poolclass=NullPool).connect() as connection:
        found = MetaData()
        found.reflect(connection)
        return {name: _rows(connection, table) for name, table in found.tables.items()}


def _rows(connection, table):
    nulls = [each.is_(None).label(f"{each.name} is NULL") for each in table.c if isinstance(each.type, JSON)]
    rows = connection.execute(select(table, *nulls).order_by(*table.primary_key)).mappings()
    return [{name: _in_utc(value) for name, value in row.items()} for row in rows]


def _in_utc(value):
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) and not value.tzinfo else value


def load_dump(url, text):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.executescript(text)
    else:
        with psycopg.connect(url.replace("+psycopg", "")) as connection:
            connection.execute(text)


def as_far_as(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return new


def settings_of(url, home, **more):
    return Settings(home=home, database_url=url, **more)
