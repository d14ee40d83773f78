"""The coordinators of one database: who is there, who leads, and what they tell each other."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

from filelock import FileLock, Timeout
from sqlalchemy import Row, func, select, text

from benchfleet.store.database import WRITER_LOCK, Database, Transaction
from benchfleet_contract.errors import BenchfleetError, UnavailableError

_PAUSE_S = 0.1
# Advisory locks with two keys. The second is the lab's, since a database's schemas may hold several labs.
_PRESENT, _LEAD = 0x62660001, 0x62660002
_LAB = "'lab_state'::regclass::oid::int"
_HOLDS = (
    "pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted AND {}) "
    "AND datname = current_database()"
)
_IS_PRESENT = _HOLDS.format(f"objsubid = 2 AND classid = {_PRESENT} AND objid = 'lab_state'::regclass::oid")
_IS_WRITING = _HOLDS.format(
    f"objsubid = 1 AND classid = {WRITER_LOCK >> 32} AND objid = {WRITER_LOCK % 2**32}"
)
_OTHERS = text(
    f"""SELECT pid, application_name AS name, {_IS_PRESENT} AS is_present,
        wait_event_type = 'Client' AS is_awaited,
        abs(extract(epoch FROM clock_timestamp() - state_change))::float8 AS silent_s
    FROM pg_stat_activity WHERE application_name <> :own AND ({_IS_PRESENT} OR {_IS_WRITING})"""
)
_CUT_OFF = text(
    """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
    AND (pid = :pid OR application_name = :name)"""
)


class Membership(Protocol):
    """One process's. Any call may raise UnavailableError, and the membership is then over."""

    def others(self) -> set[str]:
        """The other coordinators' names."""

    def cut_off_frozen(self, patience_s: float) -> list[str]:
        """End the connections, and so the locks, of those that have been silent. Returns their names."""

    def try_to_lead(self) -> Database | None:
        """The database as the leader uses it: it takes no write once this membership is over."""

    def tell(self, message: str) -> None: ...

    def hear(self, wait_s: float) -> list[str]:
        """What the others have told."""


@contextmanager
def joined(database: Database) -> Iterator[Membership]:
    with ExitStack() as held:
        if file := database.file:
            try:
                held.enter_context(FileLock(f"{file.resolve()}.serving", timeout=0, thread_local=False))
            except Timeout:
                raise BenchfleetError(
                    f"`benchfleet serve` is running on {database.address} already. SQLite serves one "
                    "coordinator: stop that one, or give both a PostgreSQL in BENCHFLEET_DATABASE_URL."
                ) from None
            yield _Alone(database)
        else:
            yield _Member(database, held.enter_context(database.session()))


class _Alone:
    def __init__(self, database: Database) -> None:
        self._database = database

    def others(self) -> set[str]:
        return set()

    def cut_off_frozen(self, patience_s: float) -> list[str]:
        return []

    def try_to_lead(self) -> Database:
        return self._database

    def tell(self, message: str) -> None:
        pass

    def hear(self, wait_s: float) -> list[str]:
        # Not time.sleep, which fails under libfaketime.
        threading.Event().wait(min(wait_s, _PAUSE_S))
        return []


class _Member:
    """Its locks belong to one connection, so PostgreSQL frees them the moment that the process dies."""

    def __init__(self, database: Database, session: Transaction) -> None:
        self._database, self._session = database, session
        self._driver: Any = session.connection.driver_connection
        self._fence = secrets.randbits(63)
        locks = f"pg_advisory_lock_shared({_PRESENT}, {_LAB}), pg_advisory_lock({self._fence})"
        self._channel = f"benchfleet_{session.exec_driver_sql(f'SELECT {_LAB}, {locks}').scalar()}"
        session.exec_driver_sql(f"LISTEN {self._channel}")
        # Telling commits, and need not wait for the disk.
        session.exec_driver_sql("SET synchronous_commit = off")

    def others(self) -> set[str]:
        return {row.name for row in self._read_others() if row.is_present}

    def cut_off_frozen(self, patience_s: float) -> list[str]:
        """PostgreSQL's own timeouts don't run while it sends rows, or waits for the rest of a batch."""
        self._database.read_clock(self._session)
        rows = self._read_others()
        present = {row.name for row in rows if row.is_present}
        # A coordinator may write for long, as long as it shows that it lives.
        judged = [row for row in rows if row.is_present or row.name not in present]
        frozen = [row for row in judged if row.is_awaited and row.silent_s > patience_s]
        for row in frozen:
            self._session.execute(_CUT_OFF, {"pid": row.pid, "name": row.name if row.is_present else None})
        return [row.name for row in frozen]

    def try_to_lead(self) -> Database | None:
        has_won = self._session.exec_driver_sql(f"SELECT pg_try_advisory_lock({_LEAD}, {_LAB})").scalar()
        return self._database.fenced(self._fence) if has_won else None

    def tell(self, message: str) -> None:
        self._session.execute(select(func.pg_notify(self._channel, message)))

    def hear(self, wait_s: float) -> list[str]:
        from psycopg import Error

        try:
            told = list(self._driver.notifies(timeout=wait_s, stop_after=1))
            return [each.payload for each in told if each.pid != self._driver.info.backend_pid]
        except Error as error:
            cause = str(error).strip().partition("\n")[0]
            raise UnavailableError(f"The database {self._database.address} can't be used: {cause}") from error

    def _read_others(self) -> Sequence[Row[Any]]:
        return self._session.execute(_OTHERS, {"own": self._database.client_name}).all()
