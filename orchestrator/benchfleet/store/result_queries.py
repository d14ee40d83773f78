"""Reading results."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from operator import add, itemgetter
from typing import Any

from sqlalchemy import FromClause, Text, cast, func, or_, select

from benchfleet.analysis.grouping import grouped
from benchfleet.store import contenders, metrics
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.paging import Page, PageRequest
from benchfleet.store.result_search import Search, walking_indexes
from benchfleet.store.rows import Row, fetch, fetch_light, select_as
from benchfleet.store.series_queries import among
from benchfleet.store.tables import devices, result_labels, result_profiles, result_samples, results, series
from benchfleet.store.tables.history import OfSeries, ResultRow
from benchfleet_contract.base import Scalar
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.results import Result, ResultQuery

_AT_ONCE = 500


class _Listed(ResultRow, OfSeries):
    series: str
    device_key: str | None


_LISTED = (
    select_as(_Listed, results, series, series=series.c.uid, device=devices.c.name, device_key=devices.c.key)
    .join_from(results, series)
    .outerjoin(devices)
)
_OF_SERIES = select(
    *series.c["id", "project", "name", "runtime", "backend", "params", "branch"],
    series.c.uid.label("series"),
    devices.c.name.label("device"),
    devices.c.key.label("device_key"),
).outerjoin(devices)


def listing(
    tx: Transaction,
    query: ResultQuery,
    device_ids: Collection[int] | None,
    page: PageRequest,
    *,
    by_time: bool = False,
) -> Page[Result]:
    """Newest first, or in job order for one sweep. `device_ids` is what the query's selectors match."""
    in_job_order = query.sweep is not None and not (by_time or query.latest)
    with walking_indexes(tx):
        ids = Search.of(tx, query, device_ids).page(page, in_job_order=in_job_order)
        taken = _within(tx, query, ids[: page.limit], page.max_bytes)
        found = _complete(tx, rows_of(tx, taken), query.samples, query.profile)
    return Page(found, taken[-1] if len(taken) < len(ids) else None)


def _within(tx: Transaction, query: ResultQuery, ids: Sequence[int], max_bytes: int | None) -> Sequence[int]:
    if max_bytes is None:
        return ids
    stored = [*results.c["environment", "conditions", "caveats"]]
    joined: FromClause = results
    for table, wanted in ((result_samples, query.samples), (result_profiles, query.samples or query.profile)):
        if wanted:
            stored += [column for column in table.c if column.name != "result_id"]
            joined = joined.outerjoin(table, table.c.result_id == results.c.id)
    lengths = (func.coalesce(func.length(cast(column, Text)), 0) for column in stored)
    sized = select(results.c.id, reduce(add, lengths)).select_from(joined)
    # Measuring reads them, so long runs are taken a few at a time.
    start, step = 0, 2 if query.samples or query.profile else len(ids)
    while part := ids[start : start + step]:
        sizes = {row[0]: row[1] for row in tx.execute(sized.where(among(tx, results.c.id, part)))}
        for index, each in enumerate(part, start + 1):
            if (max_bytes := max_bytes - sizes[each]) <= 0:
                return ids[:index]
        start, step = start + step, 2 * step
    return ids


class JobResult(Row):
    sweep: str
    job_number: int
    uid: str
    name: str
    params: dict[str, Scalar]
    median_ms: float | None
    validity: str
    excluded: bool


def of_jobs(tx: Transaction, numbers_by_sweep: Mapping[str, Collection[int]]) -> Sequence[JobResult]:
    """Without replaced tries."""
    theirs = [
        (results.c.sweep == sweep) & results.c.job_number.in_(numbers)
        for sweep, numbers in numbers_by_sweep.items()
    ]
    found = select_as(JobResult, results, series).join_from(results, series).where(results.c.final)
    # In parts, since SQLite limits an expression's depth.
    parts = (found.where(or_(*theirs[at : at + 100])) for at in range(0, len(theirs), 100))
    return sorted((row for part in parts for row in fetch(tx, part)), key=lambda row: row.name)


def keys(
    tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None
) -> tuple[list[str], list[str]]:
    search = Search.of(tx, query, device_ids)
    return [*search.label_keys()], [*search.metric_names(), *filter(None, [query.metric])]


def of_sweep(
    tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None = None, *, by_device: bool = False
) -> Iterator[Result]:
    """In job order, or in that for one device after another. Read a few at a time, without conditions."""
    with walking_indexes(tx):
        placed = Search.of(tx, query, device_ids).in_job_order()
    if by_device:
        placed = [row for own in grouped(placed, lambda row: row[1]).values() for row in own]
    ids = [row[0] for row in placed]
    del placed
    for start in range(0, len(ids), _AT_ONCE):
        with walking_indexes(tx):
            rows = rows_of(tx, ids[start : start + _AT_ONCE])
            found = _complete(tx, rows, with_samples=False, with_conditions=False)
        yield from found


