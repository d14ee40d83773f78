"""Ending the programs that a killed worker left on this host.

Each worker process holds a lock on a file named by its mark, and every program that it starts inherits the
mark as a variable. A file that nobody holds is therefore a dead worker's, and names what must be ended.
"""

import atexit
import fcntl
import os
import secrets
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from benchfleet_worker.faults import LabFault

MARK_VARIABLE = "BENCHFLEET_STARTED_BY"
MARK = secrets.token_hex(8)
_END_WITHIN_S = 10.0

_held: dict[Path, IO[bytes]] = {}
_checking = threading.Lock()


def end_leftovers(folder: Path) -> None:
    """Enrol this process, and return once nothing of a dead one runs. As a rule, it only lists a folder."""
    with _checking:
        marks = [path.name for path in folder.iterdir()] if folder.is_dir() else []
        if MARK not in marks:
            _enrol(folder)
        for mark in marks:
            if mark != MARK and mark.isalnum():
                with suppress(FileNotFoundError, BlockingIOError), (folder / mark).open("rb") as file:
                    # Shared, so that another worker which is clearing up doesn't look like the owner.
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    _end_marked(mark)
                    (folder / mark).unlink()


def _enrol(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if earlier := _held.pop(folder, None):
        earlier.close()
    unlocked = folder / f".{MARK}"
    _held[folder] = unlocked.open("ab")
    fcntl.flock(_held[folder], fcntl.LOCK_EX)
    unlocked.replace(folder / MARK)


@atexit.register
def _withdraw() -> None:
    for folder, file in _held.items():
        with suppress(OSError), file:
            (folder / MARK).unlink()


def _end_marked(mark: str) -> None:
    deadline = time.monotonic() + _END_WITHIN_S
    while found := _marked(mark):
        if time.monotonic() > deadline:
            raise LabFault(f"Process {found[0]}, which a killed worker left on this host, will not die")
        for pid in found:
            with suppress(ProcessLookupError, PermissionError):
                # The whole group, since Chromium's children write over their variables.
                if (group := os.getpgid(pid)) != os.getpgrp():
                    os.killpg(group, signal.SIGKILL)
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.02)


def _marked(mark: str) -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # Gone, or another account's.
            if f"{MARK_VARIABLE}={mark}".encode() in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
    return [pid for pid in found if pid != os.getpid()]
