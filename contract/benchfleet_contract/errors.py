"""Every error that benchfleet raises on purpose. The message is written for the user."""

from collections.abc import Mapping
from typing import Any


class BenchfleetError(Exception):
    """The root. The command line prints the message alone and exits 1."""

    def __str__(self) -> str:
        from benchfleet_contract.redaction import redact  # Every command imports this module first.

        # Messages reach listings, pages and notifications, and may quote a signed address.
        return redact(super().__str__())


class InputError(BenchfleetError):
    """The request itself is wrong. The command line exits 2."""


class NotFoundError(InputError):
    """The request names something that doesn't exist."""


class AccessError(BenchfleetError):
    """The token is missing, revoked, or of a role that may not do this."""


class ConflictError(BenchfleetError):
    """The request came too late: the thing has moved on, or someone else holds it."""


class UnavailableError(BenchfleetError):
    """The coordinator, database or broker did not answer. Trying again may work."""


class JobsFailedError(BenchfleetError):
    """A run's job failed or was cancelled."""

    results: Any
    """What `Client.run` would return: the other jobs' results, with `failed`, `skipped` and `sweep`."""


class BusyError(UnavailableError):
    """A download's server answers that it is overloaded or at fault."""

    def __init__(self, message: str, retry_after_s: float) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class RefusedError(InputError):
    """A download's server has no such file, or won't give it."""

    def __init__(self, message: str, status: int, headers: Mapping[str, str]) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers


def missing_extra(need: str, extra: str) -> str:
    # pip adds the extra to the benchfleet that is installed, wherever that came from.
    return f'{need} needs the "{extra}" extra: pip install "benchfleet[{extra}]"'


def require_sqlite() -> None:
    """Our statements use RETURNING, which an older SQLite calls a syntax error."""
    import sqlite3

    if sqlite3.sqlite_version_info < (3, 35):
        raise BenchfleetError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and benchfleet needs 3.35 or newer. "
            "Install benchfleet in a Python that brings its own, such as uv's or conda's."
        )
