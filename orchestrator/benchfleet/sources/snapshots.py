"""Reads the part of a scheduled sweep that the coordinator is not to read for itself."""

import os
from collections.abc import Sequence
from pathlib import Path

from benchfleet.sources.addresses import is_under
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.artifacts import OPERATOR, Artifact
from benchfleet_contract.sweeps import SweepRequest

EVERY_FOLDER = ("/",)


class SnapshotReader(SourceReader):
    """Leaves addresses unread, and paths under `live_folders`. With `copy`, only those that are not here."""

    def __init__(self, home: Path, live_folders: Sequence[str], *, copy: bool = False) -> None:
        super().__init__(home)
        self._live_folders, self._copy = live_folders, copy

    def read(self, artifact: Artifact, given: frozenset[str] = frozenset()) -> Artifact:
        if artifact.source.startswith(OPERATOR):
            return super().read(artifact)
        if self._is_left(artifact.source):
            return artifact.model_copy(update={"files": ()})
        return super().read(artifact, given)

    def _is_left(self, source: str) -> bool:
        is_copied = self._copy and os.path.exists(source)  # noqa: PTH110  (pathlib raises for a closed folder)
        return "://" in source or (not is_copied and is_under(Path(source).absolute(), self._live_folders))

    def _reads_labels(self, request: SweepRequest, source: str) -> bool:
        """Only beside a build that is copied whole. Today's labels would be wrong for a later one."""
        parts = {part.source for placed in request.cases for part in placed.case.all_artifacts}
        return not any(
            map(self._is_left, [source, *(part for part in parts if not part.startswith(OPERATOR))])
        )
