"""Who may send each route a body, and how large a one. FastAPI itself parses first and asks afterwards."""

import json
import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope

from benchfleet.api.dependencies import WithRole
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.limits import (
    MAX_BODY_BYTES,
    MAX_BULK_BODY_BYTES,
    MAX_JSON_DEPTH,
    MAX_JSON_KEYS,
    MAX_JSON_VALUES,
    MAX_LIST_BODY_BYTES,
)

_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_STRING = re.compile(rb'"[^"]*"')
_INNERMOST = re.compile(rb"\[,*+\]|\{,*+\}")
# Python's parser takes half a surrogate pair, which can then be neither stored nor sent back.
_HALF_ESCAPED = re.compile(
    rb"\\u[dD](?:[89abAB]..(?!\\u[dD][c-fC-F])|[c-fC-F](?<!\\u[dD][89abAB]..\\u[dD].))"
)
_HALF_ENCODED = re.compile(rb"\xed[\xa0-\xbf]")
_TOO_WIDE = b"{" + b"," * MAX_JSON_KEYS
_TOO_MANY = f"The JSON is over the limit of {MAX_JSON_VALUES:,} values."
_TOO_DEEP = f"The JSON is nested deeper than the limit of {MAX_JSON_DEPTH}."
_PARSED_AT_ONCE_BYTES = 4 * 2**20
_UPLOAD = "/artifacts/{sha256}"
_FROM_PROGRAMS = ("/workers/", "/attempts/", "/imports")
LARGER_BODIES = {
    "/sweeps": MAX_BULK_BODY_BYTES,
    "/sweeps/plan": MAX_BULK_BODY_BYTES,
    "/schedules": MAX_BULK_BODY_BYTES,
    "/schedules/{name}": MAX_BULK_BODY_BYTES,
    "/imports": MAX_BULK_BODY_BYTES,
    "/imports/schedule": MAX_BULK_BODY_BYTES,
    "/attempts/output": MAX_BULK_BODY_BYTES,
    "/attempts/steps": MAX_BULK_BODY_BYTES,
    "/workers/{name}/heartbeat": MAX_LIST_BODY_BYTES,
    "/artifacts/missing": MAX_LIST_BODY_BYTES,
    "/imports/surroundings": MAX_LIST_BODY_BYTES,
    "/exclusions": MAX_LIST_BODY_BYTES,
}


class LargeJsonRoute(APIRoute):
    """FastAPI parses on the event loop, where a large sweep would stall every heartbeat."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_large(request: Request) -> Response:
            return await handle(_LargeJsonRequest(request.scope, request.receive))

        return handle_large


class _LargeJsonRequest(Request):
    async def json(self) -> Any:
        body = await self.body()
        if len(body) <= _PARSED_AT_ONCE_BYTES and self.scope["path"].endswith("/imports"):
            with suppress(ValueError):  # FastAPI explains only the standard library's errors.
                return from_json(body)
        return json.loads(body) if len(body) <= MAX_BODY_BYTES else await run_in_threadpool(_parsed, body)


def _parsed(body: bytes) -> Any:
    """Equal artifacts become one object. Calling the hook also lets other threads run."""
    artifacts: dict[str, object] = {}
    return json.loads(
        body, object_hook=lambda part: artifacts.setdefault(repr(part), part) if "entry" in part else part
    )


def admitted(scope: Scope, receive: Receive, max_upload_bytes: int) -> Receive:
    """Nothing reads a body before routing, so the first read finds its route in the scope."""
    rest: Receive | None = None

    async def read() -> Message:
        nonlocal rest
        if rest:
            return await rest()
        route: APIRoute = scope["route"]
        for dependency in route.dependant.dependencies:
            needed = dependency.call
            if isinstance(needed, WithRole) and (refusal := needed.refusal(scope["state"]["caller"])):
                raise HTTPException(403, refusal, hang_up(scope))
        path = route.path.removeprefix(API_PREFIX)
        limit = max_upload_bytes if path == _UPLOAD else LARGER_BODIES.get(path, MAX_BODY_BYTES)
        if int(Headers(scope=scope).get("content-length", 0)) > limit:
            raise HTTPException(413, too_large(limit))
        rest = bounded(receive, limit)
        return await (rest() if path == _UPLOAD else _whole_json(rest, path))

    return read


async def _whole_json(receive: Receive, path: str) -> Message:
    chunks = []
    while (message := await receive())["type"] == "http.request":
        chunks.append(message.get("body", b""))
        if not message.get("more_body"):
            body = b"".join(chunks)
            chunks.clear()
            is_small = len(body) <= MAX_BODY_BYTES
            if refusal := excess(body) if is_small else await run_in_threadpool(excess, body):
                raise HTTPException(400, refusal)
            return {**message, "body": without_nul(body) if path.startswith(_FROM_PROGRAMS) else body}
    return message


def too_large(limit: int) -> str:
    return f"The request is larger than the coordinator's limit of {limit / 2**20:,.6g} MB."


def bounded(receive: Receive, limit: int) -> Receive:
    """A chunked body declares no length."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, too_large(limit), {"Connection": "close"})
        return message

    return counted


def hang_up(scope: Scope) -> dict[str, str]:
    """Headers for a refusal. The server reads a refused body to its end, and a chunked one may have none."""
    return {"Connection": "close"} if "transfer-encoding" in Headers(scope=scope) else {}


def excess(body: bytes) -> str | None:
    """The limit that it is past. Whether it is JSON at all is left to the parser."""
    if b"\0" in body:  # The parser would take it for UTF-16, whose strings can't be told apart here.
        return "The JSON must be in UTF-8."
    body = body.replace(b"\\\\", b"_")
    if (b"\\" in body and _HALF_ESCAPED.search(body)) or (b"\xed" in body and _HALF_ENCODED.search(body)):
        return "The JSON holds half of a surrogate pair, which is no character."
    marks = body.replace(b'\\"', b"").translate(None, _ALL_BUT_STRUCTURE)
    if marks.count(b'"') > 4 * MAX_JSON_VALUES:
        return _TOO_MANY
    skeleton = _STRING.sub(b"", marks.replace(b'""', b""))
    if skeleton.count(b",") + _opened(skeleton) > MAX_JSON_VALUES:
        return _TOO_MANY
    if b"[" * (MAX_JSON_DEPTH + 1) in skeleton.replace(b"{", b"["):  # The loop would say so too, but slowly.
        return _TOO_DEEP
    for _ in range(MAX_JSON_DEPTH):
        if _TOO_WIDE in skeleton:
            return f"An object in the JSON is over the limit of {MAX_JSON_KEYS:,} keys."
        skeleton, closed = _INNERMOST.subn(b"", skeleton)
        if not closed or not skeleton:
            return _TOO_DEEP if _opened(skeleton) > MAX_JSON_DEPTH else None
    return _TOO_DEEP


def without_nul(body: bytes) -> bytes:
    """PostgreSQL refuses NUL as text. Inside JSON it takes one, and then can't query that column."""
    if b"\\" not in body or b"\\u0000" not in body:
        return body
    return body.replace(b"\\\\", b"\0").replace(b"\\u0000", b"\\ufffd").replace(b"\0", b"\\\\")


def _opened(skeleton: bytes) -> int:
    return skeleton.count(b"[") + skeleton.count(b"{")
