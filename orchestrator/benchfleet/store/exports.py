"""Reading results whole, to carry them to another database. They were validated when they were stored."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Text, case, cast, func, select

from benchfleet.store import metrics
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.paging import Page, PageRequest
from benchfleet.store.result_queries import labels_of, series_of
from benchfleet.store.result_search import Search, walking_indexes
from benchfleet.store.rows import fetch_columns, fetch_values
from benchfleet.store.series_queries import among
from benchfleet.store.tables import result_profiles, result_samples, results
from benchfleet_contract.budgets import BudgetCheck
from benchfleet_contract.redaction import redact_label
from benchfleet_contract.results import SAMPLE_FIELDS, SINGLE_FIGURES, ResultQuery
from benchfleet_contract.transfer import MAX_BATCH_SAMPLES, SAMPLES_PER_OPERATOR, Entry

_AS_STORED = ["runtime_version", "source", "measured_at", "model_source", "model_sha256", "sweep"]
_AS_STORED += ["import_id", "submitter", "gate", *SINGLE_FIGURES]
# Each is NULL where the field has its default, which an export leaves out.
_PLAIN: dict[str, ColumnElement[Any]] = {
    **{name: results.c[name] for name in _AS_STORED},
    "id": results.c.uid,
    "validity": func.nullif(results.c.validity, "unknown"),
    "purpose": func.nullif(results.c.purpose, "user"),
    "final": case((~results.c.final, results.c.final)),
    **{each.name: case((each, each)) for each in results.c["excluded", "excluded_by_admin"]},
    "ordered_at": case((results.c.measured_at.is_(None), results.c.ordered_at)),
}
_JSON: dict[str, ColumnElement[Any]] = {
    **{name: cast(results.c[name], Text) for name in ("conditions", "metrics", "budgets")},
    **{name: cast(result_samples.c[name], Text) for name in SAMPLE_FIELDS},
    "samples_ms": func.nullif(cast(result_samples.c.samples_ms, Text), "[]"),
    "environment": func.nullif(cast(results.c.environment, Text), "{}"),
    "caveats": func.nullif(cast(results.c.caveats, Text), "[]"),
    "profile": cast(result_profiles.c.operators, Text),
}
_WITH_DETAILS = results.outerjoin(result_samples).outerjoin(result_profiles)
_WHOLE = select(
    *(each.label(name) for name, each in (_PLAIN | _JSON).items()),
    cast(results.c.device_labels, Text).label("device_labels"),
    *results.c["job_number", "series_id"],
    results.c.id.label("row_id"),
).select_from(_WITH_DETAILS)


def _length(array: ColumnElement[Any]) -> ColumnElement[int]:
    return func.coalesce(func.json_array_length(array), 0)


_SAMPLES = (
    select(
        _length(result_samples.c.samples_ms)
        + _length(result_samples.c.warmup_ms)
        + _length(result_profiles.c.operators) * SAMPLES_PER_OPERATOR
    )
    .select_from(_WITH_DETAILS)
    .order_by(results.c.id)
)
_OF_SERIES = ("name", "params", "device", "runtime", "backend", "device_key", "series", "project")


def page_of_results(
    tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None, page: PageRequest
) -> Page[bytes]:
    """Each an `Entry` in JSON, in the order stored. A page with many samples is shorter than its limit."""
    everything = query.model_copy(update={"every_try": True, "excluded": True})
    with walking_indexes(tx):
        ids = Search.of(tx, everything, device_ids).stored_after(page.cursor or 0, page.limit + 1)
        taken = _within_sample_budget(tx, ids[: page.limit])
        lines = [
            to_json(each, ensure_ascii=True, inf_nan_mode="null")
            for each in _entries(tx, taken)
            if query.every_try or each.get("purpose") != "health"
        ]
    return Page(lines, taken[-1] if len(taken) < len(ids) else None)


def _within_sample_budget(tx: Transaction, ids: Sequence[int]) -> Sequence[int]:
    total = start = 0
    # A few at first, since counting reads the samples.
    while some := ids[start : 3 * start + 100]:
        sizes = fetch_values(tx, _SAMPLES.where(among(tx, results.c.id, some)))
        *totals, total = accumulate(sizes, initial=total)
        if total > MAX_BATCH_SAMPLES:
            return ids[: start + bisect_right(totals, MAX_BATCH_SAMPLES)]
        start += len(some)
    return ids


def _entries(tx: Transaction, ids: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Worked out a column at a time, since most columns are empty throughout."""
    for stored in fetch_columns(tx, _WHOLE.where(among(tx, results.c.id, ids)).order_by(results.c.id)):
        yield from _entries_in(tx, stored)


def _entries_in(tx: Transaction, stored: dict[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    ids = stored["row_id"]
    known = {name: dict(each) for name, each in metrics.known(tx).items()}

    def read(name: str, how: Callable[[Any], object]) -> None:
        if any(stored[name]):
            stored[name] = [each and how(each) for each in stored[name]]

    for name in _JSON:
        read(name, from_json)
    read("device_labels", cache(lambda text: _redacted(from_json(text))))
    read("metrics", lambda own: {name: {"value": value, **known[name]} for name, value in own.items()})
    read("budgets", lambda own: [BudgetCheck(**each).model_dump(exclude_defaults=True) for each in own])
    labels, described = labels_of(tx, ids), series_of(tx, set(stored["series_id"]))
    stored["labels"] = [labels[each] or None for each in stored["row_id"]]
    if "://" in repr(labels):
        read("labels", _redacted)
    for name in _OF_SERIES:
        stored[name] = [described[each][name] or None for each in stored["series_id"]]
    numbered = zip(stored["sweep"], stored["job_number"], strict=True)
    stored["job"] = [job_id(sweep, number) if sweep and number else None for sweep, number in numbered]
    used = [name for name in Entry.model_fields if stored[name].count(None) < len(ids)]
    for values in zip(*map(stored.__getitem__, used), strict=True):
        yield {name: value for name, value in zip(used, values, strict=True) if value is not None}


def _redacted(labels: dict[str, str]) -> dict[str, str]:
    return {key: redact_label(value) for key, value in labels.items()}
