"""How often a suite of 50 cases fails its gate for nothing, and how often it catches one 5% slowdown.

It runs the worker's own loop on the machine of `benchmarks.ab`. Cases are independent jobs, so a slowdown is
simulated alone, at the suite's level of proof.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

from benchfleet.sweeps.pairs import paired_case, read_pairing
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import BUILT_IN
from benchfleet_worker.attempts.shuffling import shuffled_pairs
from benchmarks.ab import DIFFERENT, LEAST_CAUGHT, NOISE, SLOWDOWN, measured_machine, normal_noise
from tests.support import models
from tests.support.lab import Lab
from tests.support.parts import eventually

CASES, MOST_FALSE, GATES_PCT = 50, 0.02, (None, 2)


def suite_pairing(gate_pct):
    asked = read_pairing(None, None, None, gate_pct).model_copy(update={"cases": CASES})
    case = Case(name="m", model=Artifact(source="/m.onnx", entry="m.onnx"))
    return paired_case(case, case, asked).pairing


def simulate(machine, noise, pairing, slowdown, cases, seed):
    """For each case: whether it stops the gate, whether it fails it outright, and its pairs."""
    random, outcomes = Random(seed), []
    for _ in range(cases):
        runs = machine.runs(random, noise)
        *_, pairs = shuffled_pairs(
            lambda side, runs=runs: next(runs) * slowdown ** (side == "B"),
            pairing,
            BUILT_IN[pairing.metric],
            random,
        )
        if pairing.gate_pct is None:
            stops, fails = pairs.verdict in DIFFERENT, pairs.verdict == "slower"
        else:
            gate = pairs.weigh().gate_at(pairing.gate_pct)
            stops, fails = gate != "pass", gate == "fail"
        outcomes.append((stops, fails, len(pairs.steps)))
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", type=int, default=100, help="unchanged suites for each figure")
    parser.add_argument("--measured-pairs", type=int, default=20, help="real pairs to draw drift from")
    parser.add_argument("--seed", type=int, default=20)
    parser.add_argument("--as-measured", action="store_true", help="measured noise scaled to 3%%, not normal")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, Lab(Path(scratch)) as lab:
        eventually(lab.client.devices, what="the built-in worker")
        model = str(models.matmul_chain(Path(scratch, "m.onnx"), 128, 8))
        machine = measured_machine(lab.client, model, options.measured_pairs)
    noise, within = machine.scaled_noise if options.as_measured else normal_noise, True
    with ProcessPoolExecutor() as pool:
        for gate_pct in GATES_PCT:
            suite = partial(simulate, machine, noise, suite_pairing(gate_pct))
            seeds = [f"{options.seed} {gate_pct} {number}" for number in range(options.suites)]
            same = list(pool.map(partial(suite, 1, CASES), seeds))
            slow = [
                case
                for each in pool.map(partial(suite, SLOWDOWN, 3), [f"{s} slow" for s in seeds])
                for case in each
            ]
            false = fmean(any(stops for stops, _, _ in cases) for cases in same)
            caught = fmean(fails for _, fails, _ in slow)
            spent = fmean(case[2] for cases in same for case in cases), fmean(case[2] for case in slow)
            within &= (met := false <= MOST_FALSE and caught >= LEAST_CAUGHT)
            print(
                f"{f'{gate_pct}% gate' if gate_pct else 'no gate'}, {NOISE:.0%} noise: false {false:.1%}, "
                f"caught {caught:.1%}; mean pairs {spent[0]:.0f} and {spent[1]:.0f}; "
                f"{'within' if met else 'MISSES'} targets",
                flush=True,
            )
    return not within


if __name__ == "__main__":
    sys.exit(main())
