"""Whether a stored file still has its hash, without reading a large one at every use.

A file that has passed gets a stamp of its inode, size and time. That is an extended attribute, which all of
its hard links share, or else is kept in memory.
"""

import hashlib
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_ATTRIBUTE = "user.benchfleet.checked"
# A failing disk changes content and nothing else.
_TRUSTED_S = 86_400
_in_memory: dict[tuple[int, int], bytes] = {}


def is_intact(path: Path, sha256: str, *, always_read_below: int = 2**20) -> bool:
    """False too if it is absent or can't be read."""
    try:
        found = path.stat()
        if found.st_size >= always_read_below and _stamp_on(path) == _stamp(found, sha256):
            return True
        with path.open("rb") as file:
            is_same = hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False
    if not is_same:
        doubt(path)
    elif found.st_size >= 2**20:
        _put_stamp(path, _stamp(found, sha256))
    return is_same


def vouch_for(path: Path, sha256: str) -> None:
    """For a file that was hashed as it was written."""
    _put_stamp(path, _stamp(path.stat(), sha256))


def doubt(path: Path) -> None:
    """The next check reads it."""
    _put_stamp(path, b"")


def touch(path: Path, sha256: str) -> None:
    """Without that passing for a change, or hiding one."""
    is_stamped = _stamp_on(path) == _stamp(path.stat(), sha256)
    os.utime(path)
    if is_stamped:
        vouch_for(path, sha256)


def _stamp(found: os.stat_result, sha256: str) -> bytes:
    day = int(time.time() // _TRUSTED_S)
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {day} {sha256[:16]}".encode()


def _stamp_on(path: Path) -> bytes | None:
    found = path.stat()
    stamp = _in_memory.get((found.st_dev, found.st_ino))
    if stamp is None and sys.platform == "linux":
        with suppress(OSError):
            return os.getxattr(path, _ATTRIBUTE)
    return stamp


def _put_stamp(path: Path, stamp: bytes) -> None:
    with suppress(FileNotFoundError):
        found = path.stat()
        if sys.platform == "linux":
            with suppress(OSError):
                os.setxattr(path, _ATTRIBUTE, stamp)
                _in_memory.pop((found.st_dev, found.st_ino), None)
                return
        _in_memory[found.st_dev, found.st_ino] = stamp
