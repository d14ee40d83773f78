"""`python -m tests.chaos --seed 1 --jobs 10000 --faults 1000`. Exits 1 on a broken promise."""

import argparse
import logging
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos import rack
from tests.chaos.aiming import STAGES
from tests.chaos.kinds import KINDS
from tests.chaos.plan import plan
from tests.chaos.run import MISSED, run
from tests.chaos.workload import AIMED_JOBS


def summary(report):
    hits, columns = Counter(report.hits), (*STAGES, MISSED)
    rows = {kind: [hits[kind, stage] for stage in columns] for kind in KINDS}
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    yield f"{'':36}" + "".join(f"{name:>10}" for name in (*columns, "all"))
    for kind, counts in rows.items():
        if any(counts):
            yield f"{kind:36}" + "".join(f"{count or '.':>10}" for count in (*counts, sum(counts)))
    seen = report.evidence
    states = Counter(job.state for job in seen.jobs)
    yield f"\n{len(seen.jobs)} jobs: " + ", ".join(
        f"{count} {state}" for state, count in states.most_common()
    )
    yield f"{sum(job.attempts > 1 for job in seen.jobs)} jobs took more than one try"
    runs = Counter(
        rack.NAME if name.startswith(rack.NAME) else name for name, each in seen.timings.items() for _ in each
    )
    yield "benchmarks seen: " + ", ".join(f"{count} on {name}" for name, count in runs.items())
    shared = sum(count for size, count in report.batches.items() if size > 1)
    yield f"{shared} requests carried several steps, and the largest {max(report.batches)}"
    yield f"the schedule fired {len(seen.nights.sweeps)} times"
    errors = [f"a job failed: {job.error}" for job in seen.jobs if job.state == "failed"]
    for note, count in Counter([*report.notes, *errors]).items():
        yield f"{count} x {note}"


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.chaos", description="See docs/design/developing.md."
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes, too")
    options = parser.parse_args()
    if not 0 < AIMED_JOBS * options.faults <= options.jobs <= 50 * options.faults:
        parser.error(f"give at least one fault, and from {AIMED_JOBS} to 50 jobs for each")
    for name in [name for name in os.environ if name.startswith("BENCHFLEET_")]:
        del os.environ[name]
    os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "ADBUTILS_ADB_PATH": "/no/adb/here"}
    logging.getLogger("benchfleet.connection").setLevel(logging.ERROR)  # It would tell of every outage.

    folder, began = Path(tempfile.mkdtemp(prefix="benchfleet-chaos-")), time.monotonic()
    print(f"Seed {options.seed}. To follow it: tail -F {folder / 'faults.log'}", flush=True)
    report = run(plan(options.seed, options.jobs, options.faults), folder)
    print(*summary(report), f"It took {time.monotonic() - began:.0f} s.", sep="\n")
    for complaint in report.broken:
        print(f"BROKEN: {complaint}")
    if report.broken or options.keep:
        print(f"The logs are in {folder}")
    else:
        shutil.rmtree(folder)
    print("The promise was broken." if report.broken else "The promise was kept.")
    return bool(report.broken)


if __name__ == "__main__":
    sys.exit(main())
