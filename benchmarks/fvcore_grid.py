"""The mesh example's CPU grid through `benchfleet run`, beside the same cases through fvcore.

Both sides are whole processes, PyTorch's import included, and benchfleet's home is new each round.
benchfleet has its default warm-up, extensions and repeats, where fvcore warms up once and never tries again.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from math import exp, log, sqrt
from pathlib import Path
from statistics import fmean, median, variance
from tempfile import TemporaryDirectory

from benchfleet.sweeps.request import build_request
from benchmarks._rounds import take_turns
from tests.support.parts import ROOT
from tests.support.shell import Shell

TARGET = 1.25
SWEEP = ROOT / "examples/meshes/meshes.yaml"
FVCORE = "fvcore==0.1.5.post20221221"
FVCORE_FOLDER = ROOT / ".parts" / FVCORE

# This is what fvcore's `benchmark` does for each case, but its table rounds to whole microseconds.
FVCORE_SCRIPT = """
import json, sys
from fvcore.common.benchmark import timeit
from packing import pack

cases = json.loads(sys.argv[1])
print(json.dumps([timeit(warmup_iters=1)(pack(**case, device="cpu"))()["mean"] * 1e3 for case in cases]))
"""


def install_fvcore():
    """Its benchmark module needs only NumPy, so it goes alone in a folder of its own."""
    if not FVCORE_FOLDER.exists():
        install = ["install", "--quiet", "--no-deps", "--target", FVCORE_FOLDER, FVCORE]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)


def fvcore_means(cases):
    variables = {"PYTHONPATH": f"{FVCORE_FOLDER}{os.pathsep}{SWEEP.parent}", "OMP_NUM_THREADS": "1"}
    line = [sys.executable, "-c", FVCORE_SCRIPT, json.dumps(cases)]
    return json.loads(subprocess.check_output(line, env=os.environ | variables))


def our_means(cases, options):
    with TemporaryDirectory() as folder:
        results = Shell(Path(folder)).json(f"run {SWEEP} --backend cpu {options}")
    return [next(r["mean_ms"] for r in results if case.items() <= r["params"].items()) for case in cases]


def timed(work):
    started = time.perf_counter()
    means = work()
    return time.perf_counter() - started, means


def means_agree(cases, ours, theirs):
    """Each side has a list of means for each round. Noise is how much a mean moves between rounds."""
    gaps, noises = [], []
    for index, case in enumerate(cases):
        sides = [[log(means[index]) for means in rounds] for rounds in (ours, theirs)]
        gaps.append(fmean(sides[0]) - fmean(sides[1]))
        noises.append(sqrt(sum(map(variance, sides))))
        name = " ".join(f"{key}={value}" for key, value in case.items())
        print(f"  {name:50}{exp(fmean(sides[1])):8.4f} ms  {exp(gaps[-1]):.3f}x  noise {noises[-1]:.1%}")
    bias, noise = median(gaps), median(noises)
    # A few rounds say little of one case's noise, so none is taken to be quieter than the typical one.
    outliers = sum(abs(gap) > 3 * max(own, noise) for gap, own in zip(gaps, noises, strict=True))
    agree = abs(bias) <= noise and not outliers
    print(f"means {exp(bias):.3f}x fvcore's, noise {noise:.1%}, {outliers} cases beyond three times theirs")
    print("the means", "agree" if agree else "DISAGREE")
    return agree


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, choices=range(2, 20), metavar="N")
    parser.add_argument("--small", action="store_true", help="4 cases, too few to meet the target for time")
    arguments = parser.parse_args()
    install_fvcore()
    params = ["meshes=10", "faces=300"] if arguments.small else []
    request = build_request(str(SWEEP), {"backend": ["cpu"], **({"params": params} if params else {})})
    cases = [placed.case.params for placed in request.cases]
    options = " ".join(f"--param {param}" for param in params)
    sides = {
        "fvcore": lambda: timed(lambda: fvcore_means(cases)),
        "benchfleet": lambda: timed(lambda: our_means(cases, options)),
    }
    rounds = take_turns(sides, arguments.rounds)
    (their_s, theirs), (our_s, ours) = (zip(*rounds[side], strict=True) for side in sides)
    agree = means_agree(cases, ours, theirs)
    for baseline, own in zip(their_s, our_s, strict=True):
        print(f"fvcore {baseline:.2f} s, benchfleet {own:.2f} s: {own / baseline:.3f}x")
    ratio = median(own / baseline for baseline, own in zip(their_s, our_s, strict=True))
    print(f"median {ratio:.3f}x, {'within' if ratio <= TARGET else 'MISSES'} {TARGET}x")
    return ratio > TARGET or not agree


if __name__ == "__main__":
    sys.exit(main())
