"""What a comparison reads: where each series' newest results lie, and then only what it needs of them."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import Text, cast, select

from benchfleet.analysis.comparison.outlines import Trace, Traced
from benchfleet.analysis.comparison.runs import Axes, axes_of
from benchfleet.analysis.grouping import grouped
from benchfleet.store import metrics
from benchfleet.store.columns import read_json
from benchfleet.store.database import Transaction
from benchfleet.store.result_queries import labels_of, series_of
from benchfleet.store.result_search import Search
from benchfleet.store.series_queries import among
from benchfleet.store.stale_series import BEGINNING
from benchfleet.store.tables import results
from benchfleet_contract.metrics import FIELDS, RATES
from benchfleet_contract.results import Caveat, Result, ResultQuery

RUNS_PER_SERIES = 20
_RUNS_OF_ALL_METHODS = 100 * RUNS_PER_SERIES
_SERIES_AT_ONCE = 100
_TICK = timedelta(microseconds=1)
_PLAIN = ("source", "validity", "sweep", "import_id", "measured_at", "runtime_version", "model_source")
_PLAIN_FIELDS = (*_PLAIN, "model_sha256", "purpose", "final", "excluded", *FIELDS)
_LEAN = select(
    *results.c["id", "uid", "series_id"],
    *(cast(each, Text) for each in results.c["environment", "caveats", "device_labels", "metrics"]),
    *results.c[_PLAIN_FIELDS],
)
_BLANK = dict.fromkeys(Result.model_fields)
_STATE: dict[str, Any] = {
    "__pydantic_fields_set__": set(),
    "__pydantic_extra__": None,
    "__pydantic_private__": None,
}


def traced(
    tx: Transaction,
    sides: Sequence[Sequence[tuple[Search, Axes]]],
    device_labels: Mapping[str, str] = {},
    methods: Collection[str] = (),
) -> Iterator[Traced]:
    """A side is some searches, each with the axes that it adds. `device_labels` has more, with their keys.

    Each label in `methods` is an axis of the results that have it.
    """
    most = _RUNS_OF_ALL_METHODS if methods else RUNS_PER_SERIES
    candidates = [[array("q", sorted(search.candidates())) for search, _ in side] for side in sides]
    every = array("q", sorted(set().union(*(own for side in candidates for own in side))))
    columns = ["sweep", "import_id", *["device_labels"] * bool(device_labels)]
    for start in range(0, len(every), _SERIES_AT_ONCE):
        some = every[start : start + _SERIES_AT_ONCE]
        described = series_of(tx, some)
        found: dict[int, list[list[Trace]]] = {each: [[] for _ in sides] for each in described}
        for number, side in enumerate(sides):
            for (search, added), possible in zip(side, candidates[number], strict=True):
                axes = {key: axes_of(row, row["params"]) | {**added} for key, row in described.items()}
                depth = 1 if search.query.latest else most
                its_own = possible[bisect_left(possible, some[0]) : bisect_right(possible, some[-1])]
                rows = search.newest_of(its_own, depth, columns)
                labels = labels_of(tx, [row[0] for row in rows]) if methods else {}
                for key, at, series_id, sweep, brought, *more in rows:
                    its = axes[series_id]
                    if methods:
                        its = {each: labels[key][each] for each in methods if each in labels[key]} | its
                    if more:
                        its = its | {axis: more[0][k] for axis, k in device_labels.items() if k in more[0]}
                    found[series_id][number].append(
                        Trace(key, (at - BEGINNING) // _TICK << 63 | key, sweep or brought, its)
                    )
        # One that ran once on a side shows no spread of its own.
        lone = [series_id for series_id, own in found.items() if 1 in map(len, own)]
        recent = Search(tx, ResultQuery(), lone, labels=[]).newest_of(lone, RUNS_PER_SERIES)
        past = grouped(recent, lambda row: row[2])
        for series_id, own in found.items():
            if compared := {each.key for traces in own for each in traces}:
                history = [row[0] for row in past.get(series_id, ()) if row[0] not in compared]
                yield Traced(own, history)


def axes_of_matches(tx: Transaction, search: Search) -> set[str]:
    matched = [row[2] for row in search.newest_of(search.candidates(), 1)]
    return {
        axis
        for start in range(0, len(matched), _SERIES_AT_ONCE)
        for row in series_of(tx, matched[start : start + _SERIES_AT_ONCE]).values()
        for axis in axes_of(row, row["params"])
    }


def lean_results(tx: Transaction, metric: str | None, ids: Sequence[int]) -> list[Result]:
    """Without samples, conditions, budgets or jobs, and of `metrics` only this one and the rates.

    They share what they have in common, and aren't validated again, so they take a fifth of the usual room.
    """
    rows = {row[0]: row for row in tx.execute(_LEAN.where(among(tx, results.c.id, ids))).all()}
    described = series_of(tx, {row[2] for row in rows.values()})
    blanks = {key: _BLANK | {k: v for k, v in row.items() if k in _BLANK} for key, row in described.items()}
    labels = labels_of(tx, ids)
    known, wanted, parsed = metrics.known(tx), {*RATES, metric}, cache(read_json)
    caveats_in = cache(lambda text: [Caveat(**each) for each in read_json(text)])
    found = []
    for each in ids:
        _, uid, series_id, environment, caveats, device_labels, values, *plain = rows[each]
        fields = blanks[series_id].copy()
        fields.update(zip(_PLAIN_FIELDS, plain, strict=True))
        others = read_json(values).items() if values else ()
        fields.update(
            id=uid,
            labels=labels[each],
            environment=parsed(environment),
            device_labels=parsed(device_labels),
            caveats=caveats_in(caveats),
            warnings=[caveat.code for caveat in caveats_in(caveats)],
            metrics={name: known[name].of(value) for name, value in others if name in wanted},
        )
        found.append(result := Result.__new__(Result))
        result.__setstate__({"__dict__": fields, **_STATE})
    return found
