"""Reading files that arrived in a form, with no command line to read and hash them first."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.schedules.fetching import LiveReader
from benchfleet.sources.addresses import stays_in_folder
from benchfleet.sweeps.request import build_uploaded_request
from benchfleet_contract.artifacts import OPERATOR, Artifact
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.sweeps import SweepRequest


def read_sweep(
    coordinator: Coordinator,
    caller: Caller,
    target: str,
    files: Sequence[tuple[str, BinaryIO]],
    options: Mapping[str, Sequence[str]],
) -> SweepRequest:
    """With its files stored. `target` is an address, or the name of one of `files` or of their folder."""
    with tempfile.TemporaryDirectory(dir=coordinator.blobs.incoming) as scratch:
        folder = Path(scratch).resolve() / "uploads"
        try:
            folder.mkdir()
            for name, content in files:
                _save(folder, name, content)
            request = build_uploaded_request(target, options, folder, [name for name, _ in files])
            request = _UploadReader(coordinator, caller, folder).read_sweep(request)
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None
        except OSError as error:
            raise UnavailableError(f"The coordinator can't store the files: {error.strerror}") from None
    return request


def checked_name(name: str) -> str:
    if name.startswith("~") or not stays_in_folder(name):
        raise InputError(f"{name[:200]!r} can't be the name of an uploaded file.")
    return name


def _save(folder: Path, name: str, content: BinaryIO) -> None:
    path = folder / checked_name(name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
    except (FileExistsError, NotADirectoryError):
        raise InputError(
            f"Two of the files are named {name}. Upload their folder, which tells them apart."
        ) from None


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
