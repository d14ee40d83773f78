"""How much faster import and export are than in the last release, through the command with default settings.

Each round takes both versions, in turn, from a CSV into a new database, out, and into another new one. The
results are those of `benchmarks.streaming`. Then a server takes the CSV while small writes are timed.
"""

import argparse
import io
import json
import resource
import subprocess
import sys
import tarfile
import time
from functools import partial
from operator import sub
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks._rounds import take_turns
from benchmarks._writes import longest_write_s
from benchmarks.streaming import write_history
from tests.support.lab import Lab
from tests.support.servers import Postgres, running
from tests.support.shell import Shell

RELEASE, TARGET, TARGET_WAIT_S = "453fca1", 5, 1
PACKAGES = ("orchestrator", "contract", "migrations", "worker", "agents")
STEPS = ("import a CSV", "export", "import an export")


def release_in(folder):
    """The variables with which the installed command runs the release's source."""
    archive = subprocess.check_output(
        ["git", "archive", RELEASE, *PACKAGES], cwd=Path(__file__).parent.parent
    )
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return {"PYTHONPATH": ":".join(str(folder / each) for each in PACKAGES)}


def timed(shell, line):
    """Seconds by the clock, and of the CPU. PostgreSQL's own are not among those."""

    def clocks():
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = clocks()
    shell(line)
    return [end - start for start, end in zip(began, clocks(), strict=True)]


def journey(table, rows, new_database, variables):
    """Each step's seconds beyond a command's start-up, and a hash of the results' ids."""
    with TemporaryDirectory() as scratch:
        first, second = (Shell(Path(scratch) / name, **new_database(), **variables) for name in "ab")
        export = Path(scratch) / "lab.jsonl"
        first("imports"), second("imports")
        start_up = timed(first, "imports")
        seconds = [
            timed(first, f"import {table}"),
            timed(first, f"export --output {export}"),
            timed(second, f"import {export}"),
        ]
        with export.open() as lines:
            ids = [hash(json.loads(line)["result"]["id"]) for line in lines if line.startswith('{"result"')]
        assert len(ids) == rows == sum(each["added"] for each in second.json("imports")) / 2
    return [list(map(sub, each, start_up)) for each in seconds], hash(tuple(ids))


def write_wait_s(folder, table, settings):
    with (
        Lab(folder, **settings) as lab,
        lab.user.start(f"import {table}", output=subprocess.DEVNULL) as client,
    ):
        waited_s = longest_write_s(lab.client, lambda: client.poll() is not None)
    assert client.returncode == 0
    return waited_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30_000, help="the target is for 1000000")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=["SQLite", "PostgreSQL"])
    options, misses = parser.parse_args(), False
    with TemporaryDirectory() as scratch, running(Postgres) as postgres:
        folder = Path(scratch)
        write_history(table := folder / "history.csv", options.rows)
        versions = {"release": release_in(folder / "release"), "ours": {}}
        engines = {"SQLite": dict, "PostgreSQL": lambda: {"BENCHFLEET_DATABASE_URL": postgres.new_database()}}
        for engine in [options.only] if options.only else engines:
            go = partial(journey, table, options.rows, engines[engine])
            taken = take_turns({name: partial(go, each) for name, each in versions.items()}, options.rounds)
            assert len({ids for rounds in taken.values() for _, ids in rounds}) == 1, "the ids differ"
            for number, step in enumerate(STEPS):
                (old_s, old_cpu_s), (new_s, new_cpu_s) = (
                    [median(seconds[number][clock] for seconds, _ in taken[name]) for clock in (0, 1)]
                    for name in versions
                )
                misses |= old_s / new_s < TARGET
                print(
                    f"{engine:11}{step:17}{old_s:6.1f} -> {new_s:5.1f} s, {old_s / new_s:.1f}x faster; "
                    f"CPU {old_cpu_s:.1f} -> {new_cpu_s:.1f} s, {old_cpu_s / new_cpu_s:.1f}x"
                )
            waited_s = write_wait_s(folder / engine, table, engines[engine]())
            misses |= waited_s > TARGET_WAIT_S
            print(f"{engine:11}a write waited {waited_s:.2f} s at most", flush=True)
    print(f"{'MISSES' if misses else 'within'} {TARGET}x and {TARGET_WAIT_S} s")
    return misses


if __name__ == "__main__":
    sys.exit(main())
