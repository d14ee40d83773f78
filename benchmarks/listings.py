"""Peak memory of listings and `report`, on the client and the coordinator, at N results against 10 N.

There are two histories: long runs of 20,000 samples, and one sweep of short runs on 20 devices.
"""

import argparse
import json
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.streaming import misses, step
from tests.support import models
from tests.support.shell import Shell

SAMPLES, DEVICES = 20_000, 20
FORMATS = ("json", "csv", "table")


def history(folder, short_runs, long_runs):
    """Returns the database's address, and the sweep that the short runs are put in."""
    url, noise = f"sqlite:///{folder}/lab.db", random.Random(0)
    shell = Shell(folder, BENCHFLEET_DATABASE_URL=url)
    models.tiny(folder / "tiny.onnx")
    sweep = shell.json("submit tiny.onnx")["id"]
    shell(f"cancel {sweep}")
    with (folder / "history.csv").open("w") as table:
        table.write("name,device,median_ms,samples_ms\n")
        for row in range(short_runs):
            table.write(f"short-{row // DEVICES},phone-{row % DEVICES},{noise.gauss(10, 1):.4f},\n")
        samples = json.dumps([round(noise.gauss(10, 0.1), 6) for _ in range(SAMPLES)])
        table.writelines(f'long-{row},phone-0,,"{samples}"\n' for row in range(long_runs))
    shell("import history.csv")
    with closing(sqlite3.connect(folder / "lab.db")) as database, database:
        database.execute("UPDATE results SET sweep = ?, job_number = id WHERE iterations IS NULL", [sweep])
    return url, sweep


def journey(folder, short_runs, long_runs):
    url, sweep = history(folder, short_runs, long_runs)
    lines = {
        **{
            f"long runs, {each}": f"results --name 'long-*' --samples --all --format {each}"
            for each in FORMATS
        },
        "short runs, table": f"results --sweep {sweep} --all",
        "report": f"report {sweep}",
    }
    return {name: step(folder / str(number), url, line) for number, (name, line) in enumerate(lines.items())}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000, help="N short runs")
    parser.add_argument("--long-runs", type=int, default=10, help="N long runs")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        sizes = (journey(Path(scratch) / str(n), n * given.rows, n * given.long_runs) for n in (1, 10))
        return misses(*sizes)


if __name__ == "__main__":
    sys.exit(main())
