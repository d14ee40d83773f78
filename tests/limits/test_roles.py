"""Every route against every role. A route that is missing from these tables fails its test."""

import re

from fastapi.routing import iter_route_contexts
from starlette.testclient import TestClient

from benchfleet.api.app import create_app
from benchfleet.coordinator.access import Caller
from benchfleet.web.pages import ROUTERS
from tests.support.bench import OWNER_SECRET
from tests.support.dashboard import sign_in, visitor

ROLES = ("read", "submit", "worker", "admin")

API = {
    "read submit worker admin": "GET /openapi.json",
    "read submit admin": """
        GET /metrics, GET /alerts, GET /alerts/thresholds, GET /history, GET /compare, GET /rank,
        GET /devices, GET /results, GET /schedules, GET /schedules/{name}, GET /schedules/{name}/firings,
        GET /sweeps, GET /sweeps/{sweep}, GET /sweeps/{sweep}/progress, GET /jobs, GET /jobs/{job}/ab,
        GET /export/schedules, GET /sweeps/{sweep}/pick, GET /sweeps/{sweep}/breaches,
        GET /jobs/{job}/log, GET /imports, GET /export/results, GET /export/surroundings, GET /export/alerts,
        GET /alerts/{alert_id}, GET /incidents, GET /incidents/{incident_id},
        GET /series, GET /edits, GET /devices/checks, GET /devices/usage, GET /sweeps/{sweep}/ab
    """,
    "submit admin": """
        PATCH /alerts, POST /alerts/confirm, PUT /alerts/thresholds, DELETE /alerts/thresholds,
        POST /artifacts/missing, PUT /artifacts/{sha256}, GET /model-folders, POST /schedules,
        PATCH /schedules/{name}, DELETE /schedules/{name}, POST /schedules/{name}/run, POST /sweeps,
        POST /sweeps/plan, POST /sweeps/{sweep}/cancel, POST /sweeps/{sweep}/retry, POST /imports,
        POST /imports/surroundings, POST /imports/finish, POST /exclusions, POST /devices/{name}/checks,
        POST /artifacts/room, POST /imports/schedule,
        POST /series/rename, POST /series/move, POST /deletions, PATCH /incidents,
        PUT /devices/{name}/reservation, DELETE /devices/{name}/reservation
    """,
    "worker admin": """
        GET /artifacts/{sha256}, POST /workers/{name}/heartbeat, POST /attempts/steps, POST /attempts/output
    """,
    "admin": """
        POST /devices/{name}/retire, POST /devices/{name}/replace,
        POST /alerts/notify-test, PATCH /devices/{name}, POST /tokens, GET /tokens,
        DELETE /tokens/{name:path}, POST /tokens/enable
    """,
}

PAGES = {
    "stranger anonymous read submit admin": "GET /login, POST /login",
    "anonymous read submit admin": """
        GET /, GET /history, GET /compare, GET /docs, GET /docs/openapi.json, GET /devices, GET /alerts,
        GET /results/{result_id}, GET /vendor/plotly.min.js, GET /submit, GET /sweeps, GET /sweeps/{sweep_id},
        GET /alerts/{alert_id}, GET /incidents, GET /incidents/{incident_id},
        GET /jobs/{job_id}, GET /series, GET /imports, GET /edits, GET /schedules,
        GET /jobs, GET /devices/{name}, GET /suggestions,
        GET /sweeps/{sweep_id}/ab, GET /jobs/{job_id}/ab
    """,
    "submit admin": """
        POST /submit, POST /sweeps/{sweep_id}/cancel, POST /sweeps/{sweep_id}/retry, POST /alerts/{alert_id},
        POST /schedules/{name}/pause, POST /schedules/{name}/resume, POST /schedules/{name}/run,
        POST /incidents/{incident_id}, POST /alerts, POST /decisions/{decision}/undo,
        POST /series/rename, POST /series/move, POST /edits, POST /schedules/{name}/remove
    """,
    "admin": "POST /devices/retire, POST /devices",
    "read submit admin": "POST /logout",  # last, since it ends the sessions
}


def by_route(table):
    return {tuple(route.split()): who.split() for who, routes in table.items() for route in routes.split(",")}


def served(routes):
    return {
        (method, route.path.removeprefix("/api/v1"))
        for route in iter_route_contexts(routes)
        for method in route.methods - {"HEAD"}
    }


def filled(template):
    return re.sub(r"\{.*?\}", "x", template)


class Watched:
    """A body that knows whether it was read."""

    was_read = False

    def __iter__(self):
        self.was_read = True
        yield b"{"


def test_an_api_that_loads_its_routes_on_demand_finds_each_as_a_whole_one_does(lab):
    lazy = create_app(lab.coordinator, Caller("owner", "admin", None), OWNER_SECRET, 2**20, lazy=True)
    # A reader's token changes nothing, and a route that is not found can't refuse it.
    headers = {"Authorization": f"Bearer {lab.secret('read', 'read')}"}
    with TestClient(lazy) as http:
        for route in iter_route_contexts(lab.app.routes):
            for method in route.methods - {"HEAD"}:
                ours, whole = (
                    each.request(method, filled(route.path), headers=headers) for each in (http, lab.http)
                )
                assert ours.status_code == whole.status_code, route.path
        assert http.get("/api/v1/nothing", headers=headers).status_code == 404
    assert served(lazy.routes) == served(lab.app.routes)


def test_every_api_route_against_every_role(lab):
    allowed = by_route(API)
    assert served(lab.app.routes) == {*allowed, ("GET", "/healthz")}
    assert lab.http.get("/healthz").status_code == 200
    tokens = {role: lab.secret(role, role) for role in ROLES} | {"unknown": "wrong", "none": None}
    tokens["revoked"] = lab.secret("revoked", "admin")
    lab.call("DELETE", "/tokens/revoked")
    for (method, template), roles in allowed.items():
        path = template if template == "/metrics" else "/api/v1" + filled(template)
        for who, token in tokens.items():
            headers, body = {"Authorization": f"Bearer {token}"} if token else {}, Watched()
            status = lab.http.request(method, path, headers=headers, content=body).status_code
            if who in roles:
                assert status not in (401, 403, 405) and status < 500, (method, path, who)
            else:
                assert (status, body.was_read) == (403 if who in ROLES else 401, False), (method, path, who)


def test_every_page_against_every_role(lab):
    allowed = by_route(PAGES)
    assert served([route for router in ROUTERS for route in router.routes]) == set(allowed)
    clients = {role: sign_in(visitor(lab), lab.secret(role, role)) for role in ("read", "submit", "admin")}
    clients |= {"stranger": visitor(lab), "anonymous": visitor(lab, anonymous_read=True)}
    forms = {who: {"csrf": client.csrf} for who, client in clients.items()}
    clients["worker"] = visitor(lab)
    clients["worker"].headers["Authorization"] = f"Bearer {lab.secret('worker', 'worker')}"
    for (method, template), roles in allowed.items():
        for who, client in clients.items():
            form = forms.get(who) if method == "POST" else None
            reply = client.request(method, filled(template), data=form, follow_redirects=False)
            if template == "/login" and method == "POST" and who != "worker":
                assert 'name="token"' in reply.text or reply.status_code in (400, 422), who
                continue
            sent_to_sign_in = reply.headers.get("location", "").startswith("/login?")
            refused = reply.status_code in (401, 403) or sent_to_sign_in
            assert reply.status_code < 500 and refused == (who not in roles), (method, template, who)
