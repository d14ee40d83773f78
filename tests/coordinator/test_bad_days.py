"""Resting devices, namesakes and damaged files, as the coordinator deals with them."""

import pytest

from benchfleet_contract.errors import ConflictError, InputError, NotFoundError
from tests.support.bench import MODEL, MODEL_SHA256, case, device

RESTING = {"state": "resting", "remedy": "the disk is full"}


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/lab.db"


def fail(bench, **outcome):
    [started] = bench.start_all()
    bench.step(started["attempt"], "finish", error="no room", **outcome)
    return started["device_key"]


def test_a_job_waits_out_a_rest_without_losing_a_try(bench):
    bench.beat(device("a"))
    sweep = bench.submit(case(devices=["a"]))
    for _ in range(4):
        fail(bench, status="lab_fault", worker_at_fault=True, hindrance="resting")
    bench.beat(device("a", **RESTING))
    assert not bench.dispatch()
    assert "the disk is full" in bench.jobs(sweep)[0]["waiting_for"]
    assert RESTING.items() <= bench.get("/devices")[0].items()
    bench.beat(device("a"))
    assert bench.run_all() == ["m"]


def test_a_rest_that_never_holds_ends_the_job(bench, monkeypatch):
    monkeypatch.setattr("benchfleet.coordinator.attempts.finishing._MOST_FREE_TRIES", 2)
    bench.beat(device("a"))
    sweep = bench.submit(case(devices=["a"]))
    for _ in range(4):
        fail(bench, status="lab_fault", worker_at_fault=True, hindrance="resting")
    assert bench.jobs(sweep)[0]["state"] == "failed"


def test_an_embedded_run_fails_what_only_resting_devices_can_take(bench):
    bench.beat(device("a", **RESTING), device("b"))
    sweep = bench.submit(case(devices=["a"]), case("any", devices=["*"], any=True))
    bench.coordinator.attended_shares = frozenset(["ann"])
    bench.scheduler.upkeep()
    stuck, other = bench.jobs(sweep)
    assert (stuck["state"], other["state"]) == ("failed", "queued")
    assert "the disk is full" in stuck["error"]


def test_a_job_too_large_for_one_disk_tries_each_other_once(bench):
    bench.beat(device("a"), device("b"))
    sweep = bench.submit(case(devices=["*"], any=True))
    assert len({fail(bench, status="job_fault", hindrance="too large") for _ in "ab"}) == 2
    assert bench.jobs(sweep)[0]["state"] == "failed"
    bench.call("POST", f"/sweeps/{sweep}/retry")
    assert len({fail(bench, status="job_fault", hindrance="too large") for _ in "ab"}) == 2


def test_a_token_that_is_asked_for_twice_is_made_once(bench):
    def ask(request_id):
        return bench.call("POST", "/tokens", json={"name": "ci", "role": "read", "request_id": request_id})

    assert ask("a" * 32).json() == ask("a" * 32).json()
    with pytest.raises(InputError, match="ci"):
        ask("b" * 32)
    bench.call("DELETE", "/tokens/ci")
    with pytest.raises(InputError, match="revoked"):
        ask("a" * 32)


def test_a_job_leaves_a_worker_that_keeps_failing_it(bench):
    bench.beat(device("a"), device("b"))
    bench.beat(device("c"), worker="sound")
    bench.submit(case(devices=["*"], any=True))
    for _ in range(3):
        fail(bench, status="lab_fault", worker_at_fault=True, hindrance="worker")
    assert bench.step(*bench.dispatch(), "start", worker="sound")["device_key"] == "android:c"


def test_a_namesake_changes_nothing_and_is_refused_once_the_first_beats(bench):
    bench.beat(device("a"), process="1", lock="x")
    bench.wait(60)  # The coordinator was away.
    assert bench.beat(device("b"), process="2", lock="y")["name_is_taken"]
    bench.wait(2)
    assert not bench.beat(device("a"), process="1", lock="x")["name_is_taken"]
    assert bench.beat(device("b"), process="2", lock="y", leaving=True)["name_is_taken"]
    with pytest.raises(ConflictError, match="--name"):
        bench.beat(device("b"), process="2", lock="y", waited_s=2)
    assert [(each["name"], each["state"]) for each in bench.get("/devices")] == [("a", "idle")]


def test_a_restart_takes_the_name_at_once_and_another_home_after_a_silence(bench):
    bench.beat(device("a"), process="1", lock="x")
    bench.wait(31)
    bench.beat(process="1", lock="x")
    bench.submit(case(devices=["a"]))
    bench.start_all()
    assert not bench.beat(process="2", lock="x")["name_is_taken"]
    assert bench.run_all() == ["m"]
    bench.wait(9)
    assert not bench.beat(process="3", lock="y", waited_s=4)["name_is_taken"]
    bench.beat(process="3", lock="y", leaving=True)
    assert not bench.beat(process="4", lock="z")["name_is_taken"]


def test_a_damaged_file_is_neither_used_nor_kept(bench):
    bench.beat(device("a"))
    (bench.coordinator.blobs.folder / MODEL_SHA256).write_bytes(MODEL.upper())
    with pytest.raises(InputError, match="damaged"):
        bench.submit(case(devices=["a"]))
    with pytest.raises(NotFoundError, match="damaged"):
        bench.call("GET", f"/artifacts/{MODEL_SHA256}")
    assert bench.call("POST", "/artifacts/missing", json=[MODEL_SHA256]).json() == [MODEL_SHA256]
    bench.call("PUT", f"/artifacts/{MODEL_SHA256}", content=MODEL)
    assert bench.call("GET", f"/artifacts/{MODEL_SHA256}").content == MODEL
