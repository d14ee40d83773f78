"""A real worker with many simulated phones, so that its attempts' steps share requests.

Usage: python -m tests.chaos.rack. Each timing is a line of `timings.log`, in the current folder.
"""

import os
import random
import time
from collections import defaultdict
from pathlib import Path

from benchfleet_contract.attempts import Outcome
from benchfleet_contract.results import Measurement
from benchmarks._simulated_worker import run_worker
from tests.chaos.witness import Timing

NAME, DEVICES = "rack", 24
_LOG, _RUN_S = "timings.log", 0.3


def timings(folder):
    """By device."""
    found = defaultdict(list)
    for line in (folder / _LOG).read_text().splitlines():
        device, *figures = line.split()
        found[device].append(Timing(*map(float, figures)))
    return found


def _measure(attempt, assignment, _held):
    for phase in ("pushing", "loading", "cooling", "measuring"):
        attempt._announce(phase)
    began, first_ms = time.monotonic(), random.uniform(10, 20)
    time.sleep(_RUN_S)
    device = assignment.device_key.partition(":")[2]
    os.write(_log, f"{device} {began} {time.monotonic()} {first_ms}\n".encode())
    measured = Measurement(
        backend=assignment.case.backend,
        runtime_version="simulated",
        samples_ms=[random.gauss(10, 0.1) for _ in range(5)],
        first_run_ms=first_ms,
        cooldown_s=0,
    )
    return Outcome(status="succeeded", measurements=[measured])


if __name__ == "__main__":
    _log = os.open(Path(_LOG), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    run_worker(NAME, DEVICES, _measure)
