from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchfleet_contract.analysis.verdict import SUSPECT_CODES, judge, judge_measurement
from benchfleet_contract.conditions import Conditions, CpuCounters, RunConditions
from benchfleet_contract.results import Measurement


def samples(count, shape=lambda _: 1, noise=0.02, seed=0):
    """`shape` is the level at each share of the run."""
    coin = Random(seed)
    return [10 * shape(n / (count - 1)) * coin.lognormvariate(0, noise) for n in range(count)]


def codes(*arguments, **more):
    return [caveat.code for caveat in judge(*arguments, **more)]


def test_a_short_part_that_is_unsteady_spoils_a_steady_run():
    whole, parts = samples(30), {"prefill": samples(30, lambda at: 0.02 + at / 50), "decode": samples(30)}
    [fault] = judge(whole, parts_ms=parts)
    assert fault.code == "drift" and "prefill" in fault.message and not judge(whole)


def loaded(rivals, cores, used=1.0, stolen=0.0):
    before, after = (
        Conditions(cpu=CpuCounters(at_s=at, cores=cores, busy_s=at * (rivals + used), agent_s=at * used))
        for at in (1, 2)
    )
    return RunConditions(before=before, after=after, competing_load=rivals, stolen_load=stolen)


def test_an_earlier_look_at_the_samples_stands_only_where_nothing_else_bears_on_them():
    rising = samples(300, lambda at: 1 + at)
    assert codes(rising, unsteadiness=[]) == []
    assert codes(rising, None, 1, unsteadiness=[]) == codes(rising, None, 1) == ["drift", "coarse_timer"]
    assert "drift" in codes(rising, loaded(1.0, 2), unsteadiness=[])


@pytest.mark.parametrize("count", [30, 300, 20_000])
@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (lambda at: 1, []),
        (lambda at: 1 + 0.03 * at, []),
        (lambda at: 3 if 0.45 < at < 0.52 else 1, []),
        (lambda at: 1 + 0.15 * at, ["drift"]),
        (lambda at: 1.15 - 0.15 * at, ["drift"]),
        (lambda at: 1.15 if at > 0.5 else 1, ["drift"]),
        (lambda at: 1.3 if at > 0.75 else 1, ["drift"]),
    ],
    ids=["flat", "slight", "hiccup", "slowing", "quickening", "step", "late step"],
)
def test_drift(count, shape, expected):
    assert codes(samples(count, shape)) == expected


@pytest.mark.parametrize(("count", "noise"), [(10, 0.03), (10, 0.06), (30, 0.05), (100, 0.1)])
def test_even_scatter_is_seldom_suspect(count, noise):
    assert sum(bool(judge(samples(count, noise=noise, seed=seed))) for seed in range(200)) <= 10


def test_noise_is_a_wide_middle_or_a_long_tail():
    assert codes(samples(500, noise=0.3)) == ["noisy"]
    assert codes([10.1, 19.7] * 2000) == ["noisy"]
    assert codes([ms * (5 if n % 6 == 0 else 1) for n, ms in enumerate(samples(120))]) == ["noisy"]


def test_a_coarse_timer_is_stated_or_shows_in_the_samples():
    assert codes([0.3] * 20, None, 0.1) == codes([0, 0, 1] * 10) == codes([2, 3, 2] * 10) == ["coarse_timer"]
    assert codes([30.0] * 20, None, 0.1) == codes([10.0] * 20) == codes([200, 201, 200] * 10) == []


@pytest.mark.parametrize(
    ("conditions", "threads", "busy"),
    [
        (loaded(0.1, cores=2, used=1.9), 2, False),
        (loaded(0.5, cores=2), 1, False),
        (loaded(8, cores=64, used=4), 4, False),
        (loaded(0.6, cores=2, used=1.4), None, True),
        (loaded(1, cores=8, used=5), 8, True),
        (loaded(1.5, cores=2, used=0.5), 1, True),
        (loaded(0, cores=4, stolen=0.5), 1, True),
        (loaded(0, cores=2), 4, True),
        (RunConditions(during=[Conditions(other_processes=1)]), None, True),
        (RunConditions(before=Conditions()), 64, False),
    ],
)
def test_busy_needs_a_rival_for_the_runs_own_cores(conditions, threads, busy):
    assert codes(samples(30), conditions, threads=threads) == ["busy"] * busy


def test_heat_is_a_fault_at_the_start_and_throttling_at_any_time():
    cool, hot = Conditions(temperature_c=35), Conditions(temperature_c=61.5, battery_pct=9)
    slowed = Conditions(throttled=True, throttle_reasons=["power cap"])
    assert codes(None, RunConditions(before=cool, after=hot, limit_c=45)) == []
    (throttled,) = judge(None, RunConditions(before=cool, during=[slowed]))
    assert throttled.code == "throttled" and "during the run (power cap)" in throttled.message
    heat, battery = judge(None, RunConditions(before=hot, limit_c=45, gave_up=["temperature", "battery"]))
    assert (heat.code, battery.code) == ("hot", "low_battery")
    assert "61.5 C, over the limit of 45 C" in heat.message and "9%" in battery.message


def test_a_sustained_run_may_slow_and_throttle_but_not_start_throttled():
    slowing, slowed = samples(300, lambda at: 1 + at), Conditions(throttled=True)
    assert codes(slowing, RunConditions(after=slowed), sustained=True) == []
    assert codes(slowing, RunConditions(before=slowed), sustained=True) == ["throttled"]


@given(st.lists(st.floats(0, 1e30) | st.sampled_from([0, 1, 2, 5e-324]), max_size=40), st.booleans())
def test_any_samples_get_a_verdict(times, sustained):
    assert set(codes(times, sustained=sustained)) <= set(SUSPECT_CODES)


@given(st.integers(0, 1000), st.floats(0, 0.3), st.sampled_from([2**-12, 2**9]))
def test_the_unit_makes_no_difference(seed, slope, scale):
    times = samples(40, lambda at: 1 + slope * at, 0.08, seed)
    assert codes([ms * scale for ms in times]) == codes(times)


@pytest.mark.parametrize(
    ("backend", "asked", "ran", "busy"),
    [("cpu", 8, 2, False), ("cpu", None, 8, True), ("gpu", None, 8, False)],
)
def test_the_threads_that_ran_are_judged(backend, asked, ran, busy):
    found = {"conditions": loaded(0, 2), "environment": {"threads": ran}}
    run = Measurement(backend=backend, runtime_version=None, samples_ms=[1], cooldown_s=0, **found)
    assert bool(judge_measurement(run, asked)) == busy
