"""Files addressed by their SHA-256."""

import hashlib
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from benchfleet_contract.base import Request, Text
from benchfleet_contract.limits import MAX_FILE_NAME_BYTES, MAX_FILES_PER_ARTIFACT
from benchfleet_contract.redaction import public_address

ON_DEVICE = "device:"
"""Starts the source of a program that the device has already."""

OPERATOR = "op:"
"""Starts the source of a model that is built from an operator's parameters."""


def is_relative_name(name: str) -> bool:
    return "\\" not in name and all(
        part not in ("", ".", "..") and len(part.encode()) <= MAX_FILE_NAME_BYTES for part in name.split("/")
    )


def _stays_in_folder(name: str) -> str:
    if not is_relative_name(name):
        raise ValueError(
            f"{name!r} must be a relative path that stays inside its folder, "
            f"with at most {MAX_FILE_NAME_BYTES} bytes in each part"
        )
    return name


def collision(names: Sequence[str]) -> str | None:
    """Why these can't all be files of one folder on every worker. macOS ignores case and how é is spelt."""
    if len(names) < 2:
        return None
    seen: dict[str, str] = {}
    for name in names:
        key = unicodedata.normalize("NFD", name).casefold() + "/"
        if key in seen:
            return f"two files have the same name, or would on some systems: {seen[key]} and {name}"
        seen[key] = name
    for first, second in pairwise(sorted(seen)):
        if second.startswith(first):
            return f"{seen[first]} is both a file and the folder of {seen[second]}"
    return None


Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
RelativeName = Annotated[Text, AfterValidator(_stays_in_folder)]


class ArtifactFile(Request):
    name: RelativeName
    sha256: Sha256
    size: int = Field(ge=0)


class Artifact(Request):
    """A file with its side files: a model, its inputs, a runtime library."""

    source: Text
    """Where it came from: an absolute path, an https:// or an hf:// address. A folder's ends in /."""
    entry: RelativeName
    """The name of the file to open."""
    files: tuple[ArtifactFile, ...] = Field((), max_length=MAX_FILES_PER_ARTIFACT)
    """Empty until the source has been read, as in a dry run."""

    @model_validator(mode="after")
    def _names_are_sound(self) -> Self:
        names = [file.name for file in self.files]
        if reason := collision(names):
            raise ValueError(reason)
        if names and self.entry not in names and not self.is_folder:
            raise ValueError(f"the entry {self.entry!r} is not among the files")
        return self

    @property
    def is_folder(self) -> bool:
        """Its entry is then the folder's name, which starts the name of each of its files."""
        return self.source.endswith("/") and "://" not in self.source

    @property
    def on_device(self) -> str | None:
        """The name or path on the device, if nothing is to be sent."""
        return self.source.removeprefix(ON_DEVICE) if self.source.startswith(ON_DEVICE) else None

    def public(self) -> Self:
        """Without the parts of its address that may be secret. It can't be fetched again by what is left."""
        source = public_address(self.source)
        return self if source == self.source else self.model_copy(update={"source": source})

    def beside(self, companions: Sequence["Artifact"]) -> "Artifact | None":
        """One artifact of all their files, or None if they have none."""
        files = tuple(dict.fromkeys(file for part in (self, *companions) for file in part.files))
        if not files:
            return None
        return Artifact(source=self.source, entry=self.entry if self.files else files[0].name, files=files)

    @property
    def digest(self) -> str:
        """A hash of the content: a lone file's own SHA-256, else one over the entry and its side files."""
        entry = next((file.sha256 for file in self.files if file.name == self.entry), "")  # Or a folder.
        sides = sorted(f"{file.sha256} {file.name}" for file in self.files if file.name != self.entry)
        return hashlib.sha256("\n".join([entry, *sides]).encode()).hexdigest() if sides else entry
