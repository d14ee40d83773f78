"""Storing results, each in its series."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from operator import attrgetter, itemgetter
from typing import Any

from sqlalchemy import Table, bindparam, func, insert, select, update

from benchfleet.store import metrics, stale_series
from benchfleet.store.bulk import insert_all, insert_columns
from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_identity import Identity, canonical, get_or_create
from benchfleet.store.tables import devices, result_labels, result_profiles, result_samples, results
from benchfleet_contract.metrics import MAX_METRICS
from benchfleet_contract.results import Result
from benchfleet_contract.transfer import Entry

_FIELDS = [name for name in Result.model_fields if name in results.c or name in ("labels", "job")]
_heading = attrgetter("project", "submitter", "name", "runtime", "backend", "series")
_values_of_fields = itemgetter(*_FIELDS)
_NEWEST = select(func.max(results.c.id))
_ADDED_SINCE = select(results.c.id).where(results.c.id > bindparam("newest")).order_by(results.c.id)
_ADD_ONE = insert(results).returning(results.c.id)
_WITH_UIDS = select(*results.c["uid", "id"]).where(results.c.uid.in_(bindparam("uids", expanding=True)))
_TICK = timedelta(microseconds=1)


class _WithMetrics(stale_series.Placed):
    metrics: dict[str, float] | None


def add_many(
    tx: Transaction,
    added: Sequence[Result | Entry],
    device_ids: Sequence[int | None],
    now: datetime,
    **shared_columns: object,
) -> None:
    """Store results in the order given, which is the order of those with equal times."""
    if not added:
        return
    fields = list(map(vars, added))
    given = zip(*map(_values_of_fields, fields), strict=True)
    columns: dict[str, Sequence[Any]] = dict(zip(_FIELDS, given, strict=True))
    uids, labels = columns.pop("id"), columns.pop("labels")
    columns |= {
        "uid": uids,
        "series_id": _series_ids(tx, added, device_ids, now),
        "ordered_at": [
            each["measured_at"] or each.get("ordered_at") or now - each.get("rank", 0) * _TICK
            for each in fields
        ],
        "job_number": [int(job.rpartition(".")[2]) if job else None for job in columns.pop("job")],
        "caveats": [own and [each.model_dump() for each in own] for own in columns["caveats"]],
        "budgets": [[each.model_dump() for each in own] if own else None for own in columns["budgets"]],
        "conditions": [own and own.model_dump(exclude_defaults=True) for own in columns["conditions"]],
        "device_labels": _device_labels(tx, columns["device_labels"], device_ids),
        **_metric_columns(tx, added, columns),
        **{name: [value] * len(added) for name, value in shared_columns.items()},
    }
    if len(added) == 1:
        row_ids = tx.scalars(_ADD_ONE, {name: value for name, (value,) in columns.items()}).all()
    else:
        newest = tx.scalar(_NEWEST)
        insert_columns(tx, results, columns)
        row_ids = tx.scalars(_ADDED_SINCE, {"newest": newest or 0}).all()
    if not repr(labels).isascii():
        labels = list(map(canonical, labels))
    labelled = [
        {"result_id": row_id, "key": key, "value": value, "ordered_at": at}
        for row_id, own, at in zip(row_ids, labels, columns["ordered_at"], strict=True)
        for key, value in own.items()
    ]
    insert_all(tx, result_labels, labelled)
    _add_details(tx, added, added, dict(zip(uids, row_ids, strict=True)))


def _metric_columns(
    tx: Transaction, added: Sequence[Result | Entry], columns: Mapping[str, Sequence[Any]]
) -> dict[str, Sequence[Any]]:
    if not any(columns["metrics"]):
        return {"metrics": [None] * len(added)}
    metrics.declare(tx, ((name, value.metric) for each in added for name, value in each.metrics.items()))
    rows = list(map(metrics.as_columns, added))
    return {
        name: [row.get(name, field) for row, field in zip(rows, columns[name], strict=True)]
        for name in set().union(*rows)
    }


def complete(tx: Transaction, entries: Sequence[Entry], row_ids: Mapping[str, int]) -> int:
    """Give stored results the samples, profiles and metrics that they lack. Returns how many got any."""

    def lacking(table: Table, offered: Sequence[Entry]) -> list[Entry]:
        ids = [row_ids[each.id] for each in offered]
        have = set(tx.scalars(select(table.c.result_id).where(table.c.result_id.in_(ids))))
        return [each for each in offered if row_ids[each.id] not in have]

    sampled = lacking(result_samples, [each for each in entries if _is_sampled(each)])
    profiled = lacking(result_profiles, [each for each in entries if each.profile])
    _add_details(tx, sampled, profiled, row_ids)
    measured = _add_metrics(tx, {row_ids[each.id]: each for each in entries if each.metrics})
    return len({each.id for each in sampled + profiled + measured})


def _add_metrics(tx: Transaction, offered: Mapping[int, Entry]) -> list[Entry]:
    """Returns those that had a new one. A stored value stays as it is."""
    metrics.declare(tx, ((name, v.metric) for each in offered.values() for name, v in each.metrics.items()))
    changed = {}
    stored = select_as(_WithMetrics, results).where(results.c.id.in_(offered))
    for row in fetch(tx, stored):
        values = (metrics.as_columns(offered[row.id])["metrics"] or {}) | (row.metrics or {})
        if len(row.metrics or {}) < len(values) <= MAX_METRICS:
            changed[row.id] = row, {"row": row.id, "metrics": values}
    if changed:
        tx.execute(
            update(results).where(results.c.id == bindparam("row")), [new for _, new in changed.values()]
        )
        stale_series.mark_changed(tx, [row for row, _ in changed.values()])
    return [offered[each] for each in changed]


def _is_sampled(result: Result | Entry) -> bool:
    return bool(result.samples_ms or result.metric_samples)


def _add_details(
    tx: Transaction,
    sampled: Sequence[Result | Entry],
    profiled: Sequence[Result | Entry],
    row_ids: Mapping[str, int],
) -> None:
    sampled = list(filter(_is_sampled, sampled))
    samples: dict[str, Sequence[Any]] = {
        "result_id": [row_ids[each.id] for each in sampled],
        "samples_ms": [each.samples_ms or [] for each in sampled],
        "warmup_ms": [each.warmup_ms or [] for each in sampled],
        "metric_samples": [each.metric_samples or None for each in sampled],
    }
    insert_columns(tx, result_samples, samples)
    profiles = [
        {"result_id": row_ids[each.id], "operators": [operator.model_dump() for operator in each.profile]}
        for each in profiled
        if each.profile
    ]
    insert_all(tx, result_profiles, profiles)


def stored_as(tx: Transaction, uids: Collection[str]) -> dict[str, int]:
    """The row id of each of these results that the database has."""
    if not uids:
        return {}
    return {row.uid: row.id for row in tx.execute(_WITH_UIDS, {"uids": list(uids)})}


def _series_ids(
    tx: Transaction, added: Sequence[Result | Entry], device_ids: Sequence[int | None], now: datetime
) -> list[int]:
    # Results that share a series are mostly spelt alike, so each spelling is looked up once.
    spellings = [
        (_heading(each), repr(each.params), device_id, each.labels.get("branch"))
        for each, device_id in zip(added, device_ids, strict=True)
    ]
    examples = dict(zip(spellings, added, strict=True))
    identities = [
        Identity(
            each.project or each.submitter or "",
            each.name,
            each.runtime,
            each.backend,
            each.params,
            device_id,
            branch,
        )
        for (_, _, device_id, branch), each in examples.items()
    ]
    since = min([each.measured_at or now for each in added])
    found = get_or_create(tx, identities, [each.series for each in examples.values()], since)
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
