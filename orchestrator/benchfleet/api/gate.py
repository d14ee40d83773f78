"""The token check, ahead of routing, so a stranger's body is never read."""

import asyncio
import secrets
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchfleet.api.bodies import admitted, hang_up
from benchfleet.coordinator import access, services
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet_contract.errors import AccessError, UnavailableError
from benchfleet_contract.http import API_PREFIX, PROBLEM_HEADER

HEALTH_PATH = "/healthz"
_SUBMISSION = "POST", f"{API_PREFIX}/sweeps"
_SMALL_BYTES = 2**16
_NO_TOKEN = "The coordinator needs a token. Set BENCHFLEET_TOKEN; `benchfleet token create` makes one."


class Gate:
    def __init__(
        self, app: ASGIApp, coordinator: Coordinator, owner: Caller, owner_secret: str, max_upload_bytes: int
    ) -> None:
        self._app, self._coordinator = app, coordinator
        self._owner, self._owner_secret = owner, owner_secret
        self._max_upload_bytes = max_upload_bytes
        self._callers: dict[str, Caller] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while self._coordinator.starting and not scope["path"].startswith(f"{API_PREFIX}/workers/"):
            await asyncio.sleep(0.02)
        if scope["type"] != "http" or scope["path"] == HEALTH_PATH:
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        remembered = self._remembered(scope, headers)
        caller = remembered or await self._identify(scope, headers)
        if isinstance(caller, Response):
            return await caller(scope, receive, send)
        if remembered and remembered.role != "worker":
            send = self._unless_revoked(scope, receive, send)
        scope["state"] = {"caller": caller}
        if scope["method"] not in ("GET", "HEAD"):
            receive = admitted(scope, receive, self._max_upload_bytes)
        return await self._app(scope, receive, self._with_problems(send))

    def _remembered(self, scope: Scope, headers: Headers) -> Caller | None:
        """Only revocation changes a token, and attempts' steps and submissions look for that themselves."""
        caller = self._callers.get(_secret_in(headers))
        if caller and caller.role == "worker":
            return caller if scope["path"].startswith(f"{API_PREFIX}/attempts/") else None
        is_small = (
            "transfer-encoding" not in headers and int(headers.get("content-length", 0)) <= _SMALL_BYTES
        )
        return caller if is_small and (scope["method"], scope["path"]) == _SUBMISSION else None

    def _unless_revoked(self, scope: Scope, receive: Receive, send: Send) -> Send:
        """A refusal may tell of the lab's devices and files, so only a token that still works gets it."""
        is_withheld = False

        async def send_checked(message: Message) -> None:
            nonlocal is_withheld
            if message.get("status", 200) != 200:
                found = await self._identify(scope, Headers(scope=scope))
                if isinstance(found, Response):
                    is_withheld = True
                    await found(scope, receive, send)
            if not is_withheld:
                await send(message)

        return send_checked

    def _with_problems(self, send: Send) -> Send:
        async def send_told(message: Message) -> None:
            if message["type"] == "http.response.start":
                for problem in services.problems(self._coordinator).values():
                    MutableHeaders(scope=message).append(PROBLEM_HEADER, quote(problem[:1000], safe=" "))
            await send(message)

        return send_told

    async def _identify(self, scope: Scope, headers: Headers) -> Caller | Response:
        """Or the reply that refuses the request."""
        secret = _secret_in(headers)
        if secret and secrets.compare_digest(secret.encode(), self._owner_secret.encode()):
            return self._owner
        try:
            if not secret:
                raise AccessError(_NO_TOKEN)
            self._callers[secret] = caller = await run_in_threadpool(
                access.identify, self._coordinator, secret
            )
        except AccessError as error:
            self._callers.pop(secret, None)
            return JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer", **hang_up(scope)})
        except UnavailableError:
            return JSONResponse({"detail": "The coordinator can't reach its database."}, 503, hang_up(scope))
        return caller


def _secret_in(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""
