"""Jobs a second, end to end, on 1,000 simulated devices with 100,000 jobs queued, beside bare Celery's tasks.

A client follows the sweep as `benchfleet wait` does. A job counts once its result is stored.
"""

import argparse
import sys
import threading
import time
from collections import Counter

import psutil

from benchmarks._bare_celery import bare_celery
from benchmarks._simulated_lab import SimulatedLab
from tests.support.parts import eventually

TARGET_JOBS_PER_S = 50
WORKERS = 10
BARE_TASKS = 5000
SETTLING_S = 15


def bare_rate(lab):
    with bare_celery(lab) as (send, starts):
        began = time.monotonic()
        for _ in range(BARE_TASKS):
            send()
        return BARE_TASKS / (max(starts.get(timeout=60) for _ in range(BARE_TASKS)) - began)


def follow(client, sweep, ended):
    for _ in client.progress(sweep):
        if ended.is_set():
            return


def drain_rate(lab, request, seconds):
    began = time.monotonic()
    sweep = lab.client.submit(request).id
    accepted_s = time.monotonic() - began
    ended = threading.Event()
    follower = threading.Thread(target=follow, args=[lab.client, sweep, ended], daemon=True)
    follower.start()
    time.sleep(SETTLING_S)
    coordinator = psutil.Process(lab.lab.coordinator.pid)

    def reading():
        counts = lab.client.sweep(sweep).counts
        assert counts["queued"] and not counts["failed"], counts
        return counts["succeeded"], time.monotonic(), sum(coordinator.cpu_times()[:2])

    before = reading()
    time.sleep(seconds)
    jobs, wall_s, cpu_s = (late - early for early, late in zip(before, reading(), strict=True))
    retried = sum(job.attempts > 1 for job in lab.client.jobs(sweep=sweep, state="succeeded"))
    lab.client.cancel(sweep)
    ended.set()
    follower.join()
    stored = Counter(result.job for result in lab.client.results(sweep=sweep))
    assert stored == Counter(job.id for job in lab.client.jobs(sweep=sweep, state="succeeded"))
    eventually(lambda: lab.client.sweep(sweep).done, what="the cancelled jobs")
    return jobs / wall_s, 1000 * cpu_s / jobs, accepted_s, retried


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=60)
    size = parser.parse_args()
    missed = False
    with SimulatedLab(WORKERS, size.devices // WORKERS) as lab:
        bare = bare_rate(lab)
        print(f"bare Celery: {bare:.0f} tasks/s")
        for shape, request in {
            "each case on every device": lab.sweep(size.jobs // size.devices, "kind=android"),
            "each case on any one": lab.sweep(size.jobs, "kind=android", any=True),
        }.items():
            rate, cpu_ms, accepted_s, retried = drain_rate(lab, request, size.seconds)
            missed |= rate < TARGET_JOBS_PER_S
            print(
                f"{shape}: {rate:.0f} jobs/s, {rate / bare:.2f}x bare Celery; {cpu_ms:.1f} ms of the "
                f"coordinator's CPU a job; {retried} tried twice; accepted in {accepted_s:.1f} s"
            )
    print(f"{'MISSES' if missed else 'meets'} {TARGET_JOBS_PER_S} jobs/s")
    return missed


if __name__ == "__main__":
    sys.exit(main())
