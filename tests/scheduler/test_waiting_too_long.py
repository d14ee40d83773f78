"""`--queue-timeout`."""

import pytest

from tests.support.bench import LEASE_S, case, device


@pytest.fixture(autouse=True)
def phone(bench):
    """In a lab that has been up for long enough to give up on things."""
    bench.wait(LEASE_S)
    bench.beat(device("phone"))


def submit(bench, seconds):
    return bench.submit(case(devices=["phone"]) | {"queue_timeout": seconds})


def drain(bench):
    bench.call("PATCH", "/devices/phone", json={"drained": True})


def job_after(bench, sweep, seconds, **heartbeat):
    bench.wait(seconds)
    bench.beat(**heartbeat)
    bench.dispatch()
    (job,) = bench.jobs(sweep)
    return job


@pytest.mark.parametrize(("timeout", "seconds", "spelt"), [(90, 90, "90 s"), (None, 7 * 86_400, "7 days")])
def test_a_job_that_no_device_takes_fails_and_says_what_it_waited_for(bench, timeout, seconds, spelt):
    drain(bench)
    sweep = submit(bench, timeout)
    assert job_after(bench, sweep, seconds - 1)["state"] == "queued"
    job = job_after(bench, sweep, 1)
    assert (job["state"], job["attempts"]) == ("failed", 0)
    assert job["error"] == f"expired after {spelt} of waiting for a device: phone is drained"


def test_a_retry_starts_the_wait_anew(bench):
    drain(bench)
    sweep = submit(bench, 20)
    assert job_after(bench, sweep, 20)["state"] == "failed"
    bench.call("POST", f"/sweeps/{sweep}/retry")
    assert job_after(bench, sweep, 19)["state"] == "queued"
    assert job_after(bench, sweep, 1)["state"] == "failed"


@pytest.mark.parametrize("status", ["lab_fault", "returned"])
def test_a_running_job_never_expires_and_a_requeue_starts_the_wait_anew(bench, status):
    sweep = submit(bench, 20)
    (running,) = bench.start_all()
    drain(bench)
    assert job_after(bench, sweep, 25, attempts=[running["attempt"]])["state"] == "running"
    bench.step(running["attempt"], "finish", status=status)
    assert job_after(bench, sweep, 19)["state"] == "queued"
    assert job_after(bench, sweep, 1)["error"].startswith("expired after 20 s")
