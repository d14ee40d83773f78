import threading

import pytest

from benchfleet_contract.analysis.sustained import burst_and_steady, sample_gap_s
from benchfleet_contract.cases import Case
from benchfleet_contract.conditions import RunConditions
from benchfleet_contract.results import Measurement
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.repeating import measure_until_trusted
from benchfleet_worker.faults import JobFault, Stopped, WrongAnswer
from tests.support.bench import ARTIFACT
from tests.verdicts.test_rules import loaded, samples


def run(shape=lambda _: 1, count=100, **more):
    times = samples(count, shape, noise=0.005)
    return Measurement(backend="cpu", runtime_version="1", samples_ms=times, cooldown_s=0, **more)


def case(**settings):
    return Case(**{"name": "m", "model": ARTIFACT, "backend": "cpu"} | settings)


def tried(*script, **settings):
    left = iter(script)

    def measure(_lease):
        if isinstance(found := next(left), Exception):
            raise found
        return found, 0.0, None

    lease = AttemptContext(case(**settings), None, threading.Event(), lambda *_: None, None)
    return [each for each, _ in measure_until_trusted(lease, measure)]


STEADY, DRIFTING = run(), run(lambda at: 0.5 + 0.2 * at)


def test_the_last_try_is_final_though_an_earlier_was_faster():
    first, second = tried(DRIFTING, STEADY, STEADY)
    assert (first.final, first.samples_ms) == (False, DRIFTING.samples_ms)
    assert (second.final, second.samples_ms, second.environment["try"]) == (True, STEADY.samples_ms, 2)
    assert tried(STEADY, STEADY) == [STEADY]


@pytest.mark.parametrize(
    ("settings", "tries"),
    [({}, 3), ({"max_repeats": 4}, 5), ({"max_repeats": 0}, 1), ({"iterations": 100, "max_repeats": 4}, 1)],
)
def test_repeats_are_bounded(settings, tries):
    assert [each.final for each in tried(*[DRIFTING] * 9, **settings)] == [False] * (tries - 1) + [True]


@pytest.mark.parametrize(
    "lasting",
    [
        {"environment": {"timer_resolution_ms": 1}},
        {"environment": {"affinity": [4, 5]}},
        {"conditions": loaded(0, cores=2)},
        {"conditions": RunConditions(gave_up=["temperature"])},
    ],
)
def test_what_a_repeat_cannot_mend_is_not_repeated(lasting):
    assert len(tried(run(lambda at: 1 + at, **lasting), STEADY, threads=4)) == 1


def test_a_slowdown_that_recurs_more_mildly_is_still_a_drift():
    mild = run(lambda at: 1 + 0.065 * at)
    assert tried(mild, STEADY) == [mild]
    assert [caveat.code for caveat in tried(DRIFTING, mild, mild)[2].caveats] == ["drift"]


def test_a_failed_repeat_loses_no_try_but_a_cancelled_one_stops():
    (kept,) = tried(DRIFTING, JobFault("crashed"))
    assert kept.final and "crashed" in kept.caveats[0].message
    with pytest.raises(Stopped):
        tried(DRIFTING, Stopped())
    with pytest.raises(WrongAnswer):
        tried(DRIFTING, WrongAnswer("y is off"))


def test_a_sustained_run_is_split_by_time_not_by_count():
    whole = STEADY.model_copy(update={"samples_ms": [10.0] * 5000 + [50.0] * 5000})
    burst, steady = tried(whole, sustained=300)
    assert (set(burst.samples_ms), set(steady.samples_ms)) == ({10}, {50})
    assert (sum(burst.samples_ms), sum(steady.samples_ms)) == pytest.approx((10_000, 100_000), rel=0.01)
    assert burst.final and steady.final and "400%" in steady.caveats[0].message


def test_thinned_samples_are_a_gap_apart():
    whole = STEADY.model_copy(update={"samples_ms": [0.01] * round(300 / sample_gap_s(300))})
    burst, _ = burst_and_steady(whole, 300)
    assert len(burst.samples_ms) * sample_gap_s(300) == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("clash", [{"iterations": 5}, {"min_time": 1}, {"timeout": 60}])
def test_sustained_refuses_another_length(clash):
    with pytest.raises(ValueError, match="sustained"):
        case(sustained=60, **clash)
