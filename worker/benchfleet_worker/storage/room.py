"""Whether a disk can be used, and what a job is told when it can't."""

import errno
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchfleet_contract.sizes import MEGABYTE, describe_size
from benchfleet_worker.faults import JobFault, LabFault

FULL_BELOW_BYTES = 16 * MEGABYTE
LEAST_BYTES = 64 * 1024
"""What even the smallest job needs."""
# The C library's words, which every shell, runtime and Python pass on.
_DISK_ERROR = re.compile(
    "No space left on device|Read-only file system|quota exceeded|I/O error|Input/output error|"
    "Stale file handle|Structure needs cleaning|No usable temporary directory",
    re.IGNORECASE,
)


class DiskFull(LabFault):
    """Its worker or device rests until `needed` bytes can be had."""

    def __init__(self, message: str, needed: int = LEAST_BYTES) -> None:
        super().__init__(message)
        self.needed = min(needed, FULL_BELOW_BYTES)


class TooLarge(JobFault):
    """The disk is sound, and too small for this job. Another may do."""


def refuse_if_too_large(needed: int, free: int, capacity: int, place: str) -> None:
    """`free` counts all that the cache could give up. A disk that is simply full is the lab's fault."""
    if needed > capacity or needed > free >= FULL_BELOW_BYTES:
        raise TooLarge(
            f"This job needs {describe_size(needed)} of disk in {place}, "
            f"but even with the cache emptied only {describe_size(free)} would be free."
        )


@contextmanager
def naming_a_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise DiskFull(
            f"The worker's disk is full: there is no room for {error.filename or folder}."
        ) from error


def names_a_disk_error(error: BaseException) -> bool:
    return bool(_DISK_ERROR.search(str(error)))


def disk_trouble(folder: Path, needed: int, *, try_writing: bool) -> str | None:
    """What keeps the worker from using the folder. Without `try_writing`, asking disturbs no run."""
    try:
        found = os.statvfs(folder)
        free = found.f_bavail * found.f_frsize
        if found.f_flag & os.ST_RDONLY:
            return f"the worker's disk is read-only at {folder}"
        if found.f_blocks and free < needed:
            return f"the worker's disk is full at {folder}"
        if found.f_files and not found.f_favail:
            return f"the worker's disk is full at {folder}: it has no inodes left"
        if not os.access(folder, os.W_OK | os.X_OK):
            return f"the worker may not write in {folder}"
        if try_writing:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.write(bytes(min(needed, LEAST_BYTES)))
                os.fsync(file.fileno())
    except FileNotFoundError:
        return disk_trouble(folder.parent, needed, try_writing=try_writing)
    except OSError as error:
        return f"the worker can't write in {folder}: {error.strerror}"
    return None
