"""The series that wait to be searched for steps, and the results that count in that search."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from pydantic import JsonValue
from sqlalchemy import Select, Text, bindparam, case, cast, func, select, update

from benchfleet.analysis.changes import ENVIRONMENT_KEYS, what_changed
from benchfleet.store.columns import UtcTime, read_json
from benchfleet.store.database import Transaction
from benchfleet.store.rows import Row, fetch, fetch_columns, light_rows, select_as
from benchfleet.store.tables import alerts, results, series
from benchfleet_contract.alerts import Difference
from benchfleet_contract.metrics import FIELDS
from benchfleet_contract.results import Result

BEGINNING = datetime(1, 1, 2, tzinfo=UTC)
CONTEXT_RESULTS = 180
"""How many of the results before a change are searched with it."""

_SINCE = bindparam("since", BEGINNING, UtcTime)
MARK = update(series).values(
    stale_since=case((series.c.stale_since < _SINCE, series.c.stale_since), else_=_SINCE),
    revision=series.c.revision + 1,
)
"""Marks series stale from the parameter `since` on, or without it as a whole."""


class Stale(Row):
    id: int
    name: str
    stale_since: datetime
    revision: int


class Placed(Row):
    """Where a result lies."""

    id: int
    ordered_at: datetime
    series_id: int


class Counted(Row):
    """A result. It also has each of `FIELDS`."""

    uid: str
    sweep: str | None
    source: str
    validity: str
    measured_at: datetime
    model_sha256: str | None
    runtime_version: str | None
    metrics: dict[str, float] | None
    environment: Mapping[str, JsonValue]
    """Only its `ENVIRONMENT_KEYS`. Results share it."""


PLACED = results.c["id", "ordered_at", "series_id"]
_STALE = select_as(Stale, series).where(series.c.stale_since >= BEGINNING)
COUNTS = (
    results.c.final,
    ~results.c.excluded,
    results.c.purpose == "user",
    results.c.measured_at.is_not(None),
)
COUNTED = (
    select_as(Counted, results, environment=cast(results.c.environment, Text))
    .add_columns(*results.c[*FIELDS])
    .where(*COUNTS)
)
_OF_SERIES = COUNTED.where(results.c.series_id == bindparam("series_id"))
_FROM = _OF_SERIES.where(results.c.ordered_at >= bindparam("at")).order_by(results.c.ordered_at, results.c.id)
_BEFORE = (
    _OF_SERIES.where(results.c.ordered_at < bindparam("at"))
    .order_by(results.c.ordered_at.desc(), results.c.id.desc())
    .limit(bindparam("most"))
)


def mark_changed(tx: Transaction, changed: Sequence[Placed]) -> None:
    if changed:
        these = MARK.where(series.c.id.in_({row.series_id for row in changed}))
        tx.execute(these, {"since": min(row.ordered_at for row in changed)})


def waiting(tx: Transaction, among: Collection[int] | None = None) -> Sequence[Stale]:
    return fetch(tx, _STALE if among is None else _STALE.where(series.c.id.in_(among))).all()


def are_few(tx: Transaction, most_series: int, most_results: int) -> bool:
    """Finding out reads no more than that many."""
    stale = fetch(tx, _STALE.limit(most_series + 1)).all()

    def surplus(row: Stale) -> Select[Any]:
        new = select(results.c.id).where(
            results.c.series_id == row.id, results.c.ordered_at >= row.stale_since
        )
        return new.offset(most_results // len(stale)).limit(1)

    return len(stale) <= most_series and not any(tx.scalar(surplus(row)) for row in stale)


def with_a_history(tx: Transaction, series_ids: Collection[int]) -> set[int]:
    """Those that have an alert or a second result. A sweep's new series have nothing to search."""
    second = select(results.c.id).where(results.c.series_id == series.c.id).offset(1).limit(1)
    alert = select(alerts.c.id).where(alerts.c.series_id == series.c.id).limit(1)
    either = func.coalesce(second.scalar_subquery(), alert.scalar_subquery())
    return set(tx.scalars(select(series.c.id).where(series.c.id.in_(series_ids), either.is_not(None))))


def results_before(
    tx: Transaction, series_id: int, at: datetime, most: int = CONTEXT_RESULTS
) -> list[Counted]:
    """The last ones, oldest first."""
    if at <= BEGINNING:
        return []
    return counted(tx, _BEFORE, {"series_id": series_id, "at": at, "most": most})[::-1]


def results_from(tx: Transaction, series_id: int, at: datetime) -> list[Counted]:
    return counted(tx, _FROM, {"series_id": series_id, "at": at})


def counted(
    tx: Transaction, query: Select[Counted], values: Mapping[str, Any] | None = None
) -> list[Counted]:
    """The rows of a query that is made from `COUNTED`."""
    rows: list[Counted] = []
    for columns in fetch_columns(tx, query, values):
        parsed = {text: _telling(read_json(text)) for text in set(columns["environment"])}
        rows += light_rows(columns | {"environment": [*map(parsed.get, columns["environment"])]})
    return rows


def _telling(environment: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    return {key: environment[key] for key in ENVIRONMENT_KEYS if environment.get(key) is not None}


def replaced_at(row: Counted) -> str:
    """When its device was replaced, or nothing."""
    return str(row.environment.get("replaced_at", ""))


def value_of(row: Counted, metric: str) -> float | None:
    """In one of those results."""
    value: float | None = getattr(row, metric) if metric in FIELDS else (row.metrics or {}).get(metric)
    return value


def values_of(rows: Sequence[Counted], metric: str) -> list[float | None]:
    if metric in FIELDS:
        return list(map(attrgetter(metric), rows))
    return [row.metrics.get(metric) if row.metrics else None for row in rows]


def changes_between(before: Counted, after: Counted) -> list[Difference]:
    return what_changed(_as_result(before), _as_result(after))


def _as_result(row: Counted) -> Result:
    """With only what `what_changed` reads."""
    return Result.model_construct(**row._asdict())


def mark_searched(tx: Transaction, series_ids: Collection[int]) -> None:
    tx.execute(update(series).where(series.c.id.in_(series_ids)).values(stale_since=None))
