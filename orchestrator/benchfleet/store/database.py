"""Opening the database, and its two kinds of transaction."""

import copy
import os
import re
import secrets
import socket
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Self, TypeAlias, cast

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    create_engine,
    event,
    exc,
    inspect,
)

import benchfleet_migrations
from benchfleet.store import room, views
from benchfleet.store.clock import Clock
from benchfleet.store.engines import BUSY_TIMEOUT_S, address_of, engine_for
from benchfleet.store.fair_lock import FairLock
from benchfleet.store.revisions import VERSION, create_newest, revision_of
from benchfleet_contract.errors import (
    BenchfleetError,
    InputError,
    UnavailableError,
    require_sqlite,
)
from benchfleet_contract.files import make_private_home
from benchfleet_contract.uptime import uptime_s

Transaction: TypeAlias = Connection

WRITER_LOCK = 0x62656E6368
_CLOCK = "extract(epoch FROM clock_timestamp())::float8"
# Another coordinator cuts a frozen writer off sooner. With none, it loses the lock in the end.
_TAKE_WRITER_LOCK = (
    f"SELECT {_CLOCK}, pg_advisory_xact_lock({WRITER_LOCK}), "
    "set_config('idle_in_transaction_session_timeout', '5min', true)"
)
_FOR_BULK = {"cache_size": 3500, "temp_store": "MEMORY", "wal_autocheckpoint": 8000}
_TOO_LARGE_TO_INDEX = "54000"
# Workers offer an outcome again every few seconds, so a refusal that lasts is seen again within this.
_REFUSAL_LASTS_S = 6


class Database:
    """One writer at a time, on both engines, so a read followed by a write in `write()` is never a race."""

    def __init__(self, url: str | None, home: Path, *, alone: bool = False) -> None:
        """`alone` keeps others out of a SQLite file, which then opens even on a disk with no room."""
        host = re.sub(r"[^A-Za-z0-9.-]", "", socket.gethostname())[:30]
        self.client_name = f"benchfleet-{host}-{os.getpid()}-{secrets.token_hex(4)}"
        """What PostgreSQL knows this process's connections by."""
        self._engine = engine_for(address_of(url, home), self.client_name)
        self._on_sqlite = self._engine.dialect.name == "sqlite"
        if alone and self._on_sqlite:
            event.listen(self._engine, "connect", _keep_others_out, insert=True)
        # Threads queue here, since SQLite's own wait is a sleep that lasts up to 100 ms.
        self._writer = FairLock()
        self.clock = Clock(is_local=self._on_sqlite)
        self._fence: int | None = None
        # A list, so that a fenced copy shares it.
        self._refusals: list[tuple[str, float]] = []
        self._prepare(home)

    @property
    def address(self) -> str:
        return _shown(self._engine.url)

    @property
    def file(self) -> Path | None:
        """SQLite's."""
        return Path(self._engine.url.database or "") if self._on_sqlite else None

    @property
    def refusal(self) -> str | None:
        """Why the database has just refused a write, such as a full disk."""
        return next((cause for cause, until in self._refusals if time.monotonic() < until), None)

    def fenced(self, lock: int | None) -> Self:
        """This database, for writing only while some connection holds that advisory lock. None lifts that."""
        fenced = copy.copy(self)
        fenced._fence = lock
        return fenced

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """A consistent snapshot."""
        with self._connect() as connection:
            if self._on_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection
            if not self._on_sqlite:
                connection.commit()  # On a rollback, the driver forgets every prepared statement.

    @contextmanager
    def read_once(self) -> Iterator[Transaction]:
        """For a single query, which needs no snapshot and so saves two round trips."""
        with self._connect() as connection:
            yield (
                connection if self._on_sqlite else connection.execution_options(isolation_level="AUTOCOMMIT")
            )

    @contextmanager
    def write(self, *, durable: bool = True, bulk: bool = False) -> Iterator[Transaction]:
        """What a power cut may take without harm, such as progress, need not wait for the disk."""
        with self._writer, self._connect() as connection, _roomy(connection, bulk and self._on_sqlite):
            try:
                if self._on_sqlite:
                    connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    self._take_writer_lock(connection, durable)
                yield connection
                connection.commit()
            except exc.DBAPIError as error:
                if not (error.connection_invalidated or _is_about_a_value(error)):
                    self._refusals[:] = [(_cause(error), time.monotonic() + _REFUSAL_LASTS_S)]
                raise

    @contextmanager
    def session(self) -> Iterator[Connection]:
        """A connection for locks that outlast transactions. They end with it."""
        with self._connect() as connection:
            try:
                yield connection.execution_options(isolation_level="AUTOCOMMIT")
            finally:
                connection.invalidate()

    def read_clock(self, connection: Connection) -> None:
        if not self._on_sqlite:
            asked_at = uptime_s()
            self.clock.correct(connection.exec_driver_sql(f"SELECT {_CLOCK}").scalar_one(), asked_at)

    def _take_writer_lock(self, connection: Connection, durable: bool) -> None:
        """One round trip also reads the clock and, once the lock is held, tries the fence."""
        hurry = "" if durable else ", set_config('synchronous_commit', 'off', true)"
        is_fenced = "false" if self._fence is None else f"pg_try_advisory_xact_lock_shared({self._fence})"
        asked_at = uptime_s()
        # The driver's own BEGIN would cost a round trip. One within a query takes in what came before it.
        connection.execution_options(isolation_level="AUTOCOMMIT")
        row = connection.exec_driver_sql(f"{_TAKE_WRITER_LOCK}{hurry}, {is_fenced}; BEGIN").one()
        self.clock.correct(row[0], asked_at)
        if row[-1]:
            raise UnavailableError("This coordinator has lost the lead, so it wrote nothing.")

    @contextmanager
    def write_slice(self, *, durable: bool = True) -> Iterator[Transaction]:
        """One of a long run of writes. On SQLite, other processes poll for the lock, so they get a gap."""
        with self.write(durable=durable) as tx:
            began = time.monotonic()
            yield tx
        if self._on_sqlite:
            time.sleep(time.monotonic() - began)

    def checkpoint(self) -> None:
        """Give the disk back what SQLite's write-ahead log takes, unless a reader needs it just now."""
        if self._on_sqlite:
            with suppress(UnavailableError), self._writer, self._connect() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 100")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")

    def check(self) -> None:
        with self.read_once() as connection:
            connection.execute(VERSION.select())

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.ProgrammingError):
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if _is_about_a_value(error):
                raise InputError(f"The database can't hold that value: {_cause(error)}") from error
            raise UnavailableError(
                f"The database {self.address} can't be used: {_cause(error)}{_if_full(self.file)}"
            ) from error

    def _prepare(self, home: Path) -> None:
        make_private_home(home)
        # Switching a new SQLite file to WAL fails at once, without waiting, if two processes try it.
        with FileLock(home / "locks" / "database.lock") if self._on_sqlite else nullcontext():
            self._migrate()

    def _migrate(self) -> None:
        known = benchfleet_migrations.revisions()
        with self.read() as tx:
            found = revision_of(tx)
            self.read_clock(tx)
        if found is not None and found not in known:
            raise BenchfleetError(
                f"A newer benchfleet wrote the database {self.address} (schema {found}). Upgrade this one."
            )
        if found == known[-1]:
            return
        with self.write() as tx:
            if revision_of(tx) == known[-1]:  # Another coordinator was starting too.
                return
            if inspect(tx).has_table(VERSION.name):
                views.drop(tx)
                benchfleet_migrations.upgrade(tx)
            else:
                create_newest(tx)
            views.create(tx)


