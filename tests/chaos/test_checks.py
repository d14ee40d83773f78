"""Each check passes a sound run, and fails one that was spoilt in the way it looks for."""

from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace as Row

import pytest

from tests.chaos.checks import Evidence, Nights, broken_promises
from tests.chaos.http_proxy import Exchange
from tests.chaos.kinds import KINDS
from tests.chaos.plan import plan
from tests.chaos.witness import Timing


def at(seconds):
    return datetime.fromtimestamp(seconds, UTC)


def start(attempt, job, began):
    reply = {"job": job, "device_key": "android:phone1"}
    return Exchange("a", "start", attempt, {}, began, 200, reply, began + 1)


def finish(attempt, samples, began, status=204):
    outcome = {"status": "succeeded", "measurements": [{"samples_ms": samples}]}
    return Exchange("a", "finish", attempt, outcome, began, status, {}, began + 1)


def job(number, state, attempts):
    return Row(
        id=f"s.{number}", sweep="s", state=state, attempts=attempts, error=None, waiting_for=None, phase=None
    )


@pytest.fixture
def seen():
    """Job 1 succeeds at its second try. Job 2 is cancelled just before its outcome arrives."""
    return Evidence(
        asked={"night": 2},
        exchanges=[
            Exchange("user", "sweeps", "v1", {"name": "night"}, 90, 200, {"id": "s"}, 91),
            start("lost", "s.1", 95),
            start("good", "s.1", 100),
            finish("lost", [9.0], 105, status=409),
            finish("good", [1.0, 2.0], 110),
            finish("good", [1.0, 2.0], 112),
            start("late", "s.2", 120),
            Exchange("user", "cancel", "s", {}, 125, 200, {}, 126),
            finish("late", [3.0], 130),
        ],
        timings={"phone1": [Timing(1, 2, 0.4), Timing(3, 4, 0.5)], "board": [Timing(1, 4, 0.6)]},
        sweeps=[Row(id="s", name="night")],
        jobs=[job(1, "succeeded", 2), job(2, "cancelled", 1)],
        events=[Row(job="s.1", phase=phase) for phase in ("queued", "measuring", "succeeded")]
        + [Row(job="s.2", phase="cancelled")],
        results=[Row(job="s.1", samples_ms=[1.0, 2.0], first_run_ms=0.5, measured_at=at(109))],
        nights=Nights([Row(due_at=at(60), sweep="n")], ["n"], 30),
    )


def test_a_sound_run_passes(seen):
    assert broken_promises(seen) == []


def change(row, **fields):
    vars(row).update(fields)


SPOILT = {
    "the acknowledged sweep s is lost": lambda seen: seen.sweeps.clear(),
    "sweep night is stored 2 times": lambda seen: seen.sweeps.append(Row(id="t", name="night")),
    "has 1 jobs, not 2": lambda seen: seen.jobs.pop(),
    "job s.2 is still running": lambda seen: change(seen.jobs[1], state="running"),
    "final events are []": lambda seen: seen.events.pop(),
    "final events are ['cancelled', 'cancelled']": lambda seen: seen.events.append(seen.events[-1]),
    "final events are ['failed']": lambda seen: change(seen.events[-1], phase="failed"),
    "is succeeded and has 0 results": lambda seen: seen.results.clear(),
    "is succeeded and has 2 results": lambda seen: seen.results.append(seen.results[0]),
    "is cancelled and has 1 results": lambda seen: change(seen.results[0], job="s.2"),
    "job s.1, attempt lost, is lost": lambda seen: change(seen.exchanges[3], status=204),
    "job s.2, attempt late, is lost": lambda seen: change(seen.exchanges[-2], began=140, ended=141),
    "no worker posted": lambda seen: change(seen.results[0], samples_ms=[1.0]),
    "00:01:30+00:00, outside its attempt": lambda seen: change(seen.results[0], measured_at=at(90)),
    "00:02:00+00:00, outside its attempt": lambda seen: change(seen.results[0], measured_at=at(120)),
    "phone1 never saw the run": lambda seen: change(seen.results[0], first_run_ms=0.6),
    "nobody asked for that": lambda seen: seen.exchanges.pop(-2),
    "succeeded after its sweep was cancelled": lambda seen: seen.exchanges.append(
        replace(seen.exchanges[-2], began=101, ended=102)
    ),
    "phone1 ran two benchmarks at once": lambda seen: seen.timings["phone1"].append(Timing(1.5, 1.6)),
    "only 1 of 2 jobs succeeded": lambda seen: change(seen.jobs[1], state="failed", attempts=3),
    "answered 500 to finish": lambda seen: change(seen.exchanges[3], status=500),
    "worker a said": lambda seen: seen.exchanges[3].request.update(error="The worker failed unexpectedly"),
    "fired 2 times": lambda seen: seen.nights.firings.append(Row(due_at=at(60), sweep=None)),
    "not those of its firings": lambda seen: seen.nights.sweeps.append("m"),
    "next due in 86400 s": lambda seen: change(seen.nights, next_in_s=86400),
    "failed after 1 tries": lambda seen: change(seen.jobs[1], state="failed"),
}


@pytest.mark.parametrize("complaint", SPOILT)
def test_a_spoilt_run_fails(seen, complaint):
    SPOILT[complaint](seen)
    assert complaint in "\n".join(broken_promises(seen))


def test_a_seed_stands_for_one_plan_with_every_kind_at_each_of_its_stages():
    steps = plan(7, 2000, 7 * len(KINDS))
    assert steps == plan(7, 2000, len(steps)) != plan(8, 2000, len(steps))
    assert sum(step.jobs for step in steps) == 2000
    assert {(step.kind, step.stage) for step in steps} == {
        (name, stage) for name, kind in KINDS.items() for stage in kind.stages
    }
