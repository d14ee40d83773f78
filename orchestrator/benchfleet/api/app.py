"""The FastAPI application, and how errors become replies."""

import logging
import threading
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, Any

from anyio import CapacityLimiter, Semaphore
from fastapi import FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from benchfleet.api.bodies import excess, hang_up, too_large, without_nul
from benchfleet.api.gate import HEALTH_PATH, Gate
from benchfleet.coordinator import services
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.attempts import steps
from benchfleet.coordinator.context import Coordinator
from benchfleet_contract.attempts import Steps
from benchfleet_contract.errors import (
    AccessError,
    BenchfleetError,
    ConflictError,
    InputError,
    NotFoundError,
    UnavailableError,
)
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.limits import MAX_BULK_BODY_BYTES

log = logging.getLogger(__name__)

_SERVING = "Ask only whether this coordinator can answer requests, as a load balancer should."
_STATUS_BY_ERROR = {NotFoundError: 404, InputError: 400, AccessError: 403, ConflictError: 409}
# Routes are tried and loaded in order, so the busiest come first. No two resources may share a path.
_RESOURCES = (
    *("workers", "sweeps", "artifacts", "results", "devices", "queries", "alerts", "incidents"),
    *("schedules", "tokens", "transfer", "corrections", "metrics"),
)
_DESCRIBING = threading.Lock()


class _DescribedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        from benchfleet.api.schema import describe

        with _DESCRIBING:
            known, schema = self.openapi_schema, super().openapi()
            if schema is not known:
                describe(self, schema)
        return schema


def create_app(
    coordinator: Coordinator, owner: Caller, owner_secret: str, max_upload_bytes: int, *, lazy: bool = False
) -> FastAPI:
    """A `lazy` one adds its resources one by one, until a request finds its route."""
    app = _DescribedApi(
        title="benchfleet",
        version=version("benchfleet"),
        openapi_url=f"{API_PREFIX}/openapi.json",
        docs_url=None,
        redoc_url=None,
        exception_handlers={
            BenchfleetError: _explain,
            RequestValidationError: _explain_invalid,
            ClientDisconnect: _hang_up,
            Exception: _apologise,
        },
    )
    app.state.coordinator, app.state.max_upload_bytes = coordinator, max_upload_bytes
    # Attempts' steps have a few threads of their own, so a thousand of them hold up no heartbeat.
    app.state.step_threads = CapacityLimiter(4)
    app.state.large_reads = Semaphore(12)
    waiting = list(_RESOURCES)

    def add_next_routes() -> None:
        # As they are, since `include_router` would build each one's schemas a second time.
        app.router.routes += import_module(f"benchfleet.api.routes.{waiting.pop(0)}").router.routes

    async def add_routes_and_retry(scope: Scope, receive: Receive, send: Send) -> None:
        if not waiting:
            return await app.router.not_found(scope, receive, send)
        add_next_routes()
        return await app.router(scope, receive, send)

    if lazy:
        app.router.default = add_routes_and_retry
    while waiting and not lazy:
        add_next_routes()

    unreachable = {"description": "It can't.", "model": dict[str, str]}

    @app.get(HEALTH_PATH, tags=["health"], response_model=dict[str, str], responses={503: unreachable})
    def health(serving: Annotated[bool, Query(description=_SERVING)] = False) -> JSONResponse:
        """Whether the lab's database, disk and broker work."""
        try:
            coordinator.database.check()
        except UnavailableError:
            return JSONResponse({"status": "the database can't be reached"}, 503)
        if not serving and (problems := services.problems(coordinator)):
            return JSONResponse({"status": services.headline(problems)}, 503)
        return JSONResponse({"status": "ok"})

    app.add_middleware(Gate, coordinator, owner, owner_secret, max_upload_bytes)
    return app


def take_steps_in_process(coordinator: Coordinator, caller: Caller, body: bytes) -> bytes:
    """The route of attempts' steps without HTTP, but with its limits and its errors."""
    if refusal := too_large(MAX_BULK_BODY_BYTES) if len(body) > MAX_BULK_BODY_BYTES else excess(body):
        raise InputError(refusal)
    try:
        asked = Steps.model_validate_json(without_nul(body))
    except ValidationError as error:
        raise InputError(_first_mistake(error)) from None
    try:
        given = steps.take_steps(coordinator, caller, asked.steps)
    except tuple(_STATUS_BY_ERROR):
        raise
    except BenchfleetError as error:
        raise UnavailableError(str(error)) from error
    except Exception as error:  # The worker must keep its outcome, and offer it again.
        log.exception("An attempt's step failed")
        raise UnavailableError(_apology(error)) from error
    return to_json(given)


def status_of(error: BenchfleetError) -> int:
    return next((status for kind, status in _STATUS_BY_ERROR.items() if isinstance(error, kind)), 503)


async def _explain(request: Request, error: BenchfleetError) -> Response:
    return JSONResponse({"detail": str(error)}, status_of(error), hang_up(request.scope))


def _first_mistake(error: ValidationError | RequestValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"


async def _explain_invalid(_: Request, error: RequestValidationError) -> Response:
    return JSONResponse({"detail": _first_mistake(error)}, 422)


def _apology(error: Exception) -> str:
    return f"The coordinator failed with {type(error).__name__}, which is a bug. Its log has the details."


async def _apologise(_: Request, error: Exception) -> Response:
    return JSONResponse({"detail": _apology(error)}, 500)


async def _hang_up(_: Request, __: ClientDisconnect) -> Response:
    return Response(status_code=400)
