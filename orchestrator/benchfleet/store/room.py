"""Room on the disk of a SQLite database. Even deleting rows takes some, so a little is kept in reserve."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

_FULL_BYTES = 2**18
# The write-ahead log grows to 4 MB before it is used again from its start.
_RESERVE_BYTES = 6 * 2**20


def is_full(place: Path) -> bool:
    usage = shutil.disk_usage(place)
    return usage.total > 0 and usage.free < _FULL_BYTES


def is_short(place: Path) -> bool:
    return shutil.disk_usage(place).free < 4 * _RESERVE_BYTES


def keep_reserve(database: Path) -> None:
    reserve = _reserve_of(database)
    if not reserve.exists() and not is_short(database):
        with suppress(OSError):  # Then there is less, or none.
            reserve.write_bytes(random.randbytes(_RESERVE_BYTES))  # Zeros could be compressed away.


def spend_reserve(database: Path) -> int:
    """Returns the bytes that it frees."""
    reserve = _reserve_of(database)
    try:
        size = reserve.stat().st_size
        reserve.unlink()
    except FileNotFoundError:
        return 0
    return size


def _reserve_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.reserve")
