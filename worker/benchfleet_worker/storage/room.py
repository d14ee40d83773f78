"""What a job is told when the worker's disk is full."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class DiskFull(OSError):
    """Like any OSError in an attempt, a fault of the lab that says nothing about the device."""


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
