"""Files addressed by their SHA-256."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from benchfleet_contract.base import Request, Text
from benchfleet_contract.limits import MAX_FILES_PER_ARTIFACT

ON_DEVICE = "device:"
"""Starts the source of a program that the device has already."""

OPERATOR = "op:"
"""Starts the source of a model that is built from an operator's parameters."""


def _stays_in_folder(name: str) -> str:
    if "\\" in name or any(part in ("", ".", "..") for part in name.split("/")):
        raise ValueError(f"{name!r} must be a relative path that stays inside its folder")
    return name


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
        names = {file.name for file in self.files}
        if len(names) < len(self.files):
            raise ValueError("two files have the same name")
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

    def beside(self, companions: Sequence["Artifact"]) -> "Artifact | None":
        """One artifact of all their files, or None if they have none."""
        files = tuple(dict.fromkeys(file for part in (self, *companions) for file in part.files))
        if not files:
            return None
        return Artifact(source=self.source, entry=self.entry if self.files else files[0].name, files=files)

    @property
    def digest(self) -> str:
        """A hash of the content: a lone file's own SHA-256, else one over the entry and its side files."""
        entry = next(file.sha256 for file in self.files if file.name == self.entry)
        sides = sorted(f"{file.sha256} {file.name}" for file in self.files if file.name != self.entry)
        return hashlib.sha256("\n".join([entry, *sides]).encode()).hexdigest() if sides else entry
