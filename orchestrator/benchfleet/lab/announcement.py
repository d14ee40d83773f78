"""How commands find the `serve` that runs on their home."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from benchfleet_contract.errors import BenchfleetError


class Announcement(BaseModel):
    url: str
    secret: str
    """The owner's. It lasts as long as the server, and only the home's own account can read it."""


def _lock(home: Path) -> FileLock:
    """Held while a server lives, so a file left by a killed one is never believed."""
    return FileLock(home / "locks" / "server.lock")


@contextmanager
def announced(home: Path, announcement: Announcement) -> Iterator[None]:
    path, partial = home / "server.json", home / "server.json.partial"
    try:
        # A command that looks for a server holds the lock for an instant.
        held = _lock(home).acquire(timeout=1)
    except Timeout:
        raise BenchfleetError(f"`benchfleet serve` is running on {home} already.") from None
    with held:
        with open(partial, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(announcement.model_dump_json())
        partial.replace(path)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def running_server(home: Path) -> Announcement | None:
    path = home / "server.json"
    try:
        announcement = Announcement.model_validate_json(path.read_bytes())
        with _lock(home).acquire(blocking=False):
            path.unlink(missing_ok=True)
    except FileNotFoundError:
        return None
    except Timeout:
        return announcement
    return None
