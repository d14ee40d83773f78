"""Who a page's request is from, settled before its body is read, and the headers of every reply."""

import asyncio
import secrets
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from benchfleet.api.bodies import bounded, hang_up, too_large
from benchfleet.coordinator import access, sessions
from benchfleet.coordinator.context import Coordinator
from benchfleet.web.access import ANONYMOUS, SESSION_COOKIE, Visit
from benchfleet.web.errors import error_page
from benchfleet_contract.errors import AccessError, UnavailableError
from benchfleet_contract.limits import MAX_BODY_BYTES

# Plotly adds an empty style element and fills it through the CSS object model.
_EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY_STYLE}; "
        "img-src 'self' data: blob:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


class PageGate:
    def __init__(
        self, app: ASGIApp, coordinator: Coordinator, max_upload_bytes: int, anonymous_read: bool
    ) -> None:
        self._app, self._coordinator, self._max_upload_bytes = app, coordinator, max_upload_bytes
        self._stranger = ANONYMOUS if anonymous_read else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_static = scope["path"].startswith("/static/")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS | (hang_up(scope) if message["status"] >= 400 else {}))
                headers.setdefault("Cache-Control", "no-cache" if is_static else "no-store")
            await send(message)

        if is_static:
            return await self._app(scope, bounded(receive, 0), send_guarded)
        while self._coordinator.starting:
            await asyncio.sleep(0.02)
        request = Request(scope)
        try:
            visit = await run_in_threadpool(self._identify, request)
        except AccessError as error:
            return await error_page(request, 401, str(error))(scope, receive, send_guarded)
        except UnavailableError:
            failure = error_page(request, 503, "The coordinator can't reach its database.")
            return await failure(scope, receive, send_guarded)
        scope["state"] = {"visit": visit}
        is_upload = scope["path"] == "/submit" and visit.can("submit")
        limit = self._max_upload_bytes if is_upload else MAX_BODY_BYTES
        answer = _refusal(Request(scope), visit, limit) or self._app
        return await answer(scope, bounded(receive, limit), send_guarded)

    def _identify(self, request: Request) -> Visit:
        cookie = request.cookies.get(SESSION_COOKIE, "")
        if cookie and (caller := sessions.identify(self._coordinator, cookie)):
            return Visit(caller, cookie, signed_in=True)
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return Visit(self._stranger, cookie or secrets.token_urlsafe(32))
        caller = access.identify(self._coordinator, secret.strip())
        if caller.role == "worker":
            raise AccessError("A worker's token can't open pages.")
        return Visit(caller)


def _refusal(request: Request, visit: Visit, limit: int) -> Response | None:
    path, query = request.scope["path"], request.url.query
    if path == "/logout" and not visit.signed_in:  # as from a second tab
        return RedirectResponse("/login?next=/", 303, hang_up(request.scope))
    if path != "/login":
        if request.method not in ("GET", "HEAD") and not visit.signed_in:
            return error_page(request, 403, "You are signed out, so nothing was changed.")
        if visit.caller is None:
            wanted = f"{path}?{query}" if query else path
            return RedirectResponse("/login?" + urlencode({"next": wanted}), 303)
    if int(request.headers.get("content-length", 0)) > limit:
        return error_page(request, 413, too_large(limit))
    return None
