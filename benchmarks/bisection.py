"""How often `bisect` names the right one of 64 commits, for a 5% step at 3% noise.

It runs the command's own search over the worker's own loop, with drift and noise as in `benchmarks.ab`.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchfleet.analysis.bisection import CHANGED, History, find_commit
from benchfleet_contract.metrics import BUILT_IN
from benchfleet_contract.pairs import Pairing
from benchfleet_worker.attempts.shuffling import shuffled_pairs
from benchmarks.ab import NOISE, SLOWDOWN, measured_machine, normal_noise
from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import eventually

COMMITS, LEAST_RIGHT = 64, 0.95
HISTORY = History({str(number): [str(number - 1)] * (number > 0) for number in range(COMMITS, -1, -1)})


def bisection(machine, random, noise):
    """The outcome, and the pairs that it took."""
    runs, culprit, spent = machine.runs(random, noise), random.randint(1, COMMITS), []

    def compare(old, new, margin_pct, _round):
        pairing, commits = Pairing(margin_pct=margin_pct), {"A": int(old), "B": int(new)}
        *_, pairs = shuffled_pairs(
            lambda side: next(runs) * SLOWDOWN ** (commits[side] >= culprit),
            pairing,
            BUILT_IN[pairing.metric],
            random,
        )
        spent.append(len(pairs.steps))
        return pairs.weigh()

    ends = compare("0", str(COMMITS), Pairing().margin_pct, 0)
    found = ends.verdict in CHANGED and find_commit(HISTORY, "0", str(COMMITS), ends, compare)
    if not found:
        return "no change seen", sum(spent)
    if str(culprit) not in found.candidates:
        return "wrong", sum(spent)
    return "right" if len(found.candidates) == 1 else "among candidates", sum(spent)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="simulated bisections for each figure")
    parser.add_argument("--measured-pairs", type=int, default=30, help="real pairs to draw noise from")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, Lab(Path(scratch)) as lab:
        eventually(lab.client.devices, what="the built-in worker")
        model = str(models.matmul_chain(Path(scratch, "m.onnx"), 128, 8))
        machine = measured_machine(lab.client, model, options.measured_pairs)
    within, random = True, Random(options.seed)
    for title, noise in {
        "measured noise scaled to": machine.scaled_noise,
        "normal noise of": normal_noise,
    }.items():
        outcomes, pairs = zip(
            *(bisection(machine, random, noise) for _ in range(options.trials)), strict=True
        )
        counts = Counter(outcomes)
        met = counts["right"] >= LEAST_RIGHT * options.trials
        shares = ", ".join(
            f"{outcome} {count / options.trials:.1%}" for outcome, count in counts.most_common()
        )
        print(
            f"{title} {NOISE:.0%}: {shares}; median pairs {median(pairs):g};",
            "within the target" if met else "MISSES the target",
            flush=True,
        )
        within &= met
    return not within


if __name__ == "__main__":
    sys.exit(main())
