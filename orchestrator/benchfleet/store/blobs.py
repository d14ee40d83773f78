"""The coordinator's folder of files, each named by its SHA-256.

A file's modification time is when it was last asked for, and collection goes by that.
"""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from benchfleet_contract import integrity
from benchfleet_contract.errors import InputError, NotFoundError, UnavailableError
from benchfleet_contract.file_leases import file_lease

SHA256 = re.compile("[0-9a-f]{64}")
# Far less than the shortest time that a file is kept for, so no file this fresh is about to go.
_FRESH_S = 60
_RESERVED_S = 86_400
# Whoever offers a file has just hashed it, so hashing one this small again costs them little more.
_ALWAYS_READ_BYTES = 64 * 2**20


class BlobStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.incoming = folder / "incoming"
        self.incoming.mkdir(parents=True, exist_ok=True)
        self._reserved = folder / "reserved"
        self._reserved.mkdir(exist_ok=True)
        self._marks = folder / "marks"
        self._marks.mkdir(exist_ok=True)
        self._restricted = folder / "restricted"

    def size(self, sha256: str) -> int | None:
        """None if the file is not here. If it is, asking keeps it from collection for a day at least."""
        path = self.folder / sha256
        try:
            found = path.stat()
            if abs(found.st_mtime - time.time()) > _FRESH_S:
                with self._locked():
                    integrity.touch(path, sha256)
        except FileNotFoundError:
            return None
        return found.st_size

    def reserve(self, sha256: str) -> int | None:
        """As `size`, for a sweep that is on its way. Until that is stored, a deletion spares the file."""
        with self._locked():
            if (self.folder / sha256).exists():
                (self._reserved / sha256).touch()
        return self.size(sha256)

    def is_intact(self, sha256: str) -> bool:
        """For one who has the file, and sends it again if this says no."""
        return integrity.is_intact(self.folder / sha256, sha256, always_read_below=_ALWAYS_READ_BYTES)

    def doubt(self, sha256: str) -> None:
        integrity.doubt(self.folder / sha256)

    def release(self, sha256: str) -> None:
        (self._reserved / sha256).unlink(missing_ok=True)

    def restrict(self, sha256: str) -> None:
        """Mark a file that only admins may name by its hash, which every reader sees in results."""
        self._restricted.mkdir(exist_ok=True)
        (self._restricted / sha256).touch()

    def share(self, sha256: str) -> None:
        (self._restricted / sha256).unlink(missing_ok=True)

    def is_restricted(self, sha256: str) -> bool:
        return (self._restricted / sha256).exists()

    def remove_unless_reserved(self, sha256: str) -> bool:
        with self._locked() as require_held:
            with suppress(FileNotFoundError):
                if (self._reserved / sha256).stat().st_mtime > time.time() - _RESERVED_S:
                    return False
            require_held()
            self.release(sha256)
            try:
                (self.folder / sha256).unlink()
            except FileNotFoundError:
                return False
        return True

    def mark(self, name: str) -> Path:
        """A lock, or the file by which a coordinator or a lab tells that this is its folder."""
        return self._marks / name

    def files(self) -> Iterator[Path]:
        return (path for path in self.folder.iterdir() if SHA256.fullmatch(path.name))

    def remove_if_unused(self, sha256: str, since: float) -> bool:
        path = self.folder / sha256
        with self._locked() as require_held:
            if unused := path.stat().st_mtime < since:
                require_held()
                path.unlink()
                self.release(sha256)
                self.share(sha256)
        return unused

    def upkeep_turn(self) -> AbstractContextManager[Callable[[], None]]:
        """Backups and collections take turns, so a backup has every file that its snapshot needs."""
        return file_lease(self.mark("upkeep.lock"))

    def _locked(self) -> AbstractContextManager[Callable[[], None]]:
        return file_lease(self.mark("files.lock"), brief=True)

    def path(self, sha256: str) -> Path:
        if self.size(sha256) is None:
            raise NotFoundError(
                f"The coordinator has no file {sha256}; it may have been collected. Submit the sweep again."
            )
        return self.folder / sha256

    @contextmanager
    def receive(self, sha256: str) -> Iterator[Callable[[bytes], None]]:
        """Yield a function to feed the content to. The file appears only if it has that hash."""
        digest = hashlib.sha256()
        try:
            with tempfile.TemporaryDirectory(dir=self.incoming) as scratch:
                partial = Path(scratch) / sha256
                with partial.open("wb") as file:

                    def feed(chunk: bytes) -> None:
                        digest.update(chunk)
                        file.write(chunk)

                    yield feed
                    file.flush()
                    os.fsync(file.fileno())
                if digest.hexdigest() != sha256:
                    raise InputError(
                        "The upload doesn't match its SHA-256. Did the file change while it was sent?"
                    )
                integrity.vouch_for(partial, sha256)
                with self._locked():
                    partial.replace(self.folder / sha256)
        except OSError as error:
            raise UnavailableError(f"The coordinator can't store the file: {error.strerror}") from error
