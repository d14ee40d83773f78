"""Storing results, each in its series."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Table, bindparam, func, insert, select, update

from benchfleet.store import metrics, stale_series
from benchfleet.store.bulk import insert_all
from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_identity import Identity, canonical, get_or_create
from benchfleet.store.tables import devices, result_labels, result_profiles, result_samples, results
from benchfleet_contract.metrics import MAX_METRICS
from benchfleet_contract.results import Result
from benchfleet_contract.transfer import Entry

_COLUMNS = [name for name in Result.model_fields if name in results.c and name != "id"]
_COLUMNS += ["uid", "series_id", "job_number", "ordered_at"]
_BLANK: dict[str, Any] = dict.fromkeys(_COLUMNS)
_NEWEST = select(func.max(results.c.id))
_ADDED_SINCE = select(*results.c["uid", "id"]).where(results.c.id > bindparam("newest"))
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
    placed = list(zip(added, device_ids, _series_ids(tx, added, device_ids, now), strict=True))
    present = _present_labels(tx, {device_id for each, device_id, _ in placed if each.device_labels is None})
    metrics.declare(tx, ((name, value.metric) for each in added for name, value in each.metrics.items()))
    rows = []
    for result, device_id, series_id in placed:
        fields = vars(result)
        row = _BLANK | fields
        row["uid"], row["series_id"] = result.id, series_id
        row["ordered_at"] = result.measured_at or row["ordered_at"] or now - fields.get("rank", 0) * _TICK
        row["metrics"] = row["budgets"] = None
        if result.metrics:
            row |= metrics.as_columns(result)
        if result.device_labels is None:
            row["device_labels"] = present[device_id]
        if result.job:
            row["job_number"] = int(result.job.rpartition(".")[2])
        if result.caveats:
            row["caveats"] = [caveat.model_dump() for caveat in result.caveats]
        if result.budgets:
            row["budgets"] = [each.model_dump() for each in result.budgets]
        if result.conditions:
            row["conditions"] = result.conditions.model_dump(exclude_defaults=True)
        row.update(shared_columns)
        rows.append(row)
    columns = list(dict.fromkeys([*_COLUMNS, *shared_columns]))
    if len(rows) == 1:
        row_ids = {added[0].id: tx.execute(_ADD_ONE, {name: rows[0][name] for name in columns}).scalar_one()}
    else:
        newest = tx.scalar(_NEWEST)
        insert_all(tx, results, rows, columns)
        row_ids = dict(tx.execute(_ADDED_SINCE, {"newest": newest or 0}).all())
    labels = [
        {"result_id": row_ids[result.id], "key": key, "value": value, "ordered_at": row["ordered_at"]}
        for result, row in zip(added, rows, strict=True)
        for key, value in (
            result.labels if repr(result.labels).isascii() else canonical(result.labels)
        ).items()
    ]
    insert_all(tx, result_labels, labels)
    _add_details(tx, added, added, row_ids)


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
    samples = [
        {
            "result_id": row_ids[each.id],
            "samples_ms": each.samples_ms or [],
            "warmup_ms": each.warmup_ms or [],
            "metric_samples": each.metric_samples or None,
        }
        for each in filter(_is_sampled, sampled)
    ]
    insert_all(tx, result_samples, samples)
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
    identities = [
        Identity(
            each.project or each.submitter or "",
            each.name,
            each.runtime,
            each.backend,
            each.params,
            device_id,
            each.labels.get("branch"),
        )
        for each, device_id in zip(added, device_ids, strict=True)
    ]
    since = min((each.measured_at or now for each in added), default=now)
    return get_or_create(tx, identities, [each.series for each in added], since)


def _present_labels(tx: Transaction, device_ids: Collection[int | None]) -> dict[int | None, dict[str, str]]:
    if not device_ids:
        return {}
    named = select(*devices.c["id", "worker_labels", "labels"]).where(devices.c.id.in_(device_ids))
    return {None: {}} | {row.id: row.worker_labels | row.labels for row in tx.execute(named)}
