"""A lock on a file that a frozen process can't keep."""

import fcntl
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchfleet_contract.errors import UnavailableError

PATIENCE_S = 3.0
_RENEW_S, _LONGEST_PAUSE_S = 0.25, 0.05


@contextmanager
def file_lease(path: Path, *, brief: bool = False) -> Iterator[Callable[[], None]]:
    """Yields a check, for before a change, which raises if the lock was lost meanwhile.

    The holder touches the file, unless it is `brief`. A waiter replaces a file that has long been still.
    """
    descriptor, released = _acquire(path), threading.Event()

    def renew() -> None:
        while not released.wait(_RENEW_S):
            _touch(descriptor)

    def require_held() -> None:
        if not _is_at(descriptor, path):
            raise UnavailableError(f"This process stood still, and another has taken its lock on {path}.")

    renewing = threading.Thread(target=renew, name="file lease", daemon=True)
    try:
        if not brief:
            renewing.start()
        yield require_held
    finally:
        released.set()
        if renewing.is_alive():
            renewing.join()
        os.close(descriptor)


def _acquire(path: Path) -> int:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            if _wait_for(descriptor, path):
                _touch(descriptor)
                return descriptor
        except BaseException:
            os.close(descriptor)
            raise
        os.close(descriptor)


def _wait_for(descriptor: int, path: Path) -> bool:
    """False once the file has been replaced. Pauses are counted, since the waiter may be frozen too."""
    touched_at, still_s, pause_s = None, 0.0, 0.001
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return _is_at(descriptor, path)
        before, touched_at = touched_at, os.fstat(descriptor).st_mtime_ns
        still_s = still_s + pause_s if touched_at == before else 0
        if not _is_at(descriptor, path):
            return False
        if still_s > PATIENCE_S:
            path.unlink(missing_ok=True)
            return False
        pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
        threading.Event().wait(pause_s)


def _touch(descriptor: int) -> None:
    with suppress(OSError):
        os.utime(descriptor)


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
