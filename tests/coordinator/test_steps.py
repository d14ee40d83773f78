"""Steps that share a request and a transaction do what each would have done alone."""

import pytest

from benchfleet.coordinator import settling
from benchfleet_contract.errors import AccessError
from tests.support.bench import case, device


def outcome(median_ms):
    measurement = {"backend": "cpu", "runtime_version": "1", "samples_ms": [median_ms], "cooldown_s": 0}
    return {"status": "succeeded", "measurements": [measurement]}


def together(bench, *steps, worker="w"):
    reply = bench.call("POST", "/attempts/steps", bench.secret(worker, "worker"), json={"steps": steps})
    return {int(place): answer for place, answer in reply.json()["answers"].items()}


@pytest.fixture
def lab(bench):
    bench.beat(*(device(name) for name in "abc"))
    return bench.submit(case(devices=["*"], labels={"branch": "main"})), bench.dispatch()


def test_each_result_goes_to_its_own_job_once(bench, lab):
    sweep, sent = lab
    started = together(bench, *({"attempt": each, "claim": "c"} for each in sent), {"attempt": sent[0]})
    assert [each["device_key"] for each in started.values()] == ["android:a", "android:b", "android:c"]
    steps = [
        {"attempt": sent[0], "phases": {"phases": [{"phase": "cooling", "detail": "10 s"}]}},
        {"attempt": sent[0], "outcome": outcome(1)},
        {"attempt": sent[1], "outcome": outcome(2)},
        {"attempt": sent[1], "outcome": outcome(99)},
        {"attempt": sent[2], "outcome": {"status": "lab_fault", "error": "cable"}},
        {"attempt": "unknown", "outcome": outcome(99)},
    ]
    assert list(together(bench, *steps)) == [0, 1, 2, 3, 4]
    assert list(together(bench, *steps)) == [1, 2, 3, 4]
    stored = bench.get("/results", sweep=sweep, samples=True)
    assert [(each["device"], each["samples_ms"], each["labels"]) for each in stored] == [
        ("a", [1], {"branch": "main"}),
        ("b", [2], {"branch": "main"}),
    ]
    assert [job["state"] for job in bench.jobs(sweep)] == ["succeeded", "succeeded", "queued"]
    events = bench.get(f"/sweeps/{sweep}/progress")["events"]
    assert [each["phase"] for each in events if each["device"] == "a"] == ["queued", "cooling", "succeeded"]


def test_a_step_that_fails_halfway_leaves_nothing_and_spares_the_others(bench, lab, monkeypatch):
    sweep, sent = lab
    together(bench, *({"attempt": each} for each in sent))
    end_job = settling.end_job

    def failing_for_one(tx, attempt, *more):
        assert attempt.id != sent[1]
        end_job(tx, attempt, *more)

    monkeypatch.setattr(settling, "end_job", failing_for_one)
    assert list(together(bench, *({"attempt": each, "outcome": outcome(1)} for each in sent))) == [0, 2]
    assert [each["device"] for each in bench.get("/results", sweep=sweep)] == ["a", "c"]
    assert [job["state"] for job in bench.jobs(sweep)] == ["succeeded", "running", "succeeded"]


def test_anothers_or_a_revoked_token_takes_no_step(bench, lab):
    _, sent = lab
    assert together(bench, {"attempt": sent[0]}, worker="rival") == {}
    bench.step(sent[0], "start")
    bench.call("DELETE", "/tokens/w")
    assert together(bench, {"attempt": sent[1]}) == {}
    with pytest.raises(AccessError, match="revoked"):
        bench.step(sent[0], "finish", **outcome(1))
