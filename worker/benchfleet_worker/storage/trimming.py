"""The size limit of each folder of runtime builds."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchfleet_contract.settings import Settings


def over_limit(folders: Iterable[Path]) -> list[Path]:
    """Those left over once the most recently touched have filled BENCHFLEET_BUILDS_GB."""
    measured = []
    for folder in folders:
        with suppress(FileNotFoundError):  # Another process is removing it.
            size = sum(path.lstat().st_size for path in folder.rglob("*"))
            measured.append((folder.stat().st_mtime_ns, size, folder))
    room, surplus = Settings().builds_gb * 2**30, []
    for _, size, folder in sorted(measured, reverse=True):
        room -= size
        if room < 0:
            surplus.append(folder)
    return surplus
