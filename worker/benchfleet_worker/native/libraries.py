"""A runtime's shared library, out of the file that a user or a release brings it in."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from benchfleet_worker.faults import JobFault

ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
"""The last is for a password, or a compression that Python lacks."""


@contextmanager
def opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except ZIP_DAMAGE as error:
        raise JobFault(f"{path.name} is damaged: {error}") from error


def unpack_library(source: Path, folder: Path, globs: Mapping[str, str], lacking: str) -> None:
    """`source` is the library, or a zip in which each file has a glob. The library is the first of them."""
    library = folder / next(iter(globs))
    if not zipfile.is_zipfile(source):
        shutil.copyfile(source, library)
        return
    with opened_zip(source) as archive:
        for name, glob in globs.items():
            if found := [entry for entry in archive.infolist() if fnmatch(f"/{entry.filename}", glob)]:
                # The smaller ones are symbolic links to it.
                member = max(found, key=lambda entry: entry.file_size)
                with archive.open(member) as packed, (folder / name).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
    if not library.exists():
        raise JobFault(f"{source.name} has no {lacking}")
