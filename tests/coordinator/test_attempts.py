import pytest

from benchfleet.coordinator.scheduler import Scheduler
from benchfleet_contract.errors import AccessError, ConflictError
from tests.support.bench import LEASE_S, MODEL_SHA256, case, device


@pytest.fixture
def sweep(bench):
    bench.beat(device("cpu", "cpu"))
    return bench.submit(case(threads=2, labels={"branch": "main"}))


def only_job(bench, sweep):
    [job] = bench.jobs(sweep)
    return job["state"], job["attempts"], job["error"]


def test_a_result_keeps_its_samples_and_is_stored_once(bench, sweep):
    [assignment] = bench.start_all()
    with pytest.raises(ConflictError):
        bench.step(assignment["attempt"], "start")
    for _ in range(2):
        bench.succeed(assignment, samples_ms=[4.0, 1.0, 2.0], inputs_per_run=4, items_per_run=4)
    [result] = bench.get("/results", samples=True)
    expected = {
        "samples_ms": [4, 1, 2],
        "median_ms": 2,
        "iterations": 3,
        "per_input_ms": 0.5,
        "items_per_s": 2000,
        "load_ms": None,
        "device": "cpu",
        "params": {"threads": 2},
        "labels": {"branch": "main"},
        "model_sha256": MODEL_SHA256,
        "job": f"{sweep}.1",
    }
    assert {key: result[key] for key in expected} == expected
    assert result["measured_at"].startswith("2026-03-01T12:00:00") and result["measured_at"].endswith("Z")


def test_a_measurement_on_another_backend_is_no_result(bench, sweep):
    bench.succeed(bench.start_all()[0], backend="cuda")
    assert only_job(bench, sweep) == ("failed", 1, "cpu was asked for, but cuda ran")
    assert bench.get("/results") == []


def test_a_jobs_fault_is_final_until_a_retry_and_its_log_is_kept(bench, sweep):
    attempt = bench.start_all()[0]["attempt"]
    bench.step(attempt, "phases", phases=[{"phase": "cooling", "detail": "10 s"}])
    bench.step(attempt, "finish", status="job_fault", error="bad model", log="core\0dump")
    assert bench.dispatch() == []
    assert only_job(bench, sweep) == ("failed", 1, "bad model")
    log = bench.call("GET", f"/jobs/{sweep}.1/log").text
    assert "cooling on cpu: 10 s" in log and "core\ufffddump" in log
    bench.call("POST", f"/sweeps/{sweep}/retry")
    bench.run_all()
    assert only_job(bench, sweep) == ("succeeded", 2, None)


def test_the_labs_faults_are_retried_a_bounded_number_of_times(bench, sweep):
    while started := bench.start_all():
        bench.step(started[0]["attempt"], "finish", status="lab_fault", error="cable")
    assert only_job(bench, sweep) == ("failed", 3, "cable (gave up after 3 tries)")


def test_a_lapsed_lease_fences_out_the_late_worker(bench, sweep):
    [late] = bench.start_all()
    for _ in range(3):
        bench.wait(LEASE_S - 1)
        assert bench.beat(attempts=[late["attempt"]])["stop"] == []
        assert bench.dispatch() == []
    bench.wait(LEASE_S + 1)
    bench.beat()
    [second] = bench.start_all()
    assert bench.beat(attempts=[late["attempt"]])["stop"] == [late["attempt"]]
    with pytest.raises(ConflictError):
        bench.succeed(late, samples_ms=[99])
    bench.succeed(second, samples_ms=[1])
    assert [result["median_ms"] for result in bench.get("/results")] == [1]


def test_a_restarted_coordinator_waits_a_lease_before_reaping(bench, sweep):
    [assignment] = bench.start_all()
    bench.wait(10 * LEASE_S)
    Scheduler(bench.coordinator, None).upkeep()
    bench.succeed(assignment)
    assert only_job(bench, sweep) == ("succeeded", 1, None)


def test_a_cancelled_job_holds_its_device_until_the_worker_has_stopped(bench, sweep):
    [assignment] = bench.start_all()
    assert not bench.call("POST", f"/sweeps/{sweep}/cancel").json()["done"]
    assert bench.beat(attempts=[assignment["attempt"]])["stop"] == [assignment["attempt"]]
    bench.call("POST", f"/sweeps/{sweep}/retry")
    assert bench.dispatch() == []
    bench.succeed(assignment)
    assert bench.get("/results") == []
    assert bench.run_all() == ["m"]
    phases = [event["phase"] for event in bench.get(f"/sweeps/{sweep}/progress")["events"]]
    assert phases == ["queued", "cancelled", "queued", "succeeded"]


def test_a_job_cancelled_on_its_way_never_starts(bench, sweep):
    [attempt] = bench.dispatch()
    assert bench.call("POST", f"/sweeps/{sweep}/cancel").json()["done"]
    with pytest.raises(ConflictError):
        bench.step(attempt, "start")


def test_a_worker_cannot_touch_anothers_attempt_or_name(bench, sweep):
    [attempt] = bench.dispatch()
    with pytest.raises(AccessError):
        bench.step(attempt, "start", worker="rival")
    assert bench.beat(worker="rival", attempts=[attempt])["stop"] == [attempt]
    empty = {"version": "0", "devices": [], "attempts": []}
    with pytest.raises(AccessError, match="another token"):
        bench.call("POST", "/workers/w/heartbeat", bench.secret("rival", "worker"), json=empty)
