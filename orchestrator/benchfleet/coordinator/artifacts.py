"""Which stored files a worker may fetch, and which a submitter or a model may name."""

from collections.abc import Container, Iterable
from functools import lru_cache
from pathlib import Path

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.sources.external_data import stray_location
from benchfleet.store import attempts, retention
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.errors import AccessError, InputError, NotFoundError
from benchfleet_contract.integrity import is_intact


def file_for(coordinator: Coordinator, caller: Caller, sha256: str) -> Path:
    if caller.role != "admin":
        with coordinator.database.read() as tx:
            if not attempts.need_file(tx, caller.token_id, sha256):
                raise AccessError("No attempt that this worker holds needs this file.")
    path = coordinator.blobs.path(sha256)
    if not is_intact(path, sha256):
        raise NotFoundError(
            f"The coordinator's copy of the file {sha256} is damaged. Submitting the file again mends it."
        )
    return path


def must_upload(coordinator: Coordinator, caller: Caller, sha256: str) -> bool:
    return size_for(coordinator, caller, sha256) is None or not coordinator.blobs.is_intact(sha256)


def size_for(coordinator: Coordinator, caller: Caller, sha256: str) -> int | None:
    """None if the caller must upload it. That is how a submitter shows that they have a restricted file."""
    if caller.role != "admin" and coordinator.blobs.is_restricted(sha256):
        return None
    return coordinator.blobs.reserve(sha256)


def restrict_earlier_hub_files(coordinator: Coordinator) -> None:
    """Once for a home that was upgraded or restored, where nothing says whose login fetched which file."""
    done = coordinator.blobs.folder / "hub-files-restricted"
    if done.exists():
        return
    with coordinator.database.read() as tx:
        for sha256 in retention.files_of_hub_jobs(tx):
            coordinator.blobs.restrict(sha256)
    done.touch()


def require_uploaded(coordinator: Coordinator, caller: Caller, artifact: Artifact) -> None:
    if not artifact.files or any(size_for(coordinator, caller, f.sha256) != f.size for f in artifact.files):
        raise InputError(f"The files of {artifact.public().source} have not been uploaded.")
    if not all(is_intact(coordinator.blobs.folder / file.sha256, file.sha256) for file in artifact.files):
        raise InputError(f"The coordinator's copy of {artifact.public().source} is damaged. Upload it again.")


def check_external_data(
    coordinator: Coordinator, artifacts: Iterable[Artifact], models: Container[Artifact]
) -> None:
    """Not every client checks, nor every runtime. A model is known by its content, whatever it is called."""
    for artifact in artifacts:
        for file in artifact.files:
            is_model = file.name == artifact.entry and artifact in models
            if not (is_model or file.name.lower().endswith(".onnx")):
                continue
            is_stored = coordinator.blobs.size(file.sha256) is not None
            if is_stored and (location := _stray_in(coordinator.blobs.path(file.sha256))) is not None:
                name = artifact.public().source if file.name == artifact.entry else file.name
                raise InputError(f"{name} keeps external data outside its folder, in {location!r}")


# A blob's content never changes.
_stray_in = lru_cache(maxsize=1024)(stray_location)
