"""Errors as pages."""

import re
from functools import cache
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from benchfleet.api.app import status_of
from benchfleet.coordinator.results import reports
from benchfleet.web.listings import local_address
from benchfleet.web.rendering import environment, page
from benchfleet_contract.errors import BenchfleetError

_SECTIONS = {
    **{name: name for name in ("devices", "sweeps", "jobs", "history", "series", "imports", "compare")},
    **{name: name for name in ("alerts", "incidents", "schedules", "submit")},
    **{"results": "history", "decisions": "alerts", "edits": "series"},
}
_templates = cache(environment.list_templates)
_COMMAND_HINT = re.compile(r" ?`benchfleet [a-z ]+` (lists|shows) them\.")


def page_words(message: str) -> str:
    """Without the command that lists things, since the page links to them."""
    return _COMMAND_HINT.sub("", message)


def error_page(request: Request, status: int, message: str) -> Response:
    came_from = _came_from(request)
    here = f"{request.url.path}?{request.url.query}"
    return page(
        request,
        "error.html",
        status,
        heading=HTTPStatus(status).phrase,
        message=page_words(message),
        came_from=came_from,
        section=_SECTIONS.get(request.scope["path"].split("/")[1]),
        again=here if request.method == "GET" and status >= 500 else None,
        after_sign_in=here if request.method == "GET" else came_from or "/",
    )


def _came_from(request: Request) -> str:
    """The policy on referrers has a browser name only our own pages."""
    try:
        before = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return ""
    return local_address(before._replace(scheme="", netloc="").geturl(), "")


def _refuse(request: Request, status: int, message: str) -> Response:
    """A page whose template has a block named `filters` keeps that form, with what was typed in it."""
    name = f"{request.scope['path'][1:]}.html"
    is_filtered = request.method == "GET" and request.query_params and name in _templates()
    if not (is_filtered and status in (400, 404) and "filters" in environment.get_template(name).blocks):
        return error_page(request, status, message)
    return page(
        request,
        "bad_filter.html",
        status,
        listing=name,
        message=page_words(message),
        form=request.query_params,
        metrics=reports.list_metrics(request.app.state.coordinator),
    )


def _explain(request: Request, error: BenchfleetError) -> Response:
    return _refuse(request, status_of(error), str(error))


def _explain_invalid(request: Request, error: RequestValidationError | ValidationError) -> Response:
    first = error.errors()[0]
    field = next((str(at) for at in first["loc"] if at not in ("query", "body", "path")), "form")
    given = "" if first["type"] == "missing" else f" {str(first['input'])[:100]!r}"
    if first["type"].startswith("date"):
        problem = "is no date. Write one like 2026-01-31"
    elif "pattern" in first["type"]:
        problem = "has a character that it can't hold"
    else:
        problem = re.sub(r"^(Input|String|Value error,|Value) ", "", first["msg"]).replace("Field ", "is ")
    return _refuse(request, 400, f"{field.replace('_', ' ').capitalize()}{given} {problem.rstrip('.')}.")


def _explain_http(request: Request, error: HTTPException) -> Response:
    message = "There is no page at this address." if error.detail == "Not Found" else error.detail
    return error_page(request, error.status_code, message)


def _apologise(request: Request, error: Exception) -> Response:
    message = f"The coordinator failed with {type(error).__name__}, which is a bug. Its log has the details."
    return error_page(request, 500, message)


HANDLERS: dict[int | type[Exception], Any] = {
    BenchfleetError: _explain,
    RequestValidationError: _explain_invalid,
    ValidationError: _explain_invalid,
    HTTPException: _explain_http,
    ClientDisconnect: lambda *_: Response(status_code=400),
    Exception: _apologise,
}
