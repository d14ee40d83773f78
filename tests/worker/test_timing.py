"""The timing policy, over the Python agent's real loop and a clock that only runs and pauses move."""

from dataclasses import asdict, replace

import pytest

from benchfleet_agents import timing as loop
from benchfleet_agents.runtimes.base import Workload
from benchfleet_contract.analysis.verdict import judge
from benchfleet_worker.attempts import timing
from benchfleet_worker.attempts.agent import Block, Ran
from benchfleet_worker.attempts.timing import Plan, Timer, plan_for
from tests.verdicts.test_repeats import case

FIVE = Block(5, 5)


class Device:
    def __init__(self, run_ms, pause_ms):
        self.run_ms, self.pause_ms = run_ms, pause_ms
        self.now_ms = self.calls = 0
        self.messages = []
        self.left_s = 600

    def has_time_for(self, seconds):
        return seconds < self.left_s

    def monotonic(self):
        return self.now_ms / 1000

    def perf_counter_ns(self):
        return round(self.now_ms * 1e6)

    def call(self):
        self.calls += 1
        self.now_ms += self.run_ms(self.now_ms)

    def run(self, *blocks):
        self.messages.append(blocks)
        self.now_ms += self.pause_ms
        ran = [loop.run_block(Workload(self.call, None, lambda: self.call), asdict(each)) for each in blocks]
        return [Ran(**each._replace(runs_ns=list(each.runs_ns))._asdict()) for each in ran]


@pytest.fixture
def measure(monkeypatch):
    def measure(run_ms, plan, can_batch=None, pause_ms=1):
        device = Device(run_ms if callable(run_ms) else lambda _: run_ms, pause_ms)
        monkeypatch.setattr(loop, "time", device)
        monkeypatch.setattr(timing, "time", device)
        return Timer(device, plan, can_batch).measure(), device

    return measure


def test_only_the_default_warm_up_runs_until_steady():
    assert plan_for(case()).warmup_runs is None
    assert plan_for(case(warmup=3)).warmup_runs == 3
    assert plan_for(case(runtime="ncnn")).warmup_runs == 8


@pytest.mark.parametrize(
    ("run_ms", "least_ms", "most_ms"),
    [
        (1, 50, 54),
        (lambda at_ms: max(1, 3 - at_ms / 150), 300, 1500),
        (lambda at_ms: 1 + at_ms / 100, 50, 56),
        (lambda at_ms: 10 / (1 + at_ms / 100), 4980, 5004),
    ],
    ids=["steady", "settling", "heating", "never steady"],
)
def test_how_long_warm_up_lasts(measure, run_ms, least_ms, most_ms):
    times, device = measure(run_ms, Plan(FIVE))
    assert least_ms <= sum(times.warmup_ms) <= most_ms
    assert device.calls == len(times.warmup_ms) + 5 and times.first_run_ms == times.warmup_ms[0]


@pytest.mark.parametrize("warmup_runs", [None, 4])
def test_a_model_does_not_idle_between_warm_up_and_samples(measure, warmup_runs):
    _, device = measure(2, Plan(FIVE, warmup_runs), pause_ms=20)
    warm_up, samples = device.messages[-1]
    assert replace(samples, reference_s=0) == FIVE
    assert warm_up == Block(4, 4) if warmup_runs else warm_up.min_time_s > 0.02


def test_a_run_that_dwarfs_the_pause_is_not_repeated_for_it(measure):
    assert len(measure(2000, Plan(FIVE))[0].warmup_ms) == 3


@pytest.mark.parametrize("can_batch", [None, False, True])
@pytest.mark.parametrize(("warmup", "iterations"), [(0, 1), (0, 3), (2, 4), (1500, 9)])
def test_counts_that_are_given_are_exact(measure, can_batch, warmup, iterations):
    times, device = measure(0.06, plan_for(case(warmup=warmup, iterations=iterations)), can_batch)
    assert (len(times.warmup_ms), len(times.samples_ms)) == (warmup, iterations)
    assert (device.calls, times.calls_per_sample) == (warmup + iterations, 1)


