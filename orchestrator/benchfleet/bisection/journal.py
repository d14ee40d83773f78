"""What a bisection has finished, in a folder that is named for its arguments and lasts until it ends."""

import fcntl
import hashlib
import json
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from benchfleet_contract.errors import ConflictError
from benchfleet_contract.files import make_private_home, replacing
from benchfleet_contract.pairs import PairedVerdict

_ABANDONED_S = 7 * 24 * 3600


class BuiltCase(BaseModel):
    title: str
    names: list[str]
    """What it is known by in other commits, from the most exact to the least."""
    content: str
    """A hash of its settings and files. Two cases with the same one need no runs to compare."""


class Journal(BaseModel):
    folder: Path = Field(Path(), exclude=True)
    salt: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """Of its sweeps' request ids, by which the sweep that a kill left running is taken up again."""
    checkouts: dict[str, str] = {}
    """Each commit's finished build, the one that was used last at the end."""
    cases: dict[str, list[BuiltCase]] = {}
    broken: dict[str, str] = {}
    """Why, by the commit that doesn't build or the content that doesn't run."""
    verdicts: dict[str, list[PairedVerdict]] = {}
    devices: dict[str, str] = {}

    def save(self) -> None:
        with replacing(self.folder / "journal.json") as file:
            file.write(self.model_dump_json().encode())

    def forget_sweeps(self) -> None:
        self.salt = uuid.uuid4().hex
        self.save()


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


@contextmanager
def open_journal(home: Path, arguments: object) -> Iterator[Journal]:
    """It is removed at the end, unless an error or an interrupt leaves work to take up again."""
    make_private_home(home)
    folder = home.resolve() / "bisect" / digest(arguments)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for other in folder.parent.iterdir():
        with suppress(ConflictError, OSError):
            if other.stat().st_mtime < time.time() - _ABANDONED_S and other != folder:
                with _locked(other):
                    remove_tree(other)
    with _locked(folder):
        try:
            journal = Journal.model_validate_json((folder / "journal.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            journal = Journal()
        journal.folder, is_over = folder, False
        try:
            yield journal
            is_over = True
        finally:
            if is_over or not journal.cases:
                (folder / "journal.json").unlink(missing_ok=True)
                remove_tree(folder)
                with suppress(OSError):
                    folder.parent.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(f"The same bisection is already running, in {folder}.") from None
        yield
    finally:
        os.close(descriptor)


def remove_tree(folder: Path) -> None:
    for parent, names, _ in os.walk(folder):  # Go and Bazel leave folders that can't be written.
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
