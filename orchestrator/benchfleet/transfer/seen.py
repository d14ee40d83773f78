"""What a file has held so far."""

import json
import sqlite3
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from benchfleet_contract.entries import DEFAULTS, Entries
from benchfleet_contract.errors import require_sqlite
from benchfleet_contract.results import SINGLE_FIGURES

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
_NUMBERS = {*SINGLE_FIGURES, "samples_ms", "warmup_ms"}
_NESTED = {"params", "labels", "conditions", "environment", "caveats", "profile"}
# `again` is the last batch that repeated it.
_SCHEMA = """
    CREATE TABLE results (digest BLOB PRIMARY KEY, n INTEGER, again INTEGER) WITHOUT ROWID;
    CREATE INDEX repeated ON results (again) WHERE again IS NOT NULL;
    CREATE TABLE series (digest BLOB PRIMARY KEY, n INTEGER) WITHOUT ROWID;
"""
_COUNT = "INSERT INTO results VALUES (?, 1, NULL) ON CONFLICT (digest) DO UPDATE SET n = n + 1, again = ?"


class Seen:
    """Kept in an unnamed SQLite database, which spills to disk, so memory doesn't grow with the file."""

    def __init__(self) -> None:
        require_sqlite()
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self._rank = self._batch = 0

    def close(self) -> None:
        self._database.close()

    def next_ids(self, results: Entries) -> list[str]:
        """Made of the content and of how often the file has had it, so that equal runs stay apart."""
        members = [_members(name, results[name]) for name in sorted(results.columns.keys() & _IN_THE_ID)]
        digests = [_digest(f"{{{''.join(own)[2:]}}}") for own in zip(*members, strict=True)]
        self._batch += 1
        self._database.executemany(_COUNT, [(digest, self._batch) for digest in sorted(digests)])
        repeated = dict(
            self._database.execute("SELECT digest, n FROM results WHERE again = ?", [self._batch])
        )
        ids = []
        for digest in reversed(digests):
            if (times := repeated.get(digest, 1)) > 1:
                repeated[digest] -= 1
            ids.append("r" + sha256(b"%b%d" % (digest, times)).hexdigest()[:20])
        return ids[::-1]

    def next_rank(self) -> int:
        self._rank += 1
        return self._rank

    def rank_of_series(self, identity: object) -> int:
        """Lower for a series that the file mentions earlier."""
        first = "INSERT INTO series VALUES (?, ?) ON CONFLICT (digest) DO UPDATE SET n = n RETURNING n"
        return int(
            self._database.execute(first, [_digest(_canonical(identity)), self.next_rank()]).fetchone()[0]
        )


def _members(name: str, values: Sequence[Any]) -> list[str]:
    """Each as `json.dumps` writes it in an object with sorted keys, after a comma. A default is left out."""
    start, default = f', "{name}": ', DEFAULTS[name]
    if name in _NUMBERS:
        return ["" if value is None else f"{start}{value!r}" for value in values]
    # Few are distinct. Python's own equality would take true for 1.
    keys = list(map(repr, values)) if name in _NESTED else values
    distinct = dict(zip(keys, values, strict=True))
    spelt = {key: "" if value == default else start + _canonical(value) for key, value in distinct.items()}
    return list(map(spelt.__getitem__, keys))


def _digest(content: str) -> bytes:
    return sha256(content.encode()).digest()[:16]
