"""The memory of the coordinator and a worker over 10,000 jobs, against what each held after 2,000.

The jobs arrive in sweeps of 500.
"""

import argparse
import sys

import psutil

from benchmarks._simulated_lab import SimulatedLab

TARGET = 1.05
SWEEP_JOBS = 500
DEVICES = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    chosen = parser.parse_args()
    with SimulatedLab(1, DEVICES) as lab:
        worker = lab.workers[0]
        request = lab.sweep(SWEEP_JOBS, "kind=android", any=True)
        watched = {
            "coordinator": psutil.Process(lab.lab.coordinator.pid),
            "worker": psutil.Process(worker.pid),
        }
        readings = {name: [] for name in watched}
        for _ in range(chosen.jobs // SWEEP_JOBS):
            counts = lab.client.wait(lab.client.submit(request).id).counts
            assert counts["succeeded"] == SWEEP_JOBS, counts
            for name, process in watched.items():
                readings[name].append((process.memory_info().rss / 2**20, process.num_fds()))
    missed = False
    for name, taken in readings.items():
        (early_mb, early_files), (late_mb, late_files) = taken[max(0, len(taken) // 5 - 1)], taken[-1]
        missed |= late_mb > TARGET * early_mb
        print(
            f"{name:12} {early_mb:4.0f} MB -> {late_mb:4.0f} MB, {late_mb / early_mb:.2f}x; "
            f"{early_files} -> {late_files} open files; by sweep: {' '.join(f'{mb:.0f}' for mb, _ in taken)}"
        )
    print(f"{'MISSES' if missed else 'within'} {TARGET}x")
    return missed


if __name__ == "__main__":
    sys.exit(main())
