"""The coordinator's folder of files, each named by its SHA-256."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchfleet_contract.errors import InputError, NotFoundError, UnavailableError


class BlobStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.incoming = folder / "incoming"
        self.incoming.mkdir(parents=True, exist_ok=True)

    def size(self, sha256: str) -> int | None:
        path = self.folder / sha256
        return path.stat().st_size if path.exists() else None

    def path(self, sha256: str) -> Path:
        if self.size(sha256) is None:
            raise NotFoundError(f"The coordinator has no file {sha256}. Submit the sweep again.")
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
                partial.replace(self.folder / sha256)
        except OSError as error:
            raise UnavailableError(f"The coordinator can't store the file: {error.strerror}") from error
