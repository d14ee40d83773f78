"""Jobs a second, end to end, on 10,000 simulated devices with 100,000 jobs queued, over bare Celery's rate.

A client follows the sweep as `benchfleet wait` does. A job counts once its result is stored.
"""

import argparse
import sys
import threading
import time
from collections import Counter

from benchmarks._bare_celery import bare_celery
from benchmarks._simulated_lab import SimulatedLab
from tests.support.parts import eventually

TARGET = 0.2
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

    def reading():
        counts = lab.client.sweep(sweep).counts
        assert counts["queued"] and not counts["failed"], counts
        return counts["succeeded"], time.monotonic(), lab.cpu_s()

    jobs_before, began, cpu_before = reading()
    time.sleep(seconds)
    jobs, now, cpu = reading()
    jobs, wall_s = jobs - jobs_before, now - began
    cpu_ms = {part: 1000 * (cpu[part] - cpu_before[part]) / jobs for part in cpu}
    retried = sum(job.attempts > 1 for job in lab.client.jobs(sweep=sweep, state="succeeded"))
    lab.client.cancel(sweep)
    ended.set()
    follower.join()
    stored = Counter(result.job for result in lab.client.results(sweep=sweep))
    assert stored == Counter(job.id for job in lab.client.jobs(sweep=sweep, state="succeeded"))
    eventually(lambda: lab.client.sweep(sweep).done, what="the cancelled jobs")
    return jobs / wall_s, cpu_ms, accepted_s, retried


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=10_000)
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
            missed |= rate < TARGET * bare
            print(
                f"{shape}: {rate:.0f} jobs/s, {rate / bare:.2f}x bare Celery; "
                f"{retried} tried twice; accepted in {accepted_s:.1f} s"
            )
            parts = ", ".join(f"{part} {ms:.2f}" for part, ms in cpu_ms.items())
            print(f"  {sum(cpu_ms.values()):.2f} ms of CPU a job: {parts}", flush=True)
    print(f"{'MISSES' if missed else 'meets'} {TARGET}x")
    return missed


if __name__ == "__main__":
    sys.exit(main())
