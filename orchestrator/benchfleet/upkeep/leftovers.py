"""Files that no row refers to: unfinished uploads, and the downloads of commands."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from benchfleet.store.blobs import SHA256


def collect_unfinished(folder: Path, since: float, *, dry_run: bool) -> Iterator[int]:
    """Remove the scratch folders in which nothing was written since then, and yield their sizes."""
    for scratch in folder.glob("*"):
        with suppress(FileNotFoundError):  # Its owner was at work, and has just finished.
            parts = [path.lstat() for path in (scratch, *scratch.rglob("*"))]
            if scratch.is_dir() and max(part.st_mtime for part in parts) < since:
                if not dry_run:
                    shutil.rmtree(scratch)
                yield sum(part.st_size for part in parts[1:])


def collect_downloads(folder: Path, since: float, *, dry_run: bool) -> Iterator[int]:
    """Remove the downloads that were last asked for before then, and yield their sizes."""
    for content in folder.glob("*"):
        if not SHA256.fullmatch(content.name):
            continue
        with suppress(Timeout, FileNotFoundError), FileLock(content.with_suffix(".lock"), timeout=0):
            found = content.stat()
            if found.st_mtime < since:
                if not dry_run:
                    content.with_suffix(".json").unlink(missing_ok=True)
                    content.unlink()
                yield found.st_size
