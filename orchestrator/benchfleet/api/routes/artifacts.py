from typing import Annotated

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import FailFast

from benchfleet.api.dependencies import Lab, Submitter, Worker
from benchfleet.coordinator import artifacts, quotas
from benchfleet_contract.artifacts import Sha256
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.limits import UPLOAD_LIMIT_HEADER

router = APIRouter(prefix=f"{API_PREFIX}/artifacts", tags=["artifacts"])

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class _BlobResponse(FileResponse):
    chunk_size = 2**20


@router.post("/missing", responses={200: {"headers": {UPLOAD_LIMIT_HEADER: {"schema": {"type": "integer"}}}}})
def missing_files(
    lab: Lab,
    caller: Submitter,
    hashes: Annotated[list[Sha256], Body(), FailFast()],
    request: Request,
    response: Response,
) -> list[str]:
    """Which of these files the coordinator lacks whole. `X-Max-Upload-Bytes` says how large one may be."""
    response.headers[UPLOAD_LIMIT_HEADER] = str(request.app.state.max_upload_bytes)
    return [sha256 for sha256 in dict.fromkeys(hashes) if artifacts.must_upload(lab, caller, sha256)]


@router.post("/room", status_code=204)
def check_room(lab: Lab, caller: Submitter, size: Annotated[int, Query(ge=0, lt=2**62)]) -> None:
    """Refuses, as an upload would, if the caller may not store this many more bytes."""
    quotas.require_room_on_disk(lab, caller, size)


@router.put("/{sha256}", status_code=204, openapi_extra={"requestBody": {"content": _BYTES}})
async def upload_file(lab: Lab, caller: Submitter, sha256: Sha256, request: Request) -> None:
    """The body is the file."""
    size = min(int(request.headers.get("Content-Length", 0)), request.app.state.max_upload_bytes)
    async with contextmanager_in_threadpool(quotas.receiving(lab, caller, sha256, size)) as feed:
        async for chunk in request.stream():
            await run_in_threadpool(feed, chunk)
    await run_in_threadpool(lab.blobs.reserve, sha256)
    if caller.role != "admin":
        await run_in_threadpool(lab.blobs.share, sha256)


@router.get(
    "/{sha256}",
    response_class=FileResponse,
    responses={
        200: {"content": _BYTES},
        206: {"description": "The part that `Range` asks for.", "content": _BYTES},
        416: {"description": "`Range` is outside the file."},
    },
)
def download_file(lab: Lab, caller: Worker, sha256: Sha256) -> FileResponse:
    """A worker gets only the files of the attempts that it holds."""
    return _BlobResponse(artifacts.file_for(lab, caller, sha256), media_type="application/octet-stream")
