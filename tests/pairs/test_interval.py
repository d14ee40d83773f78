from math import exp, log
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchfleet_contract.analysis.paired import Pairs, run_time_ms
from benchfleet_contract.metrics import Metric
from benchfleet_contract.pairs import Pairing
from benchfleet_worker.attempts.shuffling import shuffled_pairs

LOG_RATIOS = st.lists(st.floats(-5, 5) | st.floats(-0.05, 0.1), min_size=1, max_size=25)
NOISES = {
    "normal": lambda random, run: random.gauss(0, 0.03),
    "outliers": lambda random, run: random.gauss(0, 0.01) + (random.random() < 0.15) * random.expovariate(1),
    "heating": lambda random, run: 0.05 * run + random.gauss(0, 0.01),
    "the second of a pair is quicker": lambda random, run: -0.2 * (run % 2) + random.gauss(0, 0.002),
}


MS = Metric(unit="ms")


def pairs_of(log_ratios, **pairing):
    return Pairs([1] * len(log_ratios), list(map(exp, log_ratios)), Pairing(**pairing), MS)


def weigh(log_ratios, margin_pct):
    return pairs_of(log_ratios, margin_pct=margin_pct).weigh()


def decide(log_ratios, margin_pct):
    return pairs_of(log_ratios, margin_pct=margin_pct).verdict


def compared(random, noise, ratio, **pairing):
    runs = iter(range(10_000))

    def time_side(side):
        return exp(noise(random, next(runs))) * (ratio if side == "B" else 1)

    return list(shuffled_pairs(time_side, Pairing(**pairing), MS, random))[-1].steps


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_stopping_at_the_first_interval_that_excludes_the_truth_seldom_succeeds(noise):
    random = Random(1)
    # With no margin, the loop stops exactly when the interval first excludes 1.
    found = [weigh(compared(random, noise, 1, margin_pct=0, max_pairs=30), 0) for _ in range(100)]
    assert sum(not each.low <= 1 <= each.high for each in found) <= 5


def test_a_small_slowdown_is_caught_through_noise():
    random = Random(2)
    verdicts = [decide(compared(random, NOISES["normal"], 1.05), 3) for _ in range(100)]
    assert verdicts.count("slower") >= 90


@pytest.mark.parametrize(("ratio", "verdict"), [(3, "slower"), (0.5, "faster"), (1.01, "same")])
def test_a_clear_case_takes_seven_pairs(ratio, verdict):
    log_ratios = compared(Random(3), lambda random, run: random.gauss(0, 0.0005), ratio)
    assert len(log_ratios) <= (7 if verdict != "same" else 10)
    assert decide(log_ratios, 3) == verdict


def test_wild_pairs_move_neither_the_ratio_nor_the_verdict():
    found = weigh([log(1.1) + 0.001 * n for n in range(-10, 11)] + [log(1000), log(500), -log(50)], 3)
    assert found.verdict == "slower"
    assert found.ratio == pytest.approx(1.1, abs=0.01)


def test_too_few_pairs_have_a_ratio_but_no_bounds():
    found = weigh([log(2)] * 3, 3)
    assert (found.verdict, found.ratio, found.low, found.high) == ("unsure", pytest.approx(2), None, None)


@given(LOG_RATIOS, st.floats(-2, 2))
def test_the_interval_moves_with_the_truth_so_its_coverage_holds_at_any_ratio(log_ratios, shift):
    before, after = weigh(log_ratios, 3), weigh([each + shift for each in log_ratios], 3)
    assert (before.low is None) == (after.low is None)
    if before.low:
        assert [after.low, after.high] == pytest.approx(
            [before.low * exp(shift), before.high * exp(shift)], 1e-4
        )


@given(LOG_RATIOS)
def test_the_verdict_agrees_with_the_interval_and_with_swapped_sides(log_ratios):
    found, slack = weigh(log_ratios, 3), 1 + 1e-5
    mirrored = {"slower": "faster", "faster": "slower"}.get(found.verdict, found.verdict)
    assert decide([-each for each in log_ratios], 3) == mirrored
    if found.low:
        assert found.low / slack <= found.ratio <= found.high * slack
    if found.verdict == "slower":
        assert found.low * slack > 1 and found.ratio * slack > 1.03
    if found.verdict == "same":
        assert found.low * slack > 1 / 1.03 and found.high / slack < 1.03


def test_a_run_counts_as_its_median_or_under_a_coarse_timer_as_its_share_of_ticks():
    assert run_time_ms([1.0, 1.2, 1.1, 9, 1.3]) == 1.2
    assert run_time_ms([0.1] * 6 + [0.2] * 4 + [7.0]) == pytest.approx(0.14)
    assert run_time_ms([0, 0, 0, 0.1]) == 0.025


@pytest.mark.parametrize("truth", [1.08, 1.12])
def test_a_slowdown_near_the_gate_falls_on_its_own_side(truth):
    random, pairing, wrong = Random(1), Pairing(gate_pct=10), 0
    for _ in range(30):
        log_ratios = []
        while len(log_ratios) < pairing.max_pairs and not (
            log_ratios and pairs_of(log_ratios, gate_pct=10).is_settled
        ):
            log_ratios.append(log(truth) + random.gauss(0, 0.03) - random.gauss(0, 0.03))
        wrong += weigh(log_ratios, 3).gate_at(10) != ("fail" if truth > 1.1 else "pass")
    assert wrong <= 1


@pytest.mark.parametrize(
    ("name", "better", "a", "b", "noise", "verdict", "gate", "count"),
    [
        ("model_size_mb", "lower", 10, 11, 0, "worse", "fail", 1),
        ("score", "higher", 0.9, 0.8, 0, "worse", "fail", 4),
        ("score", "higher", 0.9, 0.86, 0, "worse", "pass", 4),
        ("errors", "lower", 0, 0, 0, "same", "pass", 4),
        ("errors", "lower", 0, 1, 0, "worse", "fail", 4),
        ("rate", "higher", 50, 100, 0.1, "better", "pass", 7),
        ("rate", "higher", 100, 50, 0.1, "worse", "fail", 7),
        ("gain", "higher", -5, -10, 0.01, "worse", "fail", 7),
    ],
)
def test_any_metric_is_paired_in_its_own_direction(name, better, a, b, noise, verdict, gate, count):
    random, pairing = Random(1), Pairing(metric=name, gate_pct=5)
    *_, pairs = shuffled_pairs(
        lambda side: random.gauss(a if side == "A" else b, noise), pairing, Metric(better=better), random
    )
    found = pairs.weigh()
    assert (found.verdict, found.gate_at(5), found.pairs, found.a_ms) == (verdict, gate, count, None)
    assert found.ratio == (pytest.approx(b / a, rel=0.01) if a else None)
