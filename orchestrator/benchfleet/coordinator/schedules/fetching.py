"""Reading a schedule's sources on the coordinator, as they are now."""

import tempfile
import time
from functools import partial
from pathlib import Path

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.artifacts import check_external_data
from benchfleet.coordinator.context import Coordinator
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.limits import MAX_FETCH_S
from benchfleet_contract.sweeps import SweepRequest

_CHUNK_BYTES = 2**20


def check_sources(coordinator: Coordinator, submitter: Caller, request: SweepRequest) -> None:
    """Nothing is downloaded, since tonight's build need not exist yet."""
    for artifact in {artifact for placed in request.cases for artifact in placed.case.all_artifacts}:
        if _is_live(artifact):
            coordinator.sources.check(artifact.source, for_admin=submitter.role == "admin")
        elif any(coordinator.blobs.size(file.sha256) != file.size for file in artifact.files):
            raise InputError(f"The files of {artifact.source} have not been uploaded.")
    check_external_data(coordinator, request)


def fetch_sources(coordinator: Coordinator, submitter: Caller, request: SweepRequest) -> SweepRequest:
    """The request with tonight's files, which are then all in the blob store."""
    try:
        # An empty cache, because a server says "not modified" of a new build that carries an older date.
        with tempfile.TemporaryDirectory(dir=coordinator.blobs.incoming) as scratch:
            request = LiveReader(coordinator, submitter, Path(scratch)).read_sweep(request)
    except OSError as error:
        raise UnavailableError(f"The coordinator can't store the sweep's files: {error}") from None
    check_external_data(coordinator, request)
    return request


def _is_live(artifact: Artifact) -> bool:
    return "://" in artifact.source or not artifact.files


class LiveReader(SourceReader):
    def __init__(self, coordinator: Coordinator, submitter: Caller, scratch: Path) -> None:
        guard = partial(coordinator.sources.check, for_admin=submitter.role == "admin")
        super().__init__(scratch, guard, watch=self._check_limits, fresh=True)
        self._blobs, self._max_bytes = coordinator.blobs, coordinator.sources.max_file_bytes
        self._deadline = time.monotonic() + MAX_FETCH_S

    def read(self, artifact: Artifact) -> Artifact:
        if not _is_live(artifact):
            return artifact
        artifact = super().read(artifact)
        for file in artifact.files:
            if self._blobs.size(file.sha256) is None:
                with self.open(file.sha256) as content, self._blobs.receive(file.sha256) as feed:
                    while chunk := content.read(_CHUNK_BYTES):
                        feed(chunk)
        return artifact

    def _check_limits(self, source: str, size: int) -> None:
        if self._max_bytes is not None and size > self._max_bytes:
            raise InputError(f"{source} is larger than the coordinator's BENCHFLEET_MAX_UPLOAD_GB.")
        if time.monotonic() > self._deadline:
            raise UnavailableError(
                f"Gave up on {source}: the downloads took over {MAX_FETCH_S // 60} minutes."
            )
