"""How commands find the `serve` that runs on their home, or each of several."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from benchfleet_contract.errors import BenchfleetError


class Announcement(BaseModel):
    url: str
    secret: str
    """The owner's. It lasts as long as the home's servers, and only the home's own account can read it."""
    host: str = Field(default_factory=socket.gethostname)
    shares_with: str | None = None
    """The database of those that may run beside it. None on SQLite."""


def _lock(path: Path) -> FileLock:
    """Held while a server lives, so a file left by a killed one is never believed."""
    return FileLock(path.parent / "locks" / f"{path.stem}.lock")


@contextmanager
def announced(home: Path, announcement: Announcement) -> Iterator[None]:
    for number in count(1):
        path = home / ("server.json" if number == 1 else f"server-{number}.json")
        try:
            # A command that looks for a server holds the lock for an instant.
            held = _lock(path).acquire(timeout=1)
            break
        except Timeout:
            if not announcement.shares_with:
                raise _taken(home) from None
    with held:
        path.unlink(missing_ok=True)
        if any(not each.shares_with or each.shares_with != announcement.shares_with for each in _live(home)):
            raise _taken(home)
        partial = path.with_suffix(".json.partial")
        with open(partial, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(announcement.model_dump_json())
        partial.replace(path)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def running_server(home: Path) -> Announcement | None:
    """Of several, its `url` has each one's address. Those on another host that shares the home come last."""
    live = sorted(_live(home), key=lambda each: each.host != socket.gethostname())
    if not live:
        return None
    alike = [each.url for each in live if (each.host, each.secret) == (live[0].host, live[0].secret)]
    return live[0].model_copy(update={"url": ",".join(alike)})


def _live(home: Path) -> Iterator[Announcement]:
    for path in [home / "server.json", *sorted(home.glob("server-*.json"))]:
        try:
            announcement = Announcement.model_validate_json(path.read_bytes())
            with _lock(path).acquire(blocking=False):
                path.unlink(missing_ok=True)
        except FileNotFoundError:
            continue
        except Timeout:
            yield announcement


def _taken(home: Path) -> BenchfleetError:
    return BenchfleetError(
        f"`benchfleet serve` is running on {home} already. A lab on SQLite has one coordinator: "
        "several need the same PostgreSQL in BENCHFLEET_DATABASE_URL."
    )
