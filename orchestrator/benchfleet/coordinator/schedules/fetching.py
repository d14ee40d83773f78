"""Reading a schedule's sources on the coordinator, as they are now."""

import tempfile
import time
from collections.abc import Collection
from functools import partial
from pathlib import Path

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.artifacts import require_uploaded
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.queue.drafts import Needs
from benchfleet.coordinator.quotas import receiving
from benchfleet.sources.earlier import EarlierFetches
from benchfleet.sources.label_files import with_labels
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.artifacts import OPERATOR, Artifact
from benchfleet_contract.errors import BusyError, InputError, NotFoundError, UnavailableError
from benchfleet_contract.limits import MAX_FETCH_S
from benchfleet_contract.redaction import public_address
from benchfleet_contract.sweeps import SweepRequest

_CHUNK_BYTES = 2**20


def check_sources(coordinator: Coordinator, submitter: Caller, request: SweepRequest) -> list[str]:
    """Returns the .param paths that have weights. No address is fetched: its build need not exist yet."""
    weighted = []
    if labels := request.labels_from:
        _ScheduleReader(coordinator, submitter, coordinator.blobs.incoming).check(labels)
    for artifact in _artifacts(request):
        if "://" in artifact.source:
            coordinator.sources.check(artifact.source, for_admin=submitter.role == "admin")
        elif _is_live(artifact):
            names = _file_names(coordinator, submitter, artifact)
            if artifact.entry.lower().endswith(".param") and len(names) > 1:
                weighted.append(artifact.source)
        else:
            require_uploaded(coordinator, submitter, artifact)
    Needs(request).check_external_data(coordinator)
    return weighted


def snapshot_paths(request: SweepRequest) -> list[str]:
    copied = {artifact.source for artifact in _artifacts(request) if not _is_live(artifact)}
    return sorted(source for source in copied if not source.startswith(OPERATOR))


def fetch_sources(
    coordinator: Coordinator, submitter: Caller, request: SweepRequest, weighted: Collection[str] = ()
) -> SweepRequest:
    """The request with tonight's files, which are then all in the blob store."""
    try:
        with tempfile.TemporaryDirectory(dir=coordinator.blobs.incoming) as scratch:
            request = _read_with_labels(coordinator, submitter, request, Path(scratch))
    except OSError as error:
        raise UnavailableError(f"The coordinator can't store the sweep's files: {error}") from None
    for artifact in _artifacts(request):
        # It would run with zero weights.
        if artifact.source in weighted and len(artifact.files) == 1:
            raise NotFoundError(f"The coordinator has no file {Path(artifact.source).with_suffix('.bin')}.")
    Needs(request).check_external_data(coordinator)
    return request


def _read_with_labels(
    coordinator: Coordinator, submitter: Caller, request: SweepRequest, scratch: Path
) -> SweepRequest:
    """The labels are read before the build and after it, or they could be those of another build."""
    reader, source = _ScheduleReader(coordinator, submitter, scratch), request.labels_from
    if source is None:
        return reader.read_sweep(request)
    labels, shown = reader.labels(source), public_address(source)
    request = reader.read_sweep(with_labels(request, labels, shown).model_copy(update={"labels_from": None}))
    if _ScheduleReader(coordinator, submitter, scratch / "again").labels(source) != labels:
        raise BusyError(f"{shown} changed while the build was read", retry_after_s=0)
    return request


def _artifacts(request: SweepRequest) -> Collection[Artifact]:
    return dict.fromkeys(artifact for placed in request.cases for artifact in placed.case.all_artifacts)


def _file_names(coordinator: Coordinator, submitter: Caller, artifact: Artifact) -> list[str]:
    try:
        return _ScheduleReader(coordinator, submitter, coordinator.blobs.incoming).file_names(artifact)
    except InputError as error:
        raise type(error)(
            f"{str(error).rstrip('.')}. A schedule's paths are read on the coordinator at each firing. "
            "To measure a fixed copy of your own files instead, give --snapshot."
        ) from None


def _is_live(artifact: Artifact) -> bool:
    return "://" in artifact.source or not artifact.files


class LiveReader(SourceReader):
    _HOW_TO_LOG_IN = (
        "the coordinator needs HF_TOKEN, which serves only its owner, admins "
        "and the repositories in BENCHFLEET_HF_REPOSITORIES"
    )

    def __init__(self, coordinator: Coordinator, submitter: Caller, scratch: Path) -> None:
        guard = partial(coordinator.sources.check, for_admin=submitter.role == "admin")
        super().__init__(scratch, guard, watch=self._check_limits, fresh=True)
        self._blobs, self._max_bytes = coordinator.blobs, coordinator.sources.max_file_bytes
        self._coordinator = coordinator
        self._earlier = EarlierFetches(self._blobs.folder / "fetched", self._stored)
        self._deadline = time.monotonic() + MAX_FETCH_S
        self._policy, self._submitter = coordinator.sources, submitter
        self._for_admins: set[str] = set()
        """The sources that were read with a login which other submitters don't get."""

    def read(self, artifact: Artifact, given: frozenset[str] = frozenset()) -> Artifact:
        if not _is_live(artifact):
            return artifact
        artifact = super().read(artifact, given)
        for file in artifact.files:
            if artifact.source in self._for_admins:
                self._blobs.restrict(file.sha256)
            elif self._submitter.role != "admin":
                self._blobs.share(file.sha256)
            if self._blobs.reserve(file.sha256) is None or not self._blobs.is_intact(file.sha256):
                arriving = receiving(self._coordinator, self._submitter, file.sha256, file.size)
                with self.open(file.sha256) as content, arriving as feed:
                    while chunk := content.read(_CHUNK_BYTES):
                        feed(chunk)
                self._blobs.reserve(file.sha256)
        return artifact

    def _stored(self, sha256: str) -> Path | None:
        is_there = self._blobs.size(sha256) is not None and self._blobs.is_intact(sha256)
        return self._blobs.folder / sha256 if is_there else None

    def _hub_token(self, source: str) -> str | None:
        from benchfleet.sources.hub import own_token

        if self._policy.shares_login_for(source):
            return own_token()
        if token := own_token() if self._submitter.role == "admin" else None:
            self._for_admins.add(source)
        return token

    def _check_limits(self, source: str, size: int) -> None:
        if self._max_bytes is not None and size > self._max_bytes:
            raise InputError(f"{source} is larger than the coordinator's BENCHFLEET_MAX_UPLOAD_GB.")
        if time.monotonic() > self._deadline:
            raise UnavailableError(
                f"Gave up on {source}: the downloads took over {MAX_FETCH_S // 60} minutes."
            )


class _ScheduleReader(LiveReader):
    """The owner's paths may lie anywhere."""

    def read(self, artifact: Artifact, given: frozenset[str] = frozenset()) -> Artifact:
        self._guard_files_of(artifact.source)
        return super().read(artifact, given)

    def file_names(self, artifact: Artifact) -> list[str]:
        self._guard_files_of(artifact.source)
        return super().file_names(artifact)

    def labels(self, source: str) -> dict[str, str]:
        self._guard_files_of(source)
        return super().labels(source)

    def check(self, source: str) -> None:
        self._guard_files_of(source)
        self._guard(source)

    def _guard_files_of(self, source: str) -> None:
        confined = self._policy.confines(source, for_owner=self._submitter.is_owner)
        self._guard = partial(
            self._policy.check, for_admin=self._submitter.role == "admin", confined=confined
        )
