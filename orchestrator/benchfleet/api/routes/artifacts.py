from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from fastapi.responses import FileResponse

from benchfleet.api.dependencies import Lab, Submitter, Worker
from benchfleet_contract.artifacts import Sha256

router = APIRouter(prefix="/artifacts", tags=["artifacts"])


class _BlobResponse(FileResponse):
    chunk_size = 2**20


@router.post("/missing")
def missing_files(lab: Lab, _: Submitter, hashes: Annotated[list[Sha256], Body()]) -> list[str]:
    """Which of these files the coordinator lacks."""
    return [sha256 for sha256 in dict.fromkeys(hashes) if lab.blobs.size(sha256) is None]


@router.put("/{sha256}", status_code=204)
async def upload_file(lab: Lab, _: Submitter, sha256: Sha256, request: Request) -> None:
    """The body is the file."""
    async with contextmanager_in_threadpool(lab.blobs.receive(sha256)) as feed:
        async for chunk in request.stream():
            await run_in_threadpool(feed, chunk)


@router.get("/{sha256}", response_class=FileResponse)
def download_file(lab: Lab, _: Worker, sha256: Sha256) -> FileResponse:
    return _BlobResponse(lab.blobs.path(sha256), media_type="application/octet-stream")
