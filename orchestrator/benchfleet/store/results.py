"""Storing results, each in its series."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import chain, repeat
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Table, bindparam, func, insert, select, update

from benchfleet.store import metrics, stale_series
from benchfleet.store.bulk import insert_all, insert_columns
from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch, fetch_values, select_as
from benchfleet.store.series_identity import Identity, canonical, get_or_create
from benchfleet.store.series_queries import among
from benchfleet.store.tables import devices, result_labels, result_profiles, result_samples, results
from benchfleet_contract.entries import DEFAULTS, Entries
from benchfleet_contract.metrics import FIELDS, MAX_METRICS
from benchfleet_contract.results import Result
from benchfleet_contract.transfer import Entry

_FIELDS = [name for name in Entry.model_fields if name in results.c and name != "id"]
_OF_A_SERIES = ("project", "submitter", "name", "runtime", "backend", "series")
_NEWEST = select(func.max(results.c.id))
_ADDED_SINCE = select(results.c.id).where(results.c.id > bindparam("newest")).order_by(results.c.id)
_ADD_ONE = insert(results).returning(results.c.id)
_WITH_UIDS = select(*results.c["uid", "id"]).where(results.c.uid.in_(bindparam("uids", expanding=True)))
_TICK = timedelta(microseconds=1)


class _WithMetrics(stale_series.Placed):
    metrics: dict[str, float] | None


def add_many(
    tx: Transaction, added: Sequence[Result | Entry], device_ids: Sequence[int | None], now: datetime
) -> None:
    if added:
        add_entries(tx, Entries.of(added), device_ids, now)


def add_entries(
    tx: Transaction, added: Entries, device_ids: Sequence[int | None], now: datetime, **shared_columns: object
) -> None:
    """Store results in the order given, which is the order of those with equal times."""
    columns = {name: added[name] for name in _FIELDS if name in added.columns or DEFAULTS[name] is not None}
    columns = {"uid": added["id"], **columns, **_metric_columns(tx, added)}
    columns |= {
        "series_id": _series_ids(tx, added, device_ids, now),
        "ordered_at": [
            measured_at or ordered_at or now - rank * _TICK
            for measured_at, ordered_at, rank in added.each("measured_at", "ordered_at", "rank")
        ],
        "job_number": [int(job.rpartition(".")[2]) if job else None for job in added["job"]],
        "caveats": [own and [each.model_dump() for each in own] for own in added["caveats"]],
        "budgets": [[each.model_dump() for each in own] if own else None for own in added["budgets"]],
        "conditions": [own and own.model_dump(exclude_defaults=True) for own in added["conditions"]],
        "device_labels": _device_labels(tx, added["device_labels"], device_ids),
        **{name: [value] * len(added) for name, value in shared_columns.items()},
    }
    if len(added) == 1:
        row_ids = tx.scalars(_ADD_ONE, {name: value for name, (value,) in columns.items()}).all()
    else:
        newest = tx.scalar(_NEWEST)
        insert_columns(tx, results, columns)
        row_ids = fetch_values(tx, _ADDED_SINCE, {"newest": newest or 0})
    _add_labels(tx, row_ids, added["labels"], columns["ordered_at"])
    by_uid = dict(zip(added["id"], row_ids, strict=True))
    _add_samples(tx, _sampled(added), by_uid)
    _add_profiles(tx, added.where(added["profile"]), by_uid)


def _metric_columns(tx: Transaction, added: Entries) -> dict[str, Sequence[Any]]:
    """Where a listing gives a value twice, its field counts."""
    if "metrics" not in added.columns:
        return {"metrics": [None] * len(added)}
    _declare(tx, added)
    columns: dict[str, Sequence[Any]] = {
        name: [
            own[name].value if field is None and name in own else field
            for field, own in added.each(name, "metrics")
        ]
        for name in FIELDS.keys() & set().union(*added["metrics"])
    }
    return columns | {"metrics": [metrics.without_columns(own) or None for own in added["metrics"]]}


def _declare(tx: Transaction, entries: Entries) -> None:
    examples = {(name, v.unit, v.better): v for own in entries["metrics"] for name, v in own.items()}
    metrics.declare(tx, ((name, value.metric) for (name, _, _), value in examples.items()))


def complete(tx: Transaction, entries: Entries, row_ids: Mapping[str, int]) -> int:
    """Give stored results the samples, profiles and metrics that they lack. Returns how many got any."""

    def lacking(table: Table, offered: Entries) -> Entries:
        ids = [row_ids[uid] for uid in offered["id"]]
        have = set(fetch_values(tx, select(table.c.result_id).where(among(tx, table.c.result_id, ids))))
        return offered.where(each not in have for each in ids)

    sampled = lacking(result_samples, _sampled(entries))
    profiled = lacking(result_profiles, entries.where(entries["profile"]))
    _add_samples(tx, sampled, row_ids)
    _add_profiles(tx, profiled, row_ids)
    measured = _add_metrics(tx, entries.where(entries["metrics"]), row_ids)
    return len({*measured, *(row_ids[uid] for uid in (*sampled["id"], *profiled["id"]))})


def _add_metrics(tx: Transaction, entries: Entries, row_ids: Mapping[str, int]) -> Collection[int]:
    """Returns those that had a new one. A stored value stays as it is."""
    _declare(tx, entries)
    offered = {row_ids[uid]: metrics.without_columns(own) for uid, own in entries.each("id", "metrics")}
    changed = {}
    for row in fetch(tx, select_as(_WithMetrics, results).where(among(tx, results.c.id, offered))):
        values = offered[row.id] | (row.metrics or {})
        if len(row.metrics or {}) < len(values) <= MAX_METRICS:
            changed[row.id] = row, {"row": row.id, "metrics": values}
    if changed:
        tx.execute(
            update(results).where(results.c.id == bindparam("row")), [new for _, new in changed.values()]
        )
        stale_series.mark_changed(tx, [row for row, _ in changed.values()])
    return changed


def _add_labels(
    tx: Transaction, row_ids: Sequence[int], labels: Sequence[dict[str, str]], times: Sequence[datetime]
) -> None:
    if not to_json(labels).isascii():
        labels = list(map(canonical, labels))
    counts = list(map(len, labels))
    columns: dict[str, Iterable[Iterable[Any]]] = {
        "result_id": map(repeat, row_ids, counts),
        "key": labels,
        "value": map(dict.values, labels),
        "ordered_at": map(repeat, times, counts),
    }
    insert_columns(tx, result_labels, {name: [*chain(*each)] for name, each in columns.items()})


def _sampled(entries: Entries) -> Entries:
    return entries.where(map(any, entries.each("samples_ms", "metric_samples")))


def _add_samples(tx: Transaction, sampled: Entries, row_ids: Mapping[str, int]) -> None:
    samples: dict[str, Sequence[Any]] = {
        "result_id": [row_ids[uid] for uid in sampled["id"]],
        "samples_ms": [each or [] for each in sampled["samples_ms"]],
        "warmup_ms": [each or [] for each in sampled["warmup_ms"]],
        "metric_samples": [each or None for each in sampled["metric_samples"]],
    }
    insert_columns(tx, result_samples, samples)


def _add_profiles(tx: Transaction, profiled: Entries, row_ids: Mapping[str, int]) -> None:
    profiles = [
        {"result_id": row_ids[uid], "operators": [operator.model_dump() for operator in profile]}
        for uid, profile in profiled.each("id", "profile")
    ]
    insert_all(tx, result_profiles, profiles)


def stored_as(tx: Transaction, uids: Collection[str]) -> dict[str, int]:
    """The row id of each of these results that the database has."""
    if not uids:
        return {}
    return {row.uid: row.id for row in tx.execute(_WITH_UIDS, {"uids": list(uids)})}


def _series_ids(
    tx: Transaction, added: Entries, device_ids: Sequence[int | None], now: datetime
) -> list[int]:
    # Results that share a series are mostly spelt alike, so each spelling is looked up once.
    branches = [own.get("branch") for own in added["labels"]]
    spellings = [
        *zip(added.each(*_OF_A_SERIES), map(repr, added["params"]), device_ids, branches, strict=True)
    ]
    examples = dict(zip(spellings, added["params"], strict=True))
    identities = [
        Identity(project or submitter or "", name, runtime, backend, params, device_id, branch)
        for (
            (project, submitter, name, runtime, backend, _),
            _,
            device_id,
            branch,
        ), params in examples.items()
    ]
    since = min([at or now for at in added["measured_at"]])
    found = get_or_create(tx, identities, [public_id for (*_, public_id), *_ in examples], since)
    return list(map(dict(zip(examples, found, strict=True)).__getitem__, spellings))


def _device_labels(
    tx: Transaction, given: Sequence[dict[str, str] | None], device_ids: Sequence[int | None]
) -> Sequence[dict[str, str]]:
    """A result that brings none gets those that its device has."""
    placed = list(zip(given, device_ids, strict=True))
    wanted = {device_id for own, device_id in placed if own is None}
    present: dict[int | None, dict[str, str]] = {None: {}}
    if wanted:
        named = select(*devices.c["id", "worker_labels", "labels"]).where(devices.c.id.in_(wanted))
        present |= {row.id: row.worker_labels | row.labels for row in tx.execute(named)}
    return [present[device_id] if own is None else own for own, device_id in placed]
