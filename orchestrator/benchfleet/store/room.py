"""Room on the disk of a SQLite database. Even deleting rows takes some, so a little is kept in reserve."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

_FULL_BYTES = 2**18
_MB = 2**20
# The write-ahead log grows to 4 MB before it is used again from its start.
_RESERVE_BYTES = 6 * _MB
# A result of a million samples takes 8 MB in the log, and as much again in the database.
_LARGE_RESERVE_BYTES, _PLENTY_BYTES = 24 * _MB, 2048 * _MB
_LEFT_BESIDE_BYTES = 18 * _MB


def is_full(place: Path) -> bool:
    usage = shutil.disk_usage(place)
    return usage.total > 0 and usage.free < _FULL_BYTES


def is_short(place: Path) -> bool:
    return shutil.disk_usage(place).free < 4 * _RESERVE_BYTES


def keep_reserve(database: Path) -> None:
    """It grows as the disk begins to fill."""
    reserve = _reserve_of(database)
    with suppress(OSError):  # Then there is less, or none.
        kept = reserve.stat().st_size if reserve.exists() else 0
        free = shutil.disk_usage(database).free + kept
        sizes = [_RESERVE_BYTES] if free > _PLENTY_BYTES else [_LARGE_RESERVE_BYTES, _RESERVE_BYTES]
        wanted = next((size for size in sizes if free - size >= _LEFT_BESIDE_BYTES), 0)
        if kept < wanted:
            with reserve.open("ab") as file:
                # Zeros could be compressed away.
                file.writelines(random.randbytes(_MB) for _ in range(kept, wanted, _MB))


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
