"""The coordinator's memory, and a write's wait, while it compares two branches of many series.

Each size has a new coordinator. It answers one `benchfleet compare`, and then four requests at once: two
commands, the client and the page. Meanwhile a token is made ten times a second.
"""

import argparse
import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from sqlalchemy import insert

from benchfleet.store import devices
from benchfleet.store.database import Database
from benchfleet.store.tables import series
from benchmarks._filling import execute, moment
from benchmarks._memory import peak_mb
from benchmarks._writes import longest_write_s
from tests.support.lab import Lab
from tests.support.servers import Postgres, running

TARGET, TARGET_WAIT_S, DEVICES = 1.5, 1, 20
COMMAND = "compare branch=main branch=pr --fail-above 50%"


def fill(url, home, cases, runs):
    """Each case has `runs` nights on main and three pushes on a branch, with 3% of noise."""
    database = Database(url, home)
    with database.write() as tx:
        for number in range(DEVICES):
            devices.add(tx, f"key{number}", f"phone{number}", kind="android", state="offline")
        rows = [
            {
                "id": 2 * n + side + 1,
                **dict.fromkeys(("uid", "key"), f"{branch}{n}"),
                "project": "nightly",
                "name": f"net{n // DEVICES // 4}",
                "runtime": "onnxruntime",
                "backend": "cpu",
                "params": {"threads": 1 + n // DEVICES % 4},
                "device_id": n % DEVICES + 1,
                "branch": branch,
            }
            for n in range(cases)
            for side, branch in enumerate(("main", "pr"))
        ]
        tx.execute(insert(series), rows)
        at = moment(tx, "1767225600 + night * 86400 + s.id")
        environment = json.dumps(
            {"os": "Android 15", "hardware": "SM8650", "shapes": {"x": [1, 3, 224, 224]}}
        )
        statements = [
            f"""WITH RECURSIVE nights(night) AS
                (SELECT 1 UNION ALL SELECT night + 1 FROM nights WHERE night < {runs})
            INSERT INTO results (uid, series_id, source, purpose, final, excluded, sweep, job_number,
                measured_at, ordered_at, median_ms, validity, caveats, environment)
            SELECT 'r' || night || '.' || s.id, s.id, 'measured', 'user', true, false, s.branch || night,
                s.id, {at}, {at}, 10 + (night * night * 37 + s.id * night * 11) % 101 / 100.0, 'valid', '[]',
                '{environment}'
            FROM nights CROSS JOIN series s WHERE s.branch = 'main' OR night > {runs - 3}""",
            """INSERT INTO result_labels (result_id, key, value, ordered_at)
            SELECT r.id, 'branch', s.branch, r.ordered_at
            FROM results r JOIN series s ON s.id = r.series_id""",
        ]
        for statement in statements:
            execute(tx, statement)
    database.close()


def measure(folder, url, cases, runs):
    fill(url, folder / "filling", cases, runs)
    with (
        Lab(folder, BENCHFLEET_DATABASE_URL=url, BENCHFLEET_ANONYMOUS_READ="1") as lab,
        ThreadPoolExecutor() as pool,
    ):
        time.sleep(2)
        idle_mb = peak_mb(lab.coordinator.pid)

        def page():
            address = f"{lab.url}/compare?base=branch=main&head=branch=pr"
            text = httpx.get(address, timeout=None, trust_env=False).raise_for_status().text
            return sum(map(int, re.findall(r">all (\d+)<", text)))

        def command():
            return len(lab.user.json(COMMAND))

        def client():
            return len(lab.client.compare("branch=main", "branch=pr"))

        misses = False
        for title, asks in {"one": [command], "four at once": [command, command, client, page]}.items():
            began, answers = time.monotonic(), [pool.submit(ask) for ask in asks]
            waited_s = longest_write_s(lab.client, lambda answers=answers: not wait(answers, 0).not_done)
            seconds, peak = time.monotonic() - began, peak_mb(lab.coordinator.pid)
            assert [each.result() for each in answers] == [cases] * len(asks)
            misses |= peak > TARGET * idle_mb or waited_s > TARGET_WAIT_S
            print(
                f"{cases:7,} series a side, {title:13}{idle_mb:.0f} -> {peak:.0f} MB, {peak / idle_mb:.2f}x; "
                f"{seconds:.1f} s; a write waited {waited_s:.2f} s at most",
                flush=True,
            )
        lab.client.revoke_token("tester")
    return misses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, nargs="+", default=[2000, 20_000], help="on each side")
    parser.add_argument("--runs", type=int, default=20, help="of each series on main")
    parser.add_argument("--postgres", action="store_true", help="in place of SQLite")
    options, misses = parser.parse_args(), False
    with ExitStack() as stack:
        postgres = options.postgres and stack.enter_context(running(Postgres))
        for cases in options.series:
            with TemporaryDirectory() as scratch:
                url = postgres.new_database() if postgres else f"sqlite:///{scratch}/lab.db"
                misses |= measure(Path(scratch), url, cases, options.runs)
    print(f"{'MISSES' if misses else 'within'} {TARGET}x and {TARGET_WAIT_S} s")
    return misses


if __name__ == "__main__":
    sys.exit(main())
