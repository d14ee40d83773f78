"""What a job is told when a disk lacks room."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchfleet_contract.sizes import MEGABYTE, describe_size
from benchfleet_worker.faults import JobFault

_FULL_BELOW_BYTES = 16 * MEGABYTE


class DiskFull(OSError):
    """Like any OSError in an attempt, a fault of the lab that says nothing about the device."""


def refuse_if_too_large(needed: int, free: int, capacity: int, place: str) -> None:
    """`free` counts all that the cache could give up. A disk that is simply full is the lab's fault."""
    if needed > capacity or needed > free >= _FULL_BELOW_BYTES:
        raise JobFault(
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
            f"The worker's disk is full: there is no room for {error.filename or folder}. "
            "Jobs will run there again as soon as there is."
        ) from error
