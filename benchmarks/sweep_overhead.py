"""The wall time of `benchfleet run` on 40 half-second cases, over that of a script doing the same.

Both sides are whole processes, start-up included, and benchfleet's home is new each round.
benchfleet has its default warm-up, extensions and repeats, of which the script has none.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.support import models
from tests.support.shell import Shell

CASES, SECONDS, ROUNDS, TARGET = 40, 0.5, 3, 1.10

BARE_SCRIPT = """
import sys, time
import numpy as np, onnxruntime as ort

for path in sys.argv[2:]:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = ort.InferenceSession(path, options, ["CPUExecutionProvider"])
    feed = {put.name: np.random.rand(*put.shape).astype("float32") for put in session.get_inputs()}
    for _ in range(3):
        session.run(None, feed)
    samples, deadline = [], time.perf_counter() + float(sys.argv[1])
    while (started := time.perf_counter()) < deadline:
        session.run(None, feed)
        samples.append(time.perf_counter() - started)
    print(np.median(samples))
"""


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def one_round(folder, paths):
    bare = [sys.executable, "-c", BARE_SCRIPT, str(SECONDS), *paths]
    line = f"run {' '.join(paths)} --threads 1 --min-time {SECONDS}"
    baseline_s = seconds(lambda: subprocess.run(bare, check=True, capture_output=True))
    ours_s = seconds(lambda: Shell(folder)(line))
    print(f"script {baseline_s:.2f} s, benchfleet {ours_s:.2f} s: {ours_s / baseline_s:.3f}x", flush=True)
    return ours_s / baseline_s


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        paths = [str(models.matmul_chain(folder / f"m{n}.onnx", 128 + n, 8)) for n in range(CASES)]
        ratio = median(one_round(folder / str(number), paths) for number in range(ROUNDS))
    print(f"median {ratio:.3f}x, {'within' if ratio <= TARGET else 'MISSES'} {TARGET}x")
    return ratio > TARGET


if __name__ == "__main__":
    sys.exit(main())
