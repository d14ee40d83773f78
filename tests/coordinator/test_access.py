import hashlib

import pytest

from benchfleet.coordinator.access import adopt_worker_secret
from benchfleet_contract.errors import AccessError, InputError
from tests.support.bench import case, device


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
    with pytest.raises(AccessError, match="revoked"):
        bench.call("GET", f"/artifacts/{'0' * 64}", "a" * 20)
    with pytest.raises(AccessError, match="this worker"):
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


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(
    "again",
    [
        {"request_id": "new"},
        {"cases": [case(devices=["nothing"])]},
        {"cases": [case(devices=["state=idle"])]},
    ],
)
def test_a_submitter_learns_nothing_more_once_revoked(bench, again):
    bench.beat(device("phone"))
    body = {"name": "s", "cases": [case(devices=["phone"])], "request_id": "first"}
    secret = bench.secret("ann", "submit")
    bench.call("POST", "/sweeps", secret, json=body)
    bench.call("DELETE", "/tokens/ann")
    reply = bench.http.post(
        "/api/v1/sweeps", headers={"Authorization": f"Bearer {secret}"}, json=body | again
    )
    assert reply.status_code == 401 and "revoked" in reply.text and len(bench.get("/sweeps")) == 1
