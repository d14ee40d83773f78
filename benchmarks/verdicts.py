"""How often real runs are marked suspect: on a quiet machine, with a 15% drift, and beside a CPU hog.

Every run goes through `benchfleet run`. First tries and final results are counted apart. Each first try is
also judged without the reference loop, which shows how often the machine itself changes speed.
"""

import argparse
import os
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchfleet_contract.analysis.verdict import judge
from tests.support import models
from tests.support.shell import Shell

MOST_QUIET_FIRST, MOST_QUIET_FINAL, LEAST_DISTURBED = 0.1, 0.05, 0.9
DISTURBED_S, WARMUP_RUNS = 0.5, 20

# Real work, padded by a share of its own time that grows evenly to 15%, so that its noise stays in.
DRIFTING = f"""
import time
import numpy as np

def drifting(copy):
    x, calls, began = np.ones((256, 256), "float32"), 0, 0.0

    def run():
        nonlocal calls, began
        started = time.perf_counter()
        x @ x
        took, calls = time.perf_counter() - started, calls + 1
        if calls <= {WARMUP_RUNS}:
            began = started
        while time.perf_counter() - started < took * (1 + 0.15 * (started - began) / {DISTURBED_S}):
            pass

    return run
"""


PADDING = """
import torch

def pad(rows, copy):
    sequences = [torch.rand(20 + 7 * row % 50, 16) for row in range(rows)]
    return lambda: torch.nn.utils.rnn.pad_sequence(sequences)
"""


def copies(count):
    return "--param copy=" + ",".join(map(str, range(count)))


def suspect_shares(shell, kind, line):
    """Of first tries, and of final results."""
    shell(f"run {line} --label kind={kind}")
    tries = shell.json(f"results --label kind={kind} --every-try --all --samples")
    first = [each for each in tries if each["environment"].get("try", 1) == 1]
    shares = []
    for title, results in (("first tries", first), ("final results", [t for t in tries if t["final"]])):
        suspects = [each for each in results if each["validity"] == "suspect"]
        reasons = Counter(code for each in suspects for code in each["warnings"])
        shares.append(len(suspects) / len(results))
        print(f"{kind}, {title}: {len(suspects)} of {len(results)} suspect, {shares[-1]:.0%}", dict(reasons))
    unsteady = sum(bool(judge(each["samples_ms"])) for each in first)
    noted = sum("shared_core" in each["warnings"] for each in first)
    print(f"{kind}: {unsteady} are unsteady without the reference loop, and {noted} are noted as shared_core")
    sys.stdout.flush()
    return shares


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="each has 8 quiet jobs and 4 disturbed ones")
    rounds = parser.parse_args().rounds
    with TemporaryDirectory() as scratch, ExitStack() as hogs:
        shell = Shell(Path(scratch))
        (shell.folder / "drift.py").write_text(DRIFTING)
        chain = models.matmul_chain(shell.folder / "chain.onnx", 128, 8)
        brief = f"--min-time {DISTURBED_S} --warmup {WARMUP_RUNS} {copies(2 * rounds)}"
        quiet = suspect_shares(shell, "quiet", f"{chain} {models.light()} --threads 1,2 {copies(rounds)}")
        (shell.folder / "padding.py").write_text(PADDING)
        grid = f"--param rows=2,8,32,128 {copies(rounds)} --threads 1 --min-time {DISTURBED_S}"
        functions = suspect_shares(shell, "quiet-functions", f"padding.py:pad {grid}")
        drift = suspect_shares(shell, "drift", f"drift.py:drifting --threads 1 {brief}")
        for _ in range(max(1, (os.cpu_count() or 1) // 2)):
            hog = hogs.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            hogs.callback(hog.kill)
        hogged = suspect_shares(shell, "hog", f"{chain} {brief}")
    missed = False
    for index, (title, most) in enumerate(
        (("first tries", MOST_QUIET_FIRST), ("final results", MOST_QUIET_FINAL))
    ):
        met = (
            max(quiet[index], functions[index]) <= most
            and min(drift[index], hogged[index]) >= LEAST_DISTURBED
        )
        targets = f"at most {most:.0%} of quiet runs and at least {LEAST_DISTURBED:.0%} of disturbed ones"
        print(f"{title}: {'within' if met else 'MISSES'} {targets}")
        missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
