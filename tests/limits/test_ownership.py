"""Two tokens of one role are strangers to each other."""

import hashlib

import pytest

from benchfleet_contract.errors import AccessError
from tests.schedules.nights import add
from tests.support.bench import LEASE_S, MODEL, MODEL_SHA256, case, device
from tests.support.dashboard import sign_in, visitor


def test_a_worker_cannot_touch_anothers_attempt(lab):
    sweep = lab.submit(case())
    lab.beat(device("own"), worker="other")
    [attempt] = lab.dispatch()
    with pytest.raises(AccessError, match="another worker's"):
        lab.step(attempt, "start", "other")
    lab.step(attempt, "start")
    for step, body in (("phases", {"phases": [{"phase": "loading"}]}), ("finish", {"status": "job_fault"})):
        with pytest.raises(AccessError, match="another worker's"):
            lab.step(attempt, step, "other", **body)
    assert lab.jobs(sweep)[0]["state"] == "running"
    for _ in range(3):
        lab.wait(LEASE_S / 2 + 1)
        assert lab.beat(worker="other", attempts=[attempt])["stop"] == [attempt]
        lab.dispatch()
    assert lab.jobs(sweep)[0]["state"] == "queued"


@pytest.mark.parametrize("leaving", [False, True])
def test_a_worker_cannot_take_the_name_of_one_that_holds_an_attempt(lab, leaving):
    lab.submit(case())
    [assignment] = lab.start_all()
    lab.beat(attempts=[assignment["attempt"]], leaving=leaving)
    beat = {"version": "0", "devices": [], "attempts": [assignment["attempt"]]}
    with pytest.raises(AccessError, match="another token"):
        lab.call("POST", "/workers/w/heartbeat", lab.secret("other", "worker"), json=beat)
    lab.succeed(assignment)


def test_a_worker_cannot_take_or_spoil_anothers_working_device(lab):
    before = lab.get("/devices")
    for state in ("online", "offline"):
        lab.beat(device("host", "cpu", state=state, model="forged", labels={"a": "b"}), worker="other")
        assert lab.get("/devices") == before


def test_a_worker_downloads_only_what_its_live_attempts_need(bench):
    def download(sha256, worker="w"):
        return bench.call("GET", f"/artifacts/{sha256}", bench.secret(worker, "worker")).content

    unrelated = hashlib.sha256(b"unrelated").hexdigest()
    bench.call("PUT", f"/artifacts/{unrelated}", content=b"unrelated")
    bench.beat(device("host", "cpu"))
    bench.beat(device("own"), worker="other")
    bench.submit(case())
    with pytest.raises(AccessError):
        download(MODEL_SHA256)
    [assignment] = bench.start_all()
    assert download(MODEL_SHA256) == MODEL
    for sha256, worker in ((unrelated, "w"), (MODEL_SHA256, "other")):
        with pytest.raises(AccessError, match="needs this file"):
            download(sha256, worker)
    bench.succeed(assignment)
    with pytest.raises(AccessError):
        download(MODEL_SHA256)


def test_a_submitter_cannot_change_anothers_sweep_or_schedule(lab):
    sweep = lab.submit(case(), by="ann")
    add(lab, case(), name="night", secret=lab.secret("ann", "submit"))
    before = lab.get("/sweeps"), lab.get("/schedules")
    bob = lab.secret("bob", "submit")
    for method, path, body in [
        ("POST", f"/sweeps/{sweep}/cancel", None),
        ("POST", f"/sweeps/{sweep}/retry", None),
        ("PATCH", "/schedules/night", {"paused": True}),
        ("PATCH", "/schedules/night", {"sweep": {"name": "mine", "cases": [case()]}}),
        ("POST", "/schedules/night/run", None),
        ("DELETE", "/schedules/night", None),
    ]:
        with pytest.raises(AccessError, match="ann"):
            lab.call(method, path, bob, json=body)
    browser = sign_in(visitor(lab), bob)
    pages = [f"/sweeps/{sweep}/{action}" for action in ("cancel", "retry")]
    for path in pages + [f"/schedules/night/{action}" for action in ("pause", "resume", "run", "remove")]:
        assert browser.act(path).status_code == 403, path
    assert (lab.get("/sweeps"), lab.get("/schedules")) == before


def test_only_an_admins_import_adds_devices_to_the_lab(lab):
    phone = {"key": "android:1", "name": "pixel", "kind": "android", "drained": True}
    result = {"id": "r", "name": "m", "source": "csv", "device": "pixel", "device_key": "android:1"}
    ann = lab.secret("ann", "submit")
    lab.call("POST", "/imports/surroundings", ann, json={"devices": [phone]})
    batch = {"file": "f", "tool": "t", "results": [result | {"median_ms": 1}]}
    lab.call("POST", "/imports", ann, json=batch)
    assert [each["name"] for each in lab.get("/devices")] == ["host"]
    assert [each["device"] for each in lab.get("/results")] == ["pixel"]
    lab.call("POST", "/imports/surroundings", json={"devices": [phone | {"key": "android:2", "name": "new"}]})
    assert [each["name"] for each in lab.get("/devices")] == ["host", "new"]
