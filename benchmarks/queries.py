"""How long the API takes over a history and over filtered pages, with a million results and with a tenth.

The lab has 500 series and runs them all nightly, so the larger history is ten times as long. Neither
database is analysed. `python -m benchmarks.queries 50000` starts from that many results; with fewer,
one series does not fill a page, so its time grows.
"""

import json
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sqlalchemy import insert

from benchfleet.store import devices
from benchfleet.store.tables import series
from benchmarks._filling import execute, label, moment
from tests.support.bench import Bench
from tests.support.servers import Postgres, running

SERIES, DEVICES, ROUNDS, TARGET_MS, TARGET_GROWTH = 500, 10, 15, 100, 1.5
LAST_NIGHT = datetime(2026, 1, 1, tzinfo=UTC)


def fill(bench, count):
    """The last 50 series, all on one device, were retired halfway, when `era` went from old to new."""
    nights = count // SERIES
    with bench.coordinator.database.write() as tx:
        for number in range(DEVICES):
            devices.add(tx, f"key{number}", f"phone{number}", kind="android", state="online")
        cases = [
            {
                "id": n + 1,
                "uid": str(n),
                "key": str(n),
                "project": "nightly",
                "name": f"net{n % 25}",
                "runtime": "onnxruntime",
                "backend": "cpu",
                "params": {"threads": 1 + n // 25 % 2} | ({"seed": 7} if n == 3 else {}),
                "device_id": n // 50 + 1,
                "branch": "main",
            }
            for n in range(SERIES)
        ]
        tx.execute(insert(series), cases)
        first_s = int((LAST_NIGHT - timedelta(days=nights)).timestamp())
        at = moment(tx, f"{first_s} + night * CAST(86400 AS BIGINT) + s.id")
        slot = f"CASE WHEN s.id > {SERIES - 50} AND night > {nights // 2} THEN s.id - 50 ELSE s.id END"
        environment = json.dumps({"os": "Android 15", "hardware": "SM8650"})
        execute(
            tx,
            f"""WITH RECURSIVE nights(night) AS
                (SELECT 1 UNION ALL SELECT night + 1 FROM nights WHERE night < {nights})
            INSERT INTO results (id, uid, series_id, source, purpose, final, excluded, sweep, job_number,
                measured_at, ordered_at, median_ms, validity, caveats, environment)
            SELECT night * {SERIES} + s.id, 'r' || (night * {SERIES} + s.id), {slot}, 'measured', 'user',
                true, false, 'n' || night, s.id, {at}, {at}, 10 + s.id, 'unknown', '[]', '{environment}'
            FROM nights CROSS JOIN series s""",
        )
        era = f"CASE WHEN id <= {(nights // 2 + 1) * SERIES} THEN 'old' ELSE 'new' END"
        label(tx, "true", night="sweep", era=era)


def ago(days):
    return (LAST_NIGHT - timedelta(days=days)).isoformat()


QUESTIONS = {
    "one series' history": ("/history", {"name": "net3", "device": "phone1", "param": "threads=1"}),
    "no filter": ("/results", {}),
    "rare name": ("/results", {"name": "net7"}),
    "common name glob": ("/results", {"name": "net*"}),
    "unknown name": ("/results", {"name": "x*"}),
    "retired device": ("/results", {"device": "phone9"}),
    "common device": ("/results", {"device": "kind=android"}),
    "rare, old label": ("/results", {"label": "night=n2"}),
    "common, old label": ("/results", {"label": "era=old"}),
    "common, new label": ("/results", {"label": "era=new"}),
    "name and old label": ("/results", {"name": "net7", "label": "era=old"}),
    "device and rare label": ("/results", {"device": "phone2", "label": "night=n2"}),
    "rare parameter": ("/results", {"param": "seed=7"}),
    "common parameter": ("/results", {"param": "threads=2"}),
    "last week": ("/results", {"since": ago(7)}),
    "a past week": ("/results", {"since": ago(17), "until": ago(10)}),
    "latest": ("/results", {"latest": True}),
}


def milliseconds(bench, path, filters):
    started = time.perf_counter()
    bench.call("GET", path, params=filters)
    return (time.perf_counter() - started) * 1000


def misses(engine, urls, folder, small):
    with ExitStack() as stack:
        benches = [stack.enter_context(Bench(url, folder / f"{engine}{n}")) for n, url in enumerate(urls)]
        for bench, count in zip(benches, (small, 10 * small), strict=True):
            fill(bench, count)
        missed = 0
        for title, (path, filters) in QUESTIONS.items():
            # In turns, so that a busy moment slows both sizes.
            rounds = [[milliseconds(bench, path, filters) for bench in benches] for _ in range(ROUNDS)]
            short, long = map(median, zip(*rounds, strict=True))
            miss = long > TARGET_MS or long / short > TARGET_GROWTH
            missed += miss
            figures = f"{short:6.1f} ms {long:6.1f} ms {long / short:5.2f}x{'  MISSES' * miss}"
            print(f"{engine:11}{title:24}{figures}", flush=True)
    return missed


def main():
    small = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with TemporaryDirectory() as scratch, running(Postgres) as postgres:
        folder = Path(scratch)
        missed = misses("sqlite", [f"sqlite:///{folder}/{n}.db" for n in range(2)], folder, small)
        missed += misses("postgresql", [postgres.new_database() for _ in range(2)], folder, small)
    return missed > 0


if __name__ == "__main__":
    sys.exit(main())
