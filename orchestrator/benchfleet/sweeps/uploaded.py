"""Where a written path starts, and which uploaded file it means. A browser sends no file's folder."""

import posixpath
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchfleet_contract.artifacts import ON_DEVICE
from benchfleet_contract.errors import InputError


def leaves_folder(text: str) -> bool:
    return text.startswith(("/", "~")) or ".." in text.split("/")


class UploadedFiles:
    """It goes by their names alone, so no path is looked for anywhere else."""

    def __init__(self, names: Iterable[str]) -> None:
        files = [PurePosixPath(name) for name in names]
        self._paths = {path.parts for file in files for path in (file, *file.parents) if path.parts}
        self._meant_by: dict[tuple[str, ...], str] = {}

    def find(self, text: str) -> str:
        """The upload whose path ends as this one does. An address or a glob comes back as it is."""
        if "://" in text or text.startswith(ON_DEVICE):
            return text
        written = posixpath.normpath(text)
        parts = tuple(part for part in PurePosixPath(written).parts if part not in ("/", "..", "~"))
        alike = [path for path in self._paths if parts and path[-len(parts) :] == parts[-len(path) :]]
        found = [parts] if parts in alike else alike
        if not found:
            if leaves_folder(text) or not any(sign in text for sign in "*?["):
                raise InputError(f"{text[:200]} is not one of the uploaded files. Add it, or its folder.")
            return text
        if found[1:]:
            listed = " or ".join(sorted("/".join(path) for path in found)[:5])
            raise InputError(f"{text[:200]} could be {listed}. Write which.")
        name = "/".join(found[0])
        # Timing one file under two names would give a wrong number.
        if (other := self._meant_by.setdefault(found[0], written)) != written:
            raise InputError(
                f"{other[:200]} and {text[:200]} can't both be the uploaded {name}. Upload their folder."
            )
        return name


class Folder(NamedTuple):
    """Where relative paths start."""

    path: Path
    live: Sequence[str]
    """The folders that the coordinator reads for itself."""
    uploads: UploadedFiles | None = None
    """For files that were uploaded: no path may leave the folder, even to see whether something is there."""

    def admits(self, text: str) -> bool:
        return not (self.uploads and leaves_folder(text))

    def checked(self, text: str) -> str:
        return self.uploads.find(text) if self.uploads else text
