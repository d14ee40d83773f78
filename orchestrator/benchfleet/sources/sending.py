"""Sends a coordinator the files of a sweep that it lacks."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import httpx

from benchfleet.connection import Connection
from benchfleet.sources.reader import SourceReader
from benchfleet_contract.artifacts import ArtifactFile
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import UPLOAD_LIMIT_HEADER
from benchfleet_contract.sizes import MEGABYTE, Progress
from benchfleet_contract.sweeps import SweepRequest

# A smaller file is hashed or sent in less time than it takes to ask.
_WORTH_ASKING_BYTES = 16 * MEGABYTE
_FIRST_CASES = 100


def refuse_large_files(connection: Connection, reader: SourceReader, request: SweepRequest) -> None:
    """The first cases' now, and the others once the reader learns their size, before it reads them."""
    limit = cache(lambda: _limit_in(connection.send("POST", "/artifacts/missing", json=[])))

    def watch(name: str, size: int) -> None:
        if size > _WORTH_ASKING_BYTES:
            _require_within(limit(), name, size)

    reader.watch = watch
    for source in {part.source for side in islice(request.sides(), _FIRST_CASES) for part in side.artifacts}:
        with suppress(OSError, ValueError):  # An address, or a path that the reader will complain of.
            watch(source, Path(source).stat().st_size)


def _limit_in(reply: httpx.Response) -> float:
    return float(reply.headers.get(UPLOAD_LIMIT_HEADER, "inf"))


def _require_within(limit: float, name: str, size: int) -> None:
    if size > limit:
        raise InputError(
            f"{name} has {size:,} bytes, over the coordinator's limit of {limit:,.0f}. "
            "An admin can raise BENCHFLEET_MAX_UPLOAD_GB."
        )


def send_missing_files(connection: Connection, reader: SourceReader, request: SweepRequest) -> None:
    """If one is too large, or there is no room for all, none is sent."""
    artifacts = (artifact for side in request.sides() for artifact in side.artifacts)
    files = {file.sha256: file for artifact in artifacts for file in artifact.files}
    reply = connection.send("POST", "/artifacts/missing", json=sorted(files))
    missing = [files[sha256] for sha256 in reply.json()]
    for file in missing:
        _require_within(_limit_in(reply), file.name, file.size)
    if (total := sum(file.size for file in missing)) > _WORTH_ASKING_BYTES:
        connection.send("POST", "/artifacts/room", params={"size": total})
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
