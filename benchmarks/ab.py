"""How often `ab` finds a difference that isn't there, and how often it finds one that is.

The simulation draws its drift and noise from fresh processes measured first, and runs the worker's own loop.
Its rival is one pass of A, then one of B, with Welch's t-test.
"""

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from scipy import stats
from scipy.ndimage import median_filter

from benchfleet.sweeps.pairs import paired_request
from benchfleet_contract.metrics import BUILT_IN
from benchfleet_contract.pairs import Pairing
from benchfleet_worker.attempts.shuffling import shuffled_pairs
from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import eventually

MOST_FALSE, LEAST_CAUGHT, SLOWDOWN, NOISE = 0.05, 0.9, 1.05, 0.03
DRIFT_WINDOW_RUNS = 9
SAMPLES_PER_PASS = 100
DIFFERENT = ("slower", "faster")

VARYING_LOAD = """
import random, time
while True:
    until = time.monotonic() + random.uniform(0.1, 1.5)
    while time.monotonic() < until:
        bytes(2**24)[::64]
    time.sleep(random.uniform(0.1, 1.5))
"""


class Machine:
    """Measured runs, as logs of time: a moving median is the drift, and what remains the noise."""

    def __init__(self, runs):
        self.samples = [np.log(samples) - np.log(np.median(samples)) for samples in runs]
        levels = np.log([np.median(samples) for samples in runs])
        drift = median_filter(levels, DRIFT_WINDOW_RUNS, mode="mirror")
        self.drift = np.concatenate([drift, drift[::-1]]) - drift.mean()
        # Against its neighbours, since a median that includes the run is often the run itself.
        neighbours = np.arange(DRIFT_WINDOW_RUNS) != DRIFT_WINDOW_RUNS // 2
        self.noise = levels - np.median(
            np.lib.stride_tricks.sliding_window_view(
                np.pad(levels, DRIFT_WINDOW_RUNS // 2, "reflect"), DRIFT_WINDOW_RUNS
            )[:, neighbours],
            axis=1,
        )

    def runs(self, random, noise):
        """Endless times of one model, from a random moment on."""
        moment = random.randrange(len(self.drift))
        while True:
            moment += 1
            yield float(np.exp(self.drift[moment % len(self.drift)] + noise(random)))

    def measured_noise(self, random):
        return random.choice(self.noise)

    def scaled_noise(self, random):
        return random.choice(self.noise) * NOISE / self.noise.std()


def normal_noise(random):
    return random.gauss(0, NOISE)


def paired(machine, random, noise, slowdown):
    runs, pairing = machine.runs(random, noise), Pairing()
    metric = BUILT_IN[pairing.metric]
    *_, pairs = shuffled_pairs(lambda side: next(runs) * slowdown ** (side == "B"), pairing, metric, random)
    return pairs.verdict, len(pairs.steps)


def one_pass_each(machine, random, noise, slowdown):
    runs = machine.runs(random, noise)
    a, b = (
        next(runs) * factor * np.exp(random.choice(machine.samples)[:SAMPLES_PER_PASS])
        for factor in (1, slowdown)
    )
    test = stats.ttest_ind(b, a, equal_var=False)
    return ("unsure" if test.pvalue >= 0.05 else "slower" if test.statistic > 0 else "faster"), 1


def simulate(machine, trials):
    within, random = True, Random(0)
    noises = {
        "noise as measured": machine.measured_noise,
        f"measured noise scaled to {NOISE:.0%}": machine.scaled_noise,
        f"normal noise of {NOISE:.0%}": normal_noise,
    }
    for title, noise in noises.items():
        print(title)
        for name, method in {"ab": paired, "t-test": one_pass_each}.items():
            same, slow = ([method(machine, random, noise, by) for _ in range(trials)] for by in (1, SLOWDOWN))
            false = np.mean([verdict in DIFFERENT for verdict, _ in same])
            caught = np.mean([verdict == "slower" for verdict, _ in slow])
            met = false <= MOST_FALSE and (caught >= LEAST_CAUGHT or noise == machine.measured_noise)
            lengths = [np.median([pairs for _, pairs in outcomes]) for outcomes in (same, slow)]
            rest = (
                f"; median pairs {lengths[0]:g} and {lengths[1]:g}; {'within' if met else 'MISSES'} targets"
            )
            print(f"  {name:7} false {false:.1%}, caught {caught:.1%}{rest * (name == 'ab')}", flush=True)
            within &= met or name != "ab"
    return within


def against_itself(client, model, pairing):
    """The verdict, and each run's samples in the order taken."""
    sweep = client.submit(paired_request([model, model], {"threads": ["1"]}, pairing)).id
    client.wait(sweep)
    runs = client.results(sweep=sweep, every_try=True, samples=True)
    return client.ab_verdict(f"{sweep}.1"), [run.samples_ms for run in runs]


def measured_machine(client, model, pairs):
    runs = []
    while (left := pairs - len(runs) // 2) > 0:
        runs += against_itself(client, model, Pairing(margin_pct=0, max_pairs=left))[1]
    machine = Machine(runs)
    print(f"{len(runs)} runs: noise {machine.noise.std():.1%}, drift over {np.ptp(machine.drift):.1%}")
    return machine


def under_load(client, model, comparisons):
    hogs = [subprocess.Popen([sys.executable, "-c", VARYING_LOAD]) for _ in range(2)]
    try:
        found = [against_itself(client, model, Pairing(max_pairs=20)) for _ in range(comparisons)]
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    verdicts = Counter(verdict.verdict for verdict, _ in found)
    false = sum(verdicts[each] for each in DIFFERENT)
    passes = [pair for _, runs in found for pair in zip(runs[::2], runs[1::2], strict=True)]
    rival = np.mean([stats.ttest_ind(a, b, equal_var=False).pvalue < 0.05 for a, b in passes])
    # So few comparisons can only refute the target, not prove it.
    within = stats.binomtest(false, comparisons, MOST_FALSE, alternative="greater").pvalue >= 0.05
    print(f"real A/A under load: {dict(verdicts)}, {'consistent with' if within else 'MISSES'} the target")
    print(f"  a t-test finds a difference in {rival:.0%} of the same {len(passes)} pairs")
    return within


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300, help="simulated comparisons for each figure")
    parser.add_argument("--measured-pairs", type=int, default=30, help="real pairs to draw noise from")
    parser.add_argument("--loaded", type=int, default=5, help="real comparisons under load; 0 skips them")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, Lab(Path(scratch)) as lab:
        client = lab.client
        eventually(client.devices, what="the built-in worker")
        model = str(models.matmul_chain(Path(scratch, "m.onnx"), 128, 8))
        machine = measured_machine(client, model, options.measured_pairs)
        confirmed = not options.loaded or under_load(client, model, options.loaded)
    return not (simulate(machine, options.trials) and confirmed)


if __name__ == "__main__":
    sys.exit(main())
