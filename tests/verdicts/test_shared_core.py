"""A neighbour on the core is told from a drift, and hides none."""

import random

import pytest

from benchfleet_contract.analysis.shared_core import sharing_notes
from benchfleet_contract.analysis.verdict import judge
from benchfleet_contract.conditions import RunConditions

COUNT = 600


def run(is_shared, cost=1.7, change=lambda at: 1.0, seed=0):
    """Samples and readings. `at` goes from 0 to 1."""
    noise = random.Random(seed)
    places = [index / COUNT for index in range(COUNT)]
    samples = [change(at) * (cost if is_shared(at) else 1) * noise.gauss(1, 0.02) for at in places]
    readings = [
        (n, (1.25 if is_shared(places[n]) else 0.7) * noise.gauss(1, 0.03)) for n in range(0, COUNT, 6)
    ]
    return samples, readings


def codes(samples, readings, conditions=None):
    return [fault.code for fault in judge(samples, conditions, references=readings)]


def visits(seed):
    chance = random.Random(seed)
    borders = [chance.random() for _ in range(chance.randint(1, 8))]
    return lambda at: (seed + sum(at > border for border in borders)) % 2 == 1


@pytest.mark.parametrize("cost", [1.0, 1.12, 1.7])
def test_a_neighbour_is_no_fault_and_hides_no_drift(cost):
    for seed in range(40):
        assert codes(*run(visits(seed), cost, seed=seed)) == [], seed
        for change in (lambda at: 1 + 0.15 * at, lambda at: 1 - 0.15 * at):
            assert codes(*run(visits(seed), cost, change, seed)) == ["drift"], seed


def test_the_same_slowdown_is_a_fault_unless_the_loop_saw_a_neighbour():
    samples, readings = run(lambda at: at > 0.6)
    assert codes(samples, readings) == []
    assert codes(samples, []) == codes(samples, [(place, 0.7) for place, _ in readings]) == ["drift"]


def test_the_machines_own_load_is_no_neighbour():
    assert codes(*run(lambda at: at > 0.6), RunConditions(competing_load=0.9)) == ["drift"]


def test_a_core_that_changes_hands_at_every_reading_excuses_nothing():
    samples, readings = run(lambda at: at > 0.6)
    assert codes(samples, [(place, 0.7 + 0.6 * (n % 2)) for n, (place, _) in enumerate(readings)]) == [
        "drift"
    ]


def test_only_a_median_that_the_neighbour_moved_is_noted():
    assert sharing_notes(*run(lambda at: at > 0.7)) == []
    [note] = sharing_notes(*run(lambda at: at > 0.3))
    assert note.code == "shared_core"
