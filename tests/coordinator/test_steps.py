"""Steps that share a request are taken together or not at all, and states move only as the table allows."""

import json

import pytest
from sqlalchemy import true

from benchfleet.api.app import take_steps_in_process
from benchfleet.coordinator.access import identify
from benchfleet.coordinator.attempts import finishing, steps
from benchfleet.store.transitions import transition
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import AccessError, ConflictError, InputError, UnavailableError
from tests.support.bench import case, device


def outcome(median_ms):
    measurement = {"backend": "cpu", "runtime_version": "1", "samples_ms": [median_ms], "cooldown_s": 0}
    return {"status": "succeeded", "measurements": [measurement]}


@pytest.fixture
def sweep(bench):
    bench.beat(*(device(name) for name in "abcd"))
    return bench.submit(case(devices=["*"], labels={"branch": "main"}, threads=2))


@pytest.fixture
def started(bench, sweep):
    given = bench.steps(*({"attempt": each, "claim": "c"} for each in bench.dispatch()))
    assert [each["device_key"] for each in given] == [f"android:{name}" for name in "abcd"]
    return [each["attempt"] for each in given]


def states(bench, sweep):
    return [job["state"] for job in bench.jobs(sweep)]


def test_each_result_goes_to_its_own_job_once(bench, sweep, started):
    for first_ms in (1, 99):
        bench.steps(
            {"attempt": started[0], "outcome": outcome(first_ms)},
            {"attempt": started[1], "outcome": outcome(2)},
            {"attempt": started[2], "outcome": {"status": "lab_fault", "error": "cable"}},
            {"attempt": started[3], "phases": [{"phase": "cooling", "detail": "10 s"}]},
        )
    stored = bench.get("/results", sweep=sweep, samples=True)
    assert [(each["device"], each["samples_ms"], each["labels"]) for each in stored] == [
        ("a", [1], {"branch": "main"}),
        ("b", [2], {"branch": "main"}),
    ]
    assert states(bench, sweep) == ["succeeded", "succeeded", "queued", "running"]
    events = bench.get(f"/sweeps/{sweep}/progress")["events"]
    assert [[each["phase"] for each in events if each["device"] == name] for name in "acd"] == [
        ["queued", "succeeded"],
        ["queued", "queued"],
        ["queued", "cooling", "cooling"],
    ]


def test_a_refused_step_leaves_nothing_of_the_others(bench, sweep, started):
    for refused, error in [
        ({"attempt": "unknown", "outcome": outcome(2)}, ConflictError),
        ({"attempt": started[0], "outcome": outcome(2)}, ConflictError),
        ({"attempt": started[1], "claim": "another"}, ConflictError),
        ({"attempt": started[1]}, InputError),
        ({"attempt": started[1], "claim": "c", "outcome": outcome(2)}, InputError),
    ]:
        with pytest.raises(error):
            bench.steps({"attempt": started[0], "outcome": outcome(1)}, refused)
    assert not bench.get("/results") and set(states(bench, sweep)) == {"running"}


def test_anothers_or_a_revoked_token_takes_no_step(bench, started):
    with pytest.raises(AccessError, match="another worker"):
        bench.step(started[0], "finish", "rival", **outcome(1))
    bench.call("DELETE", "/tokens/w")
    with pytest.raises(AccessError, match="revoked"):
        bench.step(started[0], "finish", **outcome(1))


def test_a_result_has_the_params_that_its_job_was_given(bench, started, monkeypatch):
    monkeypatch.setattr(Case, "series_params", lambda _: {"spelt": "otherwise"})
    bench.step(started[0], "finish", **outcome(1))
    assert [each["params"] for each in bench.get("/results")] == [{"threads": 2}]


def test_others_write_while_an_outcome_is_read_and_it_follows_their_renaming(bench, started, monkeypatch):
    bench.step(started[1], "finish", **outcome(1))

    def read_then_rename(attempt, *more):
        ending = finishing.read_outcome(attempt, *more)
        if attempt.name == "m":
            bench.call("POST", "/series/rename", json={"old": "m", "new": "renamed"})
        return ending

    monkeypatch.setattr(steps, "read_outcome", read_then_rename)
    bench.step(started[0], "finish", **outcome(1))
    assert [each["name"] for each in bench.get("/results")] == ["renamed"] * 2


def test_a_built_in_workers_steps_meet_the_routes_checks_and_errors(bench, sweep, monkeypatch):
    def take(**step):
        body = json.dumps({"steps": [{"attempt": attempt, **step}]}).encode()
        return json.loads(take_steps_in_process(bench.coordinator, caller, body))

    caller, attempt = identify(bench.coordinator, bench.secret("w", "worker")), bench.dispatch()[0]
    assert take(claim="c") == bench.steps({"attempt": attempt, "claim": "c"})
    with pytest.raises(ConflictError):
        take(claim="another")
    with pytest.raises(InputError, match="samples_ms"):
        take(outcome=outcome(-1))
    with monkeypatch.context() as broken, pytest.raises(UnavailableError, match="TypeError"):
        broken.setattr(steps, "read_outcome", None)
        take(outcome=outcome(1))
    take(outcome=outcome(1))
    assert states(bench, sweep).count("succeeded") == 1


def test_a_transition_moves_only_what_may_move(bench, sweep, started):
    bench.step(started[0], "finish", **outcome(1))
    with bench.coordinator.database.write() as tx:
        with pytest.raises(ValueError, match="succeeded"):
            transition(tx, ["succeeded"], "queued", true(), bench.time)
        with pytest.raises(ConflictError):
            transition(tx, ["started"], "ended", {started[0]: {"status": "lost"}}, bench.time)
        assert transition(tx, ["running"], "failed", true(), bench.time, "why") == 3
    assert states(bench, sweep) == ["succeeded", "failed", "failed", "failed"]
