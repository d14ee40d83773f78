"""The dashboard is an application of its own beside the API, so its cookie can never open the API."""

from fastapi import Depends, FastAPI
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from benchfleet.api.gate import HEALTH_PATH
from benchfleet.coordinator.context import Coordinator
from benchfleet.web.access import check_csrf
from benchfleet.web.errors import HANDLERS
from benchfleet.web.gate import PageGate
from benchfleet.web.pages import ROUTERS

_API_ROOTS = {"api", "metrics", HEALTH_PATH.lstrip("/")}


def with_dashboard(
    api: FastAPI, coordinator: Coordinator, max_upload_bytes: int, *, anonymous_read: bool
) -> ASGIApp:
    app = FastAPI(openapi_url=None, exception_handlers=HANDLERS, dependencies=[Depends(check_csrf)])
    app.state.coordinator, app.state.api = coordinator, api
    app.state.large_reads = api.state.large_reads
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/static", StaticFiles(packages=[("benchfleet.web", "static")]))
    pages = PageGate(app, coordinator, max_upload_bytes, anonymous_read)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["type"] == "http" and scope["path"][1:].partition("/")[0] not in _API_ROOTS
        await (pages if is_page else api)(scope, receive, send)

    return route
