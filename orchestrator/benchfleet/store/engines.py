"""The database's address, and how connections to SQLite and to PostgreSQL are set up."""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, exc, make_url
from sqlalchemy.engine.interfaces import DBAPIConnection

from benchfleet.store.columns import read_json
from benchfleet_contract.errors import BenchfleetError, InputError, missing_extra, require_sqlite
from benchfleet_contract.redaction import ServiceAddress

# Without these, a server that vanishes in the middle of a write would hold up the lab for hours.
_NOTICE_A_DEAD_SERVER = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}
BUSY_TIMEOUT_S = 60
_LONG_LIST = 100


def address_of(url: str | None, home: Path) -> URL:
    if url is None:
        return URL.create("sqlite", database=str(home / "benchfleet.db"))
    if not url.startswith("sqlite"):
        url = service.url if (service := ServiceAddress.parse(url)) else ""
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError):
        address = URL.create("unreadable")
    if address.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        return address.set(drivername="postgresql+psycopg")
    if address.get_backend_name() == "sqlite" and address.database not in (None, "", ":memory:"):
        return address.set(drivername="sqlite")
    raise InputError(
        "BENCHFLEET_DATABASE_URL must look like postgresql+psycopg://USER:PASSWORD@HOST/NAME or sqlite:///FILE"
    )


def engine_for(address: URL, client_name: str = "benchfleet") -> Engine:
    if address.drivername == "sqlite":
        require_sqlite()
        engine = create_engine(
            address, max_overflow=-1, connect_args={"timeout": BUSY_TIMEOUT_S}, json_deserializer=read_json
        )
        event.listen(engine, "do_connect", lambda *_: _create_private(Path(address.database or "")))
        event.listen(engine, "connect", _prepare_sqlite)
        return engine
    try:
        # No ping before each use: the scheduler's next tick finds a lost server, which renews the whole pool.
        options = {**_NOTICE_A_DEAD_SERVER, "application_name": client_name}
        # The connection that was used last has the statements prepared, and its server's caches warm.
        engine = create_engine(
            address, pool_size=11, pool_use_lifo=True, connect_args=options, json_deserializer=read_json
        )
    except ImportError:
        raise BenchfleetError(missing_extra("PostgreSQL", "postgres")) from None
    event.listen(engine, "connect", _prepare_postgres)
    event.listen(engine, "do_execute", _plan_afresh_for_lists)
    return engine


def _prepare_postgres(connection: DBAPIConnection, _record: object) -> None:
    # Compiling a plan takes longer than any of our queries gains by it.
    connection.cursor().execute("SET jit = off")
    connection.commit()


def _plan_afresh_for_lists(cursor: Any, statement: str, values: Any, _context: object) -> bool:
    """A prepared statement's plan would compare each row with every item, where a fresh one hashes them."""
    is_streamed = hasattr(cursor, "name")  # Those are never prepared.
    given = values.values() if isinstance(values, dict) and not is_streamed else ()
    if has_list := any(type(each) is list and len(each) >= _LONG_LIST for each in given):
        cursor.execute(statement, values, prepare=False)
    return has_list


def _create_private(file: Path) -> None:
    """SQLite would let every account read a new file. Its journals take their mode from it."""
    with suppress(OSError):  # It exists, or SQLite will say what is wrong.
        file.touch(0o600, exist_ok=False)


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # The driver would begin transactions late and never for a read; `Database` begins them itself.
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
