"""From `Client.submit` to the task starting on an idle simulated device, over bare Celery's send to start."""

import argparse
import random
import sys
import time
from statistics import median

from benchmarks._bare_celery import bare_celery
from benchmarks._simulated_lab import SimulatedLab

TARGET = 4
WORKERS = 10


def until_start_ms(submit, starts):
    # Long enough for the last job to end, and out of step with every timer.
    time.sleep(random.uniform(0.1, 0.2))
    began = time.monotonic()
    submit()
    return 1000 * (starts.get(timeout=30) - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=100)
    size = parser.parse_args()
    with SimulatedLab(WORKERS, size.devices // WORKERS) as lab, bare_celery(lab) as bare:
        named, anywhere = lab.sweep(1, "rack0-0"), lab.sweep(1, "kind=android", any=True)
        ways = {
            "bare Celery": bare,
            "to a named device": (lambda: lab.client.submit(named), lab.starts),
            "to any device": (lambda: lab.client.submit(anywhere), lab.starts),
        }
        rounds = [{name: until_start_ms(*way) for name, way in ways.items()} for _ in range(size.rounds)]
        assert {job.attempts for job in lab.client.jobs()} == {1} and lab.starts.empty()
    medians = {name: median(each[name] for each in rounds) for name in ways}
    for name, value in medians.items():
        print(f"{name:18} {value:6.1f} ms, {value / medians['bare Celery']:.1f}x")
    missed = max(medians.values()) > TARGET * medians["bare Celery"]
    print(f"{'MISSES' if missed else 'within'} {TARGET}x")
    return missed


if __name__ == "__main__":
    sys.exit(main())
