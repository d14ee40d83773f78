"""What a file has held so far."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from typing import Any

from benchfleet_contract.errors import require_sqlite

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode
# Fixed: with one more, a file that was imported before would be new.
_IN_THE_ID = {
    *("id", "name", "params", "device", "runtime", "runtime_version", "backend", "source", "measured_at"),
    *("labels", "iterations", "samples_ms", "mean_ms", "median_ms", "min_ms", "max_ms", "p90_ms", "p99_ms"),
    *("stdev_ms", "load_ms", "first_run_ms", "peak_memory_mb", "items_per_s", "cooldown_s", "conditions"),
    *("validity", "environment", "caveats", "per_input_ms", "peak_gpu_memory_mb", "warmup_ms", "profile"),
    *("model_source", "model_sha256", "sweep", "job", "purpose", "final", "excluded", "import_id"),
    *("device_key", "ordered_at"),
}


class Seen:
    """Kept in an unnamed SQLite database, which spills to disk, so memory doesn't grow with the file."""

    def __init__(self) -> None:
        require_sqlite()
        self._database = sqlite3.connect("")
        for table in ("results", "series"):
            self._database.execute(f"CREATE TABLE {table} (digest BLOB PRIMARY KEY, n INTEGER) WITHOUT ROWID")
        self._rank = 0

    def close(self) -> None:
        self._database.close()

    def next_id(self, result: Mapping[str, Any]) -> str:
        """Made of the content and of how often the file has had it, so that equal runs stay apart."""
        digest = _digest({key: result[key] for key in result.keys() & _IN_THE_ID})
        times = 1
        # RETURNING would double the cost of the usual case.
        if not self._database.execute("INSERT OR IGNORE INTO results VALUES (?, 1)", [digest]).rowcount:
            again = "UPDATE results SET n = n + 1 WHERE digest = ? RETURNING n"
            (times,) = self._database.execute(again, [digest]).fetchone()
        return "r" + hashlib.sha256(b"%b%d" % (digest, times)).hexdigest()[:20]

    def next_rank(self) -> int:
        self._rank += 1
        return self._rank

    def rank_of_series(self, result: Mapping[str, Any]) -> int:
        """Lower for a series that the file mentions earlier."""
        identity = [result.get(key) for key in ("name", "runtime", "backend", "params", "device")]
        digest = _digest([identity, result.get("labels", {}).get("branch")])
        first = "INSERT INTO series VALUES (?, ?) ON CONFLICT (digest) DO UPDATE SET n = n RETURNING n"
        return int(self._database.execute(first, [digest, self.next_rank()]).fetchone()[0])


def _digest(content: object) -> bytes:
    return hashlib.sha256(_canonical(content).encode()).digest()[:16]
