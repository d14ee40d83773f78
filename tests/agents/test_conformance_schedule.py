"""The optional fields of `measure`, in every agent."""

import time

import pytest

from benchfleet_agents import timing
from benchfleet_agents.runtimes.base import Workload
from tests.agents.driver import PLAN
from tests.support import models


def is_steady(runs):
    half = (len(runs) + 1) // 2
    return min(runs[half:]) >= 0.96 * min(runs[:half])


def check_doubling(warmup_ms):
    """From a least warm-up of two runs, with a bound that was out of reach."""
    doublings = len(warmup_ms).bit_length() - 2
    assert len(warmup_ms) == 2 << doublings and is_steady(warmup_ms)
    assert not any(is_steady(warmup_ms[: 2 << earlier]) for earlier in range(doublings))


@pytest.fixture(params=["forked", "native"])
def agent(request, start, path):
    agent = start(request.param)
    agent.prepare(models.tiny(path))
    return agent


def test_warm_up_doubles_until_steady_and_no_further(agent):
    check_doubling(agent.measure(warmup_runs=2, warmup_max_s=60)["warmup_ms"])


def test_warm_up_stops_at_its_bound(agent):
    assert len(agent.measure(warmup_runs=2, warmup_max_s=1e-9)["warmup_ms"]) == 2


def test_a_gap_thins_the_samples_but_not_the_time(agent):
    began = time.monotonic()
    kept = agent.samples(min_runs=3, max_runs=10**6, min_time_s=0.2, sample_gap_s=0.01)
    elapsed_s = time.monotonic() - began
    assert elapsed_s >= 0.2 and 3 <= len(kept) <= 1 + elapsed_s / 0.01


@pytest.mark.parametrize(
    ("run_ms", "least_ms", "most_ms"),
    [
        (lambda _: 1, 50, 51),
        (lambda at_ms: max(1, 3 - at_ms / 150), 300, 1500),
        (lambda at_ms: 1 + at_ms / 100, 50, 52),
        (lambda at_ms: 10 / (1 + at_ms / 100), 5000, 5001),
    ],
    ids=["steady", "settling", "heating", "never steady"],
)
def test_how_long_warm_up_lasts(monkeypatch, run_ms, least_ms, most_ms):
    class Clock:
        now_ms = 0

        def perf_counter(self):
            return self.now_ms / 1000

        def perf_counter_ns(self):
            return round(self.now_ms * 1e6)

        def run(self):
            self.now_ms += run_ms(self.now_ms)

    monkeypatch.setattr(timing, "time", clock := Clock())
    timing.warm_up(Workload(clock.run), PLAN | {"warmup_s": 0.05, "warmup_max_s": 5})
    assert least_ms <= clock.now_ms <= most_ms
