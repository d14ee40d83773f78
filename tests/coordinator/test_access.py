import hashlib
import re

import pytest

from benchfleet.coordinator.access import adopt_worker_secret
from benchfleet_contract.errors import AccessError, InputError, NotFoundError
from tests.support.bench import case, device


def roles_for(method, path):
    if re.match(r"/api/v1/(tokens|devices/|alerts/notify-test)", path):
        return {"admin"}
    if path == "/api/v1/model-folders":
        return {"submit", "admin"}
    if re.match(r"/api/v1/(workers|attempts)/", path) or (method == "GET" and "/artifacts/" in path):
        return {"worker", "admin"}
    return {"read", "submit", "admin"} if method == "GET" else {"submit", "admin"}


def test_every_route_against_every_role(bench):
    paths = bench.app.openapi()["paths"]
    assert bench.http.get("/healthz").status_code == 200
    assert bench.http.get("/api/v1/openapi.json").status_code == 401
    routes = [(method.upper(), path) for path in paths if path != "/healthz" for method in paths[path]]
    assert len(routes) > 15
    for method, template in routes:
        path = re.sub(r"\{\w+\}", "x", template)
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert bench.http.request(method, path, headers=headers, content="{").status_code == 401
        for role in ("read", "submit", "worker", "admin"):
            headers = {"Authorization": f"Bearer {bench.secret(role, role)}"}
            refused = bench.http.request(method, path, headers=headers).status_code == 403
            assert refused == (role not in roles_for(method, path)), (method, path, role)


def test_tokens_are_stored_hashed_and_can_be_revoked(bench):
    secret = bench.secret("ci", "read")
    with bench.coordinator.database.read() as tx:
        stored = str(tx.exec_driver_sql("SELECT * FROM tokens").all())
    assert secret not in stored and hashlib.sha256(secret.encode()).hexdigest() in stored
    bench.call("GET", "/results", secret)
    bench.call("DELETE", "/tokens/ci")
    with pytest.raises(AccessError, match="revoked"):
        bench.call("GET", "/results", secret)


def test_a_deployments_worker_secret_replaces_the_last_one(bench):
    for secret in ("a" * 20, "b" * 20, "b" * 20):
        adopt_worker_secret(bench.coordinator, secret)
    with pytest.raises(AccessError):
        bench.call("GET", f"/artifacts/{'0' * 64}", "a" * 20)
    with pytest.raises(NotFoundError):
        bench.call("GET", f"/artifacts/{'0' * 64}", "b" * 20)
    with pytest.raises(InputError, match="at least 20"):
        adopt_worker_secret(bench.coordinator, "short")


def test_only_its_submitter_or_an_admin_cancels_a_sweep(bench):
    bench.beat(device("cpu", "cpu"))
    sweep = bench.submit(case(), by="ann")
    with pytest.raises(AccessError, match="ann's"):
        bench.call("POST", f"/sweeps/{sweep}/cancel", bench.secret("bob", "submit"))
    assert bench.call("POST", f"/sweeps/{sweep}/cancel", bench.secret("ann", "submit")).json()["done"]


def test_a_wrong_or_oversized_upload_leaves_nothing(bench):
    before = set(bench.coordinator.blobs.folder.rglob("*"))
    big = bytes(2**20 + 1)
    path = f"/artifacts/{hashlib.sha256(big).hexdigest()}"
    for content, cause in ((b"other", "doesn't match"), (big, "limit"), (iter([big]), "limit")):
        with pytest.raises(InputError, match=cause):
            bench.call("PUT", path, content=content)
    assert set(bench.coordinator.blobs.folder.rglob("*")) == before
