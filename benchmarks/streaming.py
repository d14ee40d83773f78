"""Peak memory of import and export, on the client and the coordinator, at N results against 10 N.

Results come 150 nights to a series, each with a label and five samples. Every step has a new coordinator.
"""

import argparse
import random
import subprocess
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks._memory import peak_mb
from tests.support.lab import Lab
from tests.support.servers import Postgres, running

TARGET = 1.25
NIGHTS = 150


def write_history(path, rows):
    noise = random.Random(0)
    with path.open("w") as table:
        table.write("name,device,measured_at,build,samples_ms\n")
        for row in range(rows):
            series, night = divmod(row, NIGHTS)
            samples = " ".join(f"{noise.gauss(10, 0.1):.4f}" for _ in range(5))
            day = date(2026, 1, 1) + timedelta(night)
            table.write(f"model-{series // 10},phone-{series % 10},{day},{night},{samples}\n")


def step(folder, database_url, line):
    """The peaks of the client and the coordinator, and the seconds taken."""
    with Lab(folder, BENCHFLEET_DATABASE_URL=database_url) as lab:
        client_mb, began = 0, time.monotonic()
        with lab.user.start(line, output=subprocess.DEVNULL) as client:
            while client.poll() is None:
                client_mb = max(client_mb, peak_mb(client.pid))
                time.sleep(0.02)
        assert client.returncode == 0, line
        seconds = time.monotonic() - began
        # The next coordinator on this database makes a token of the same name.
        lab.client.revoke_token("tester")
        return client_mb, peak_mb(lab.coordinator.pid), seconds


def journey(folder, postgres, rows):
    folder.mkdir()
    table, export = folder / "history.csv", folder / "lab.jsonl"
    write_history(table, rows)
    on_sqlite, on_postgres = f"sqlite:///{folder}/lab.db", postgres.new_database()
    steps = {
        "CSV into SQLite": (on_sqlite, f"import {table}"),
        "export from SQLite": (on_sqlite, f"export --output {export}"),
        "that into PostgreSQL": (on_postgres, f"import {export}"),
        "export from PostgreSQL": (on_postgres, f"export --output {export}"),
    }
    figures = {name: step(folder / str(number), *steps[name]) for number, name in enumerate(steps)}
    with export.open() as lines:
        assert sum(line.startswith('{"result"') for line in lines) == rows
    return figures


def misses(small, large):
    worst = 0
    for name in small:
        (client, coordinator, seconds), (client_10, coordinator_10, seconds_10) = small[name], large[name]
        worst = max(worst, client_10 / client, coordinator_10 / coordinator)
        print(
            f"{name:24} client {client:.0f} -> {client_10:.0f} MB, "
            f"coordinator {coordinator:.0f} -> {coordinator_10:.0f} MB, {seconds:.1f} -> {seconds_10:.1f} s"
        )
    print(f"{worst:.2f}x at most: {'MISSES' if worst > TARGET else 'within'} {TARGET}x")
    return worst > TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000, help="N")
    rows = parser.parse_args().rows
    with TemporaryDirectory() as scratch, running(Postgres) as postgres:
        small, large = (journey(Path(scratch) / str(n), postgres, n) for n in (rows, 10 * rows))
    return misses(small, large)


if __name__ == "__main__":
    sys.exit(main())