def inspect_database(url: str | None, home: Path) -> str:
    """Say what state the database is in, without making or migrating it."""
    address = address_of(url, home)
    shown = _shown(address)
    if address.drivername == "sqlite":
        require_sqlite()
        file = Path(address.database or "")
        if not file.exists():
            if url and not file.parent.is_dir():
                raise UnavailableError(f"{shown} can't be made: there is no folder {file.parent}")
            return f"{shown} will be made on first use"
    engine = create_engine(address) if address.drivername == "sqlite" else engine_for(address)
    try:
        with engine.connect() as connection:
            found = revision_of(connection)
    except exc.DBAPIError as error:
        raise UnavailableError(
            f"{shown} can't be used: {_cause(error)}{_if_full(database_file(url, home))}"
        ) from error
    finally:
        engine.dispose()
    if found is not None and found not in benchfleet_migrations.revisions():
        raise BenchfleetError(f"A newer benchfleet wrote {shown} (schema {found}). Upgrade this one.")
    return f"{shown} answers" + ("" if found else "; its tables will be made on first use")


def database_file(url: str | None, home: Path) -> Path | None:
    address = address_of(url, home)
    return Path(address.database or "") if address.drivername == "sqlite" else None


def shared_database(url: str | None, home: Path) -> str | None:
    """The database's address, if it is one that several coordinators can use."""
    address = address_of(url, home)
    return None if address.drivername == "sqlite" else _shown(address)


def _cause(error: exc.SQLAlchemyError) -> str:
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


def _if_full(file: Path | None) -> str:
    """SQLite may call it an I/O error."""
    is_full = file and file.exists() and room.is_full(file)
    return ". Its disk is full: free some space, or run `benchfleet gc`." if is_full else ""


def _is_about_a_value(error: exc.SQLAlchemyError) -> bool:
    code = getattr(getattr(error, "orig", None), "sqlstate", None)
    return isinstance(error, exc.DataError) or code == _TOO_LARGE_TO_INDEX


def _shown(address: URL) -> str:
    return address.set(query={}).render_as_string(hide_password=True)


@contextmanager
def _roomy(connection: Connection, wanted: bool) -> Iterator[None]:
    """Each row of a batch changes another page of an index. SQLite would write those out again and again."""
    if not wanted:
        yield
        return
    driver = cast(sqlite3.Connection, connection.connection.driver_connection)
    usual = {name: driver.execute(f"PRAGMA {name}").fetchone()[0] for name in _FOR_BULK}
    try:
        for name, value in _FOR_BULK.items():
            driver.execute(f"PRAGMA {name} = {value}")
        yield
    finally:
        with suppress(sqlite3.Error):  # The write's own error says more.
            driver.rollback()
            for name, value in usual.items():
                driver.execute(f"PRAGMA {name} = {value}")


def _keep_others_out(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