def best_after(
    tx: Transaction, query: ResultQuery, cursor: int, shown: Sequence[Result], ranked: Sequence[KnownMetric]
) -> list[Result]:
    """Those of the query's sweep that a ranking of its first page can't do without."""
    ids = contenders.after(tx, query, cursor, shown, ranked)
    return _complete(tx, rows_of(tx, ids), with_samples=False)


def one(tx: Transaction, uid: str) -> Result:
    """With its samples and profile, even if it is excluded or a replaced try."""
    rows = fetch(tx, _LISTED.where(results.c.uid == uid)).all() if uid.isprintable() else []
    if not rows:
        raise NotFoundError(f"There is no result {uid!r}. `benchfleet results` lists them.")
    return _complete(tx, rows, with_samples=True)[0]


def trends(
    tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None, page: PageRequest, depth: int
) -> Page[list[Result]]:
    """A page of series, the last measured first. Each has its newest `depth` matches, oldest first.

    They lack their conditions, which take as long to read as all the rest.
    """
    with walking_indexes(tx):
        search = Search.of(tx, query.model_copy(update={"latest": True}), device_ids)
        heads = search.page(page, in_job_order=False)
        found: dict[int, list[Result]] = {row.series_id: [] for row in rows_of(tx, heads[: page.limit])}
        rows = rows_of(tx, Search(tx, query, list(found), search.labels).newest_of_each_series(depth))[::-1]
        for row, result in zip(
            rows, _complete(tx, rows, with_samples=False, with_conditions=False), strict=True
        ):
            found[row.series_id].append(result)
    return Page(
        list(filter(None, found.values())), heads[page.limit - 1] if len(heads) > page.limit else None
    )


def rows_of(tx: Transaction, ids: Sequence[int]) -> list[_Listed]:
    by_id = {row.id: row for row in fetch_light(tx, _LISTED.where(among(tx, results.c.id, ids)))}
    return [by_id[each] for each in ids]


def labels_of(tx: Transaction, ids: Collection[int]) -> dict[int, dict[str, str]]:
    """Each one's are in the order of their keys."""
    labels: dict[int, dict[str, str]] = {each: {} for each in ids}
    labelled = select(*result_labels.c["result_id", "key", "value"])
    rows = tx.execute(labelled.where(among(tx, result_labels.c.result_id, ids))).all()
    for result_id, key, value in sorted(rows, key=itemgetter(1)):
        labels[result_id][key] = value
    return labels


def series_of(tx: Transaction, ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """What their results have from them, and `branch`."""
    return {row.id: row._asdict() for row in tx.execute(_OF_SERIES.where(among(tx, series.c.id, ids)))}


def with_details(
    tx: Transaction, rows: Sequence[_Listed], with_samples: bool, with_profiles: bool = False
) -> Iterator[dict[str, Any]]:
    """Each row's fields, with what other tables hold of it. Profiles come with samples too."""
    ids = [row.id for row in rows]
    labels = labels_of(tx, ids)
    details: dict[int, dict[str, Any]] = defaultdict(dict)
    if with_samples:
        for each in tx.execute(select(result_samples).where(among(tx, result_samples.c.result_id, ids))):
            details[each.result_id] |= {**each._asdict(), "samples_ms": each.samples_ms or None}
    if with_samples or with_profiles:
        for each in tx.execute(select(result_profiles).where(among(tx, result_profiles.c.result_id, ids))):
            details[each.result_id]["profile"] = list(map(OperatorTime.model_validate, each.operators))
    for row in rows:
        yield {
            **row._asdict(),
            **details[row.id],
            "id": row.uid,
            "job": job_id(row.sweep, row.job_number) if row.sweep and row.job_number else None,
            "labels": labels[row.id],
        }


def _complete(
    tx: Transaction,
    rows: Sequence[_Listed],
    with_samples: bool,
    with_profiles: bool = False,
    *,
    with_conditions: bool = True,
) -> list[Result]:
    known, found = metrics.known(tx), []
    for fields in with_details(tx, rows, with_samples, with_profiles):
        if not with_conditions:
            del fields["conditions"]
        fields["metrics"] = metrics.of_row(fields, known)
        fields["warnings"] = list(dict.fromkeys(caveat["code"] for caveat in fields["caveats"]))
        found.append(Result.model_validate(fields))
    return found
