"""Shared and exclusive locks between threads and processes. The kernel frees them when a holder dies."""

import fcntl
import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from benchfleet_contract.devices import Claim
from benchfleet_worker.faults import Stopped
from benchfleet_worker.storage.leftovers import end_leftovers
from benchfleet_worker.storage.room import naming_a_full_disk

_RETRY_S = 0.05


def try_lock(file: IO[bytes], claim: Claim) -> bool:
    """Closing the file frees the lock."""
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if claim == "shared" else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(
    path: Path, claim: Claim, stop: threading.Event, on_wait: Callable[[], None] = lambda: None
) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if not try_lock(file, claim):
            on_wait()
            while not try_lock(file, claim):
                if stop.wait(_RETRY_S):
                    raise Stopped
        yield


@contextmanager
def claimed(
    folder: Path, claims: Mapping[str, Claim], stop: threading.Event, on_wait: Callable[[], None]
) -> Iterator[None]:
    """Hold every claim. Everyone takes them in one order, so nobody deadlocks."""
    with naming_a_full_disk(folder.parent), ExitStack() as held:
        for resource, claim in sorted(claims.items()):
            held.enter_context(locked(_lock_file(folder, resource), claim, stop, on_wait))
        end_leftovers(folder / "workers")  # A lock dies with its worker, but a program may not.
        yield


def are_free(folder: Path, resources: Iterable[str]) -> bool:
    """Whether nobody has a claim on any of them just now."""
    for resource in resources:
        with suppress(FileNotFoundError), _lock_file(folder, resource).open("r+b") as file:
            if not try_lock(file, "exclusive"):
                return False
    return True


def _lock_file(folder: Path, resource: str) -> Path:
    return folder / f"{hashlib.sha256(resource.encode()).hexdigest()[:32]}.lock"
