"""How often `compare --fail-above 5%` stops a slower branch, and how often an unchanged suite. Simulated.

A base's 20 runs may hold a step, and any of them may be a lone spike. The branch runs three times.
"""

import argparse
import sys
from collections import Counter
from math import exp, log
from random import Random

from benchfleet.analysis.comparison.sides import compare
from benchfleet.store.traces import RUNS_PER_SERIES
from benchfleet_contract.gates import exit_status
from tests.queries.made import result

NOISE, GATE_PCT, SLOWDOWN, BRANCH_RUNS, SUITE = 0.02, 5, 1.1, 3, 50
LEAST_STOPPED, MOST_FALSE = 0.99, 0.02
STEPS, SPIKES, SPIKE_SHARE = (1.1, 3), (1.2, 4), 0.05
STEP_SHARE, FEWEST_SINCE_STEP = 0.5, 3

_MAIN, _BRANCH = (result(labels={"branch": branch}) for branch in ("main", "pr"))


def factor(random, sizes):
    return exp(random.choice([-1, 1]) * random.uniform(*map(log, sizes)))


def base_times(random, since_step):
    """Newest first, at a level of 10 ms since the step."""
    old, times, spiked = 10 * factor(random, STEPS), [], False
    for age in range(RUNS_PER_SERIES):
        spiked = not spiked and random.random() < SPIKE_SHARE
        times.append((10 if age < since_step else old) * (factor(random, SPIKES) if spiked else 1))
    return times


def gate(random, slowdown, step_share=STEP_SHARE):
    def runs(like, times):
        return [
            like.model_copy(
                update={"id": f"{like.id}.{age}", "median_ms": time * exp(random.gauss(0, NOISE))}
            )
            for age, time in enumerate(times)
        ]

    since_step = random.randrange(FEWEST_SINCE_STEP, RUNS_PER_SERIES)
    base = runs(_MAIN, base_times(random, since_step if random.random() < step_share else RUNS_PER_SERIES))
    (row,) = compare(base, runs(_BRANCH, [10 * slowdown] * BRANCH_RUNS), named={"branch"})
    return row.gated(GATE_PCT).gate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=20_270)
    parser.add_argument(
        "--suites", type=int, default=2000, help="unchanged suites, and ten times as many slower cases"
    )
    parser.add_argument("--step-share", type=float, default=STEP_SHARE, help="of bases that have a step")
    options = parser.parse_args()
    random, share = Random(options.seed), options.step_share
    slower = Counter(gate(random, SLOWDOWN, share) for _ in range(options.suites * 10))
    suites = Counter(
        exit_status([gate(random, 1, share) for _ in range(SUITE)]) for _ in range(options.suites)
    )
    stopped, false = 1 - slower["pass"] / slower.total(), 1 - suites[0] / suites.total()
    print(
        f"10% slowdowns stopped: {stopped:.2%}, {slower['fail'] / slower.total():.2%} with exit 3; "
        f"target {LEAST_STOPPED:.0%}"
    )
    print(
        f"unchanged suites stopped: {false:.2%} ({suites[3]} with exit 3, {suites[4]} with exit 4); "
        f"target {MOST_FALSE:.0%}"
    )
    return stopped < LEAST_STOPPED or false > MOST_FALSE


if __name__ == "__main__":
    sys.exit(main())
