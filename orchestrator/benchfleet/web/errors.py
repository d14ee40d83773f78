"""Errors as pages."""

from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from benchfleet.api.app import status_of
from benchfleet.web.rendering import page
from benchfleet_contract.errors import BenchfleetError


def error_page(request: Request, status: int, message: str) -> Response:
    return page(request, "error.html", status, heading=HTTPStatus(status).phrase, message=message)


def _explain(request: Request, error: BenchfleetError) -> Response:
    return error_page(request, status_of(error), str(error))


def _explain_invalid(request: Request, error: RequestValidationError | ValidationError) -> Response:
    first = error.errors()[0]
    return error_page(request, 400, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")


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
