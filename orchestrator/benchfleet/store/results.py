"""Storing results, each in its series."""

from datetime import datetime

from sqlalchemy import insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import content_key
from benchfleet.store.tables import result_labels, result_samples, results, series
from benchfleet_contract.results import Result

_OWN_COLUMNS = {column.name for column in results.c} & set(Result.model_fields) - {"id"}


def add(tx: Transaction, result: Result, device_id: int | None, now: datetime) -> None:
    row = {
        **result.model_dump(include=_OWN_COLUMNS),
        "uid": result.id,
        "series_id": _series_id(tx, result, device_id),
        "job_number": int(result.job.rpartition(".")[2]) if result.job else None,
        "ordered_at": result.measured_at or now,
    }
    row_id = tx.execute(insert(results).returning(results.c.id), row).scalar_one()
    if result.labels:
        labels = [{"result_id": row_id, "key": key, "value": value} for key, value in result.labels.items()]
        tx.execute(insert(result_labels), labels)
    if result.samples_ms:
        samples = {"samples_ms": result.samples_ms, "warmup_ms": result.warmup_ms or []}
        tx.execute(insert(result_samples), {"result_id": row_id, **samples})


def _series_id(tx: Transaction, result: Result, device_id: int | None) -> int:
    identity = {
        "name": result.name,
        "runtime": result.runtime,
        "backend": result.backend,
        "params": result.params,
        "device_id": device_id,
        "branch": result.labels.get("branch"),
    }
    key = content_key(identity)
    series_id = tx.scalar(select(series.c.id).where(series.c.key == key))
    if series_id is None:
        series_id = tx.execute(
            insert(series).returning(series.c.id), {"key": key, "stale": True, **identity}
        ).scalar_one()
    else:
        tx.execute(update(series).where(series.c.id == series_id).values(stale=True))
    return int(series_id)
