"""Shared and exclusive locks between threads and processes. The kernel frees them when a holder dies."""

import fcntl
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from benchfleet_contract.devices import Claim
from benchfleet_contract.uptime import boot_id
from benchfleet_worker.faults import Stopped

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


class NameLock:
    """Proves that a worker's earlier process has ended. A copy of the file proves nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: IO[bytes] | None = None
        self._name: str | None = None

    def hold(self) -> str | None:
        """What this very file is known by, on this boot. None while it can't be had."""
        with suppress(OSError):
            if not self._name:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                # Not for writing, or the disk could not be remounted.
                self._file = self._file or os.fdopen(
                    os.open(self._path, os.O_RDONLY | os.O_CREAT, 0o600), "rb"
                )
                if try_lock(self._file, "exclusive"):
                    found = os.fstat(self._file.fileno())
                    self._name = f"{boot_id()} {found.st_dev} {found.st_ino}"
        return self._name

    def release(self) -> None:
        if self._file:
            self._file.close()
        self._file = self._name = None
