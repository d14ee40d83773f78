"""What a coordinator has fetched before, so that it needn't download an unchanged file again."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchfleet_contract.files import replacing


class EarlierFetches:
    """It keeps only notes, and the files are the store's. Only the server may say that one is current."""

    def __init__(self, folder: Path, stored: Callable[[str], Path | None]) -> None:
        """`stored` gives the undamaged file that has a hash, if there is one."""
        self._folder, self._stored = folder, stored
        self._unhashed: dict[Path, tuple[str, str]] = {}

    def recall(self, address: str) -> tuple[str, Path] | None:
        """What the server called that version, and the file."""
        with suppress(OSError, ValueError, TypeError):
            version, sha256 = json.loads(self._note(address).read_bytes())
            if path := self._stored(sha256):
                return version, path
        return None

    def remember(self, address: str, version: str, path: Path) -> None:
        self._unhashed[path] = address, version

    def hashed(self, path: Path, sha256: str) -> None:
        if fetched := self._unhashed.pop(path, None):
            self._folder.mkdir(exist_ok=True)
            with replacing(self._note(fetched[0])) as file:
                file.write(json.dumps([fetched[1], sha256]).encode())

    def _note(self, address: str) -> Path:
        return self._folder / hashlib.sha256(address.encode()).hexdigest()
