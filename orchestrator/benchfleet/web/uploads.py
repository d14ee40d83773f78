"""Submitting files that arrived in a form, with no command line to read and hash them first."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.queue import submissions
from benchfleet.coordinator.schedules.fetching import LiveReader
from benchfleet.sources.addresses import stays_in_folder
from benchfleet.store.identifiers import content_key
from benchfleet.sweeps.request import build_uploaded_request
from benchfleet_contract.artifacts import OPERATOR, Artifact
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.sweeps import Sweep


def submit(
    coordinator: Coordinator,
    caller: Caller,
    target: str,
    files: Sequence[tuple[str, BinaryIO]],
    options: Mapping[str, Sequence[str]],
    form_id: str | None = None,
    project: str | None = None,
) -> Sweep:
    """`target` is an address, or the name of one of `files`. A form sent twice unchanged makes one sweep."""
    with tempfile.TemporaryDirectory(dir=coordinator.blobs.incoming) as scratch:
        folder = Path(scratch).resolve() / "uploads"
        try:
            folder.mkdir()
            for name, content in files:
                _save(folder, name, content)
            request = build_uploaded_request(target, options, folder).in_project(project)
            request = _UploadReader(coordinator, caller, folder).read_sweep(request)
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None
        except OSError as error:
            raise UnavailableError(f"The coordinator can't store the files: {error.strerror}") from None
    if form_id:
        request_id = content_key(form_id, request.model_dump(mode="json"))
        request = request.model_copy(update={"request_id": request_id})
    return submissions.submit(coordinator, caller, request)


def _save(folder: Path, name: str, content: BinaryIO) -> None:
    if "/" in name or name.startswith("~") or not stays_in_folder(name):
        raise InputError(f"{name[:200]!r} can't be the name of an uploaded file.")
    if (folder / name).exists():
        raise InputError(f"Two of the files are named {name}.")
    with (folder / name).open("wb") as file:
        shutil.copyfileobj(content, file)


class _UploadReader(LiveReader):
    def __init__(self, coordinator: Coordinator, caller: Caller, folder: Path) -> None:
        super().__init__(coordinator, caller, folder.parent)
        self._folder, self._check_address, self._guard = folder, self._guard, self._check

    def read(self, artifact: Artifact, given: frozenset[str] = frozenset()) -> Artifact:
        source = artifact.source.removeprefix(f"{self._folder}/")
        return super().read(artifact, given).model_copy(update={"source": source})

    def _check(self, source: str) -> None:
        if "://" in source:
            self._check_address(source)
        elif not source.startswith(OPERATOR) and not Path(source).resolve().is_relative_to(self._folder):
            raise InputError(f"{source} is not one of the uploaded files.")
