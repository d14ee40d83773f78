"""Reading results."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC
from fnmatch import fnmatchcase

from sqlalchemy import ColumnElement, exists, select

from benchfleet.store.database import Record, Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.tables import devices, result_labels, result_samples, results, series
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import Result, ResultQuery

_LISTED = (
    select(results, *series.c["name", "runtime", "backend", "params"], devices.c.name.label("device"))
    .join_from(results, series)
    .outerjoin(devices)
)


def listing(
    tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None, page: PageRequest
) -> Page[Result]:
    """Newest first, or in job order for one sweep. `device_ids` is what the query's selectors match."""
    matching = _LISTED.where(*_conditions(tx, query, device_ids))
    leading = results.c.ordered_at if query.sweep is None else results.c.job_number
    found = fetch_page(tx, matching, [leading, results.c.id], page, descending=query.sweep is None)
    return Page(_complete(tx, found.items, query.samples), found.next_cursor)


def _conditions(
    tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None
) -> list[ColumnElement[bool]]:
    conditions: list[ColumnElement[bool]] = []
    if not query.every_try:
        conditions += [results.c.final, results.c.purpose == "user"]
    if query.name is not None:
        # Matched here, because the two engines' LIKE and GLOB disagree on case and brackets.
        names = tx.scalars(select(series.c.name).distinct())
        conditions.append(
            series.c.name.in_([n for n in names if n == query.name or fnmatchcase(n, query.name)])
        )
    if device_ids is not None:
        conditions.append(series.c.device_id.in_(device_ids))
    if query.since is not None:
        conditions.append(results.c.measured_at >= query.since.replace(tzinfo=query.since.tzinfo or UTC))
    if query.sweep is not None:
        conditions.append(results.c.sweep == query.sweep)
    for label in query.label:
        key, equals, value = label.partition("=")
        if not equals:
            raise InputError(f"A label filter is KEY=VALUE, not {label!r}.")
        labelled = exists().where(result_labels.c.result_id == results.c.id)
        conditions.append(labelled.where(result_labels.c.key == key, result_labels.c.value == value))
    return conditions


def _complete(tx: Transaction, rows: Sequence[Record], with_samples: bool) -> list[Result]:
    ids = [row.id for row in rows]
    labels: dict[int, dict[str, str]] = defaultdict(dict)
    of_rows = select(result_labels).where(result_labels.c.result_id.in_(ids)).order_by(result_labels.c.key)
    for result_id, key, value in tx.execute(of_rows):
        labels[result_id][key] = value
    samples: dict[int, Record] = {}
    if with_samples:
        stored = tx.execute(select(result_samples).where(result_samples.c.result_id.in_(ids)))
        samples = {row.result_id: row for row in stored}
    return [
        Result.model_validate(
            {
                **row._asdict(),
                "id": row.uid,
                "job": job_id(row.sweep, row.job_number) if row.job_number else None,
                "labels": labels[row.id],
                "warnings": list(dict.fromkeys(caveat["code"] for caveat in row.caveats)),
                "samples_ms": samples[row.id].samples_ms if row.id in samples else None,
                "warmup_ms": samples[row.id].warmup_ms if row.id in samples else None,
            }
        )
        for row in rows
    ]
