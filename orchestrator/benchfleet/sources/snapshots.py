"""Reads the part of a scheduled sweep that the coordinator can't read for itself."""

from collections.abc import Sequence
from pathlib import Path

from benchfleet.sources.addresses import is_under
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.artifacts import Artifact


class SnapshotReader(SourceReader):
    """Leaves addresses unread, and paths under the coordinator's folders."""

    def __init__(self, home: Path, live_folders: Sequence[str]) -> None:
        super().__init__(home)
        self._live_folders = live_folders

    def read(self, artifact: Artifact) -> Artifact:
        if "://" in artifact.source or is_under(Path(artifact.source), self._live_folders):
            return artifact.model_copy(update={"files": ()})
        return super().read(artifact)
