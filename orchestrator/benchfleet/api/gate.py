"""The token check, ahead of routing, so a stranger's body is never read."""

import asyncio
import secrets
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchfleet.api.bodies import admitted, hang_up
from benchfleet.coordinator import access, services
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet_contract.errors import AccessError, UnavailableError
from benchfleet_contract.http import API_PREFIX, PROBLEM_HEADER

HEALTH_PATH = "/healthz"


class Gate:
    def __init__(
        self, app: ASGIApp, coordinator: Coordinator, owner: Caller, owner_secret: str, max_upload_bytes: int
    ) -> None:
        self._app, self._coordinator = app, coordinator
        self._owner, self._owner_secret = owner, owner_secret
        self._max_upload_bytes = max_upload_bytes
        self._workers: dict[str, Caller] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while self._coordinator.starting and not scope["path"].startswith(f"{API_PREFIX}/workers/"):
            await asyncio.sleep(0.02)
        if scope["type"] != "http" or scope["path"] == HEALTH_PATH:
            return await self._app(scope, receive, send)
        try:
            scope["state"] = {"caller": await self._identify(Headers(scope=scope), scope["path"])}
        except AccessError as error:
            refusal = JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        except UnavailableError:
            refusal = JSONResponse({"detail": "The coordinator can't reach its database."}, 503)
        else:
            if scope["method"] not in ("GET", "HEAD"):
                receive = admitted(scope, receive, self._max_upload_bytes)
            return await self._app(scope, receive, self._with_problems(send))
        refusal.headers.update(hang_up(scope))
        return await refusal(scope, receive, send)

    def _with_problems(self, send: Send) -> Send:
        async def send_told(message: Message) -> None:
            if message["type"] == "http.response.start":
                for problem in services.problems(self._coordinator).values():
                    MutableHeaders(scope=message).append(PROBLEM_HEADER, quote(problem[:1000], safe=" "))
            await send(message)

        return send_told

    async def _identify(self, headers: Headers, path: str) -> Caller:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (secret := secret.strip()):
            raise AccessError(
                "The coordinator needs a token. Set BENCHFLEET_TOKEN; `benchfleet token create` makes one."
            )
        if secrets.compare_digest(secret.encode(), self._owner_secret.encode()):
            return self._owner
        # Only revocation changes a token, and an attempt's steps look for that themselves.
        if path.startswith(f"{API_PREFIX}/attempts/") and secret in self._workers:
            return self._workers[secret]
        try:
            caller = await run_in_threadpool(access.identify, self._coordinator, secret)
        except AccessError:
            self._workers.pop(secret, None)
            raise
        if caller.role == "worker":
            self._workers[secret] = caller
        return caller
