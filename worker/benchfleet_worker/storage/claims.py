"""Who is using which device of this host. Every worker on it keeps the record, whatever its home or account.

    FOLDER/benchfleet.worker.MARK                         a process; it holds a lock on this, and touches it
    FOLDER/benchfleet.claim.MARK.TOKEN.RESOURCE.CLAIM     a claim of one of its attempts

Each side writes its claims before it looks for another's, so a frozen process can keep no lock.
The claims of a dead or frozen process are void once its programs have been ended.
"""

import atexit
import fcntl
import hashlib
import logging
import os
import secrets
import stat
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from benchfleet_contract.devices import Claim
from benchfleet_contract.settings import Settings
from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.storage.leftovers import MARK, end_marked
from benchfleet_worker.storage.room import naming_a_full_disk

log = logging.getLogger(__name__)

FROZEN_AFTER_S = 15.0
_PULSE_S = 1.0
_RETRY_MS = 50
_WORKER, _CLAIM = "benchfleet.worker.", "benchfleet.claim."


class Overtaken(LabFault):
    """This process was frozen, and another ended its programs."""


@cache
def lock_folder() -> Path:
    if chosen := Settings().lock_folder:
        return chosen
    # By its mode and not by trying it, so that root and other accounts choose alike.
    usual = Path("/run/lock")
    if not (usual.is_dir() and usual.stat().st_mode & stat.S_IWOTH):
        usual = Path("/tmp")
    if os.access(usual, os.W_OK):
        return usual
    log.warning(
        "%s is read-only, so other workers on this host may not see this one's runs. "
        "Give them all one BENCHFLEET_LOCK_FOLDER.",
        usual,
    )
    try:
        return Path(tempfile.gettempdir())
    except FileNotFoundError:  # The worker then rests, and says why.
        return usual


class _Presence:
    """This process's file. Its time is by the monotonic clock, and it grows a byte when it is overtaken."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{_WORKER}{MARK}"
        self.stops: dict[str, threading.Event] = {}
        folder.mkdir(parents=True, exist_ok=True)
        self._file, unlocked = tempfile.mkstemp(prefix=".benchfleet-", dir=folder)
        os.fchmod(self._file, 0o666)  # Another account's worker may have to overtake it.
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._touch()
        Path(unlocked).replace(self.path)
        atexit.register(self._withdraw)
        threading.Thread(target=self._pulse, name="presence", daemon=True).start()

    @property
    def times_overtaken(self) -> int:
        return os.fstat(self._file).st_size

    def _touch(self) -> None:
        os.utime(self._file, (time.monotonic(),) * 2)

    def _pulse(self) -> None:
        known = 0
        while os.fstat(self._file).st_nlink:
            time.sleep(_PULSE_S)
            with suppress(OSError):
                self._touch()
            if known != (known := self.times_overtaken):
                for stop in list(self.stops.values()):
                    stop.set()

    def _withdraw(self) -> None:
        with suppress(OSError):
            self.path.unlink()


_present: dict[Path, _Presence] = {}
_claiming = threading.Lock()


@contextmanager
def claimed(
    folder: Path, claims: Mapping[str, Claim], stop: threading.Event, on_wait: Callable[[], None]
) -> Iterator[None]:
    """Hold every claim, with nothing of a dead worker's running. Raises Overtaken if they were lost."""
    token, wanted = secrets.token_hex(8), _by_digest(claims)
    files = [folder / f"{_CLAIM}{MARK}.{token}.{resource}.{claim}" for resource, claim in wanted.items()]
    with naming_a_full_disk(folder):
        if not (presence := _take(folder, files, wanted, token)):
            on_wait()
            while not (presence := _take(folder, files, wanted, token)):
                if stop.wait((_RETRY_MS / 2 + secrets.randbelow(_RETRY_MS)) / 1000):
                    raise Stopped
    before, presence.stops[token] = presence.times_overtaken, stop
    try:
        yield
    finally:
        del presence.stops[token]
        _remove(files)
        if presence.times_overtaken != before:
            raise Overtaken("The worker was frozen during the run, and another one took its device over")


def are_free(folder: Path, resources: Iterable[str]) -> bool:
    """Whether nobody has a claim on any of them just now."""
    rivals = _rivals(_names(folder), _by_digest(dict.fromkeys(resources, "exclusive")), None)
    return not any(_is_alive(folder / f"{_WORKER}{mark}") for mark in rivals)


def _take(folder: Path, files: list[Path], wanted: Mapping[str, Claim], token: str) -> _Presence | None:
    with _claiming:
        if folder not in _present or not _present[folder].path.exists():
            _present[folder] = _Presence(folder)
        try:
            for file in files:
                file.touch(exist_ok=False)
            names = _names(folder)
            others = {name.split(".")[2] for name in names} - {MARK}
            living = {MARK} | {mark for mark in others if not _clear_if_dead(folder, mark, names)}
            rivals = _rivals(names, wanted, token) & living
            if MARK not in rivals and all(_overtake(folder, mark) for mark in rivals):
                return _present[folder]
        except BaseException:
            _remove(files)
            raise
        _remove(files)
        return None


def _by_digest(claims: Mapping[str, Claim]) -> dict[str, Claim]:
    return {hashlib.sha256(resource.encode()).hexdigest()[:16]: claim for resource, claim in claims.items()}


def _names(folder: Path) -> list[str]:
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        return [entry.name for entry in entries if entry.name.startswith((_WORKER, _CLAIM))]
    return []


def _rivals(names: Iterable[str], wanted: Mapping[str, Claim], own_token: str | None) -> set[str]:
    """The marks of the processes whose claims clash with these."""
    claims = (parts[2:] for name in names if len(parts := name.split(".")) == 6)
    return {
        mark
        for mark, token, resource, claim in claims
        if token != own_token and resource in wanted and "exclusive" in (claim, wanted[resource])
    }


@contextmanager
def _opened(path: Path, mode: int) -> Iterator[int]:
    """Any account may have put it there."""
    descriptor = os.open(path, mode | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _is_alive(path: Path) -> bool:
    try:
        with _opened(path, os.O_RDONLY) as file:
            # Shared, so that another worker which is asking doesn't look like the owner.
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _clear_if_dead(folder: Path, mark: str, names: Iterable[str]) -> bool:
    path = folder / f"{_WORKER}{mark}"
    if _is_alive(path):
        return False
    with suppress(FileNotFoundError):
        end_marked(mark, path.lstat().st_uid)
    _remove(folder / name for name in names if name.split(".")[2] == mark)
    return True


def _overtake(folder: Path, mark: str) -> bool:
    """If it is frozen. It is told before its programs are ended, so it never blames their jobs."""
    with suppress(OSError), _opened(folder / f"{_WORKER}{mark}", os.O_WRONLY) as file:
        found = os.fstat(file)
        # Once it has been told, its time is the wall clock's until it wakes.
        if abs(time.monotonic() - found.st_mtime) > FROZEN_AFTER_S and found.st_nlink == 1:
            if time.monotonic() > found.st_mtime:
                os.ftruncate(file, found.st_size + 1)
            end_marked(mark, found.st_uid)
            return True
    return False


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        with suppress(OSError):  # Gone, or another account's.
            file.unlink()
