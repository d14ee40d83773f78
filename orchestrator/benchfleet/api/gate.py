"""The token check and the size limit, ahead of routing, so a stranger's body is never read."""

import asyncio
import secrets

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchfleet.coordinator import access
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet_contract.errors import AccessError, UnavailableError
from benchfleet_contract.http import API_PREFIX

HEALTH_PATH = "/healthz"
MAX_JSON_BYTES = 128 * 2**20


class Gate:
    def __init__(
        self, app: ASGIApp, coordinator: Coordinator, owner: Caller, owner_secret: str, max_upload_bytes: int
    ) -> None:
        self._app, self._coordinator = app, coordinator
        self._owner, self._owner_secret = owner, owner_secret
        self._max_upload_bytes = max_upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while self._coordinator.starting and not scope["path"].startswith(f"{API_PREFIX}/workers/"):
            await asyncio.sleep(0.02)
        if scope["type"] != "http" or scope["path"] == HEALTH_PATH:
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        is_upload = scope["method"] == "PUT" and scope["path"].startswith(f"{API_PREFIX}/artifacts/")
        limit = self._max_upload_bytes if is_upload else MAX_JSON_BYTES
        try:
            scope["state"] = {"caller": await self._identify(headers)}
        except AccessError as error:
            refusal = JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        except UnavailableError:
            refusal = JSONResponse({"detail": "The coordinator can't reach its database."}, 503)
        else:
            if int(headers.get("content-length", 0)) <= limit:
                return await self._app(scope, bounded(receive, limit), send)
            refusal = JSONResponse({"detail": too_large(limit)}, 413)
        return await refusal(scope, receive, send)

    async def _identify(self, headers: Headers) -> Caller:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise AccessError(
                "The coordinator needs a token. Set BENCHFLEET_TOKEN; `benchfleet token create` makes one."
            )
        if secrets.compare_digest(secret.encode(), self._owner_secret.encode()):
            return self._owner
        return await run_in_threadpool(access.identify, self._coordinator, secret)


def too_large(limit: int) -> str:
    return f"The request is larger than the coordinator's limit of {limit / 2**20:,.0f} MB."


def bounded(receive: Receive, limit: int) -> Receive:
    """A chunked body declares no length."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, too_large(limit))
        return message

    return counted
