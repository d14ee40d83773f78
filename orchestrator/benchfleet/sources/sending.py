"""Sends a coordinator the files of a sweep that it lacks."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from benchfleet.connection import Connection
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.artifacts import ArtifactFile
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import UPLOAD_LIMIT_HEADER
from benchfleet_contract.sizes import MEGABYTE, Progress
from benchfleet_contract.sweeps import SweepRequest


def send_missing_files(connection: Connection, reader: SourceReader, request: SweepRequest) -> None:
    """If one is too large, none is sent."""
    artifacts = (artifact for side in request.sides() for artifact in side.artifacts)
    files = {file.sha256: file for artifact in artifacts for file in artifact.files}
    reply = connection.send("POST", "/artifacts/missing", json=sorted(files))
    missing = [files[sha256] for sha256 in reply.json()]
    limit = float(reply.headers.get(UPLOAD_LIMIT_HEADER, "inf"))
    if large := next((file for file in missing if file.size > limit), None):
        raise InputError(
            f"{large.name} has {large.size:,} bytes, over the coordinator's limit of {limit:,.0f}. "
            "An admin can raise BENCHFLEET_MAX_UPLOAD_GB."
        )
    for file in missing:
        with reader.open(file.sha256) as content:
            # As it is now: one that has changed since it was hashed is refused for its hash.
            size = {"Content-Length": str(content.seek(0, os.SEEK_END))}
        connection.send("PUT", f"/artifacts/{file.sha256}", content=_Upload(reader, file), headers=size)


@dataclass(frozen=True)
class _Upload:
    """It can be read again, for another coordinator."""

    reader: SourceReader
    file: ArtifactFile

    def __iter__(self) -> Iterator[bytes]:
        progress = Progress(f"uploading {self.file.name}", self.file.size, self.reader.announce)
        with self.reader.open(self.file.sha256) as content:
            while chunk := content.read(MEGABYTE):
                yield chunk
                progress(content.tell())