def test_a_functions_first_samples_count_towards_its_time(measure):
    assert measure(100, plan_for(case(warmup=0, min_time=0.45)), True)[1].calls == 5


@pytest.mark.parametrize("warmup_runs", [None, 0])
@pytest.mark.parametrize(("call_ms", "size"), [(0.049, 8), (0.025, 8), (0.001, 256), (0.0003, 1024)])
def test_short_calls_are_batched_by_the_least_power_of_two(measure, warmup_runs, call_ms, size):
    times, _ = measure(call_ms, Plan(FIVE, warmup_runs), True)
    assert times.calls_per_sample == size and len(times.warmup_ms) <= 1000
    assert times.samples_ms == pytest.approx([call_ms] * 5, rel=1e-3)
    assert times.first_run_ms == pytest.approx(call_ms)


@pytest.mark.parametrize("can_batch", [None, False])
def test_only_calls_that_need_nothing_between_them_are_batched(measure, can_batch):
    assert measure(0.01, Plan(FIVE), can_batch)[0].calls_per_sample == 1


HALF_A_SECOND = Plan(Block(3, min_time_s=0.5), 0, may_extend=True)


def test_a_short_case_gets_a_short_warm_up():
    assert [plan_for(case(min_time=s)).least_warmup_s for s in (0.5, None, 60)] == [0.01, 0.05, 0.05]


@pytest.mark.parametrize("can_batch", [None, True])
@pytest.mark.parametrize(
    ("run_ms", "least_ms", "most_ms", "codes"),
    [
        (1, 500, 502, []),
        (lambda at_ms: 1.2 if 320 < at_ms < 500 else 1, 700, 1000, []),
        (lambda at_ms: 1 + 0.15 * min(1, at_ms / 500), 1000, 1100, ["drift"]),
        (lambda at_ms: 1.15 if at_ms > 250 else 1, 1000, 1100, ["drift"]),
        (lambda at_ms: 2 ** (at_ms / 150), 1000, 1200, ["drift"]),
        (lambda at_ms: 1.3 if at_ms < 230 else 1 + 0.3 * (at_ms - 230) / 1000, 950, 1100, ["drift"]),
    ],
    ids=[
        "steady",
        "a passing stall",
        "a climb that levels off",
        "a step",
        "a steep climb",
        "a climb behind a slow start",
    ],
)
def test_an_unsteady_run_goes_on_and_only_a_slowdown_that_lasts_is_a_fault(
    measure, run_ms, least_ms, most_ms, codes, can_batch
):
    times, _ = measure(run_ms, HALF_A_SECOND, can_batch)
    assert least_ms <= sum(times.samples_ms) <= most_ms
    assert [caveat.code for caveat in times.caveats] == codes
    assert judge(times.samples_ms, unsteadiness=times.unsteadiness) == judge(times.samples_ms)


@pytest.mark.parametrize(
    "plan",
    [
        replace(HALF_A_SECOND, may_extend=False),
        replace(HALF_A_SECOND, samples=Block(450, 450)),
        replace(HALF_A_SECOND, samples=Block(3, min_time_s=0.5, marked=True)),
    ],
    ids=["one of a pair", "counted", "metered"],
)
def test_some_runs_are_never_extended(measure, plan):
    _, device = measure(lambda at_ms: 1 + at_ms / 1000, plan)
    assert len(device.messages) == 1


def test_readings_of_the_reference_loop_keep_their_place_among_the_samples(measure, monkeypatch):
    monkeypatch.setattr(loop.reference_loop, "IS_USEFUL", True)
    monkeypatch.setattr(loop.reference_loop, "reading", lambda: 0.7)
    times, _ = measure(lambda at_ms: 1 + at_ms / 1000, HALF_A_SECOND, can_batch=True)
    places = [place for place, _ in times.references]
    assert places == sorted(set(places)) and places[0] == 3 and 0 < len(times.samples_ms) - places[-1] <= 5
