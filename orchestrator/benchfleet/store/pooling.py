"""When series are due to be pooled, and the results that go into the pool."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select

from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch, fetch_columns, light_rows
from benchfleet.store.series_queries import among
from benchfleet.store.stale_series import BEGINNING, COUNTED, COUNTS, Counted, Stale, counted
from benchfleet.store.tables import alerts, results, series, unpooled
from benchfleet.store.tables.history import SeriesRow
from benchfleet_contract.metrics import FIELDS


class Due(NamedTuple):
    last_mark: int
    series: int
    since: datetime


def mark(tx: Transaction, searched: Sequence[Stale]) -> None:
    if searched:
        tx.execute(
            insert(unpooled), {"series": len(searched), "since": min(row.stale_since for row in searched)}
        )


def mark_whole(tx: Transaction, count: int) -> None:
    """For that many series that have changed only in whom they are pooled with."""
    if count:
        tx.execute(insert(unpooled), {"series": count, "since": BEGINNING})


def due(tx: Transaction) -> Due | None:
    found = tx.execute(
        select(func.max(unpooled.c.id), func.sum(unpooled.c.series), func.min(unpooled.c.since))
    )
    marks = Due(*found.one())
    return marks if marks.series else None


def clear(tx: Transaction, done: Due) -> None:
    tx.execute(delete(unpooled).where(unpooled.c.id <= done.last_mark))


def has_series(tx: Transaction, count: int) -> bool:
    """At least that many."""
    return tx.scalar(select(series.c.id).offset(count - 1).limit(1)) is not None


def has_results(tx: Transaction, count: int) -> bool:
    return tx.scalar(select(results.c.id).offset(count - 1).limit(1)) is not None


def every_series(tx: Transaction) -> dict[int, SeriesRow]:
    return {row.id: row for row in fetch(tx, select(series))}


def first_from(tx: Transaction, at: datetime) -> datetime | None:
    """The time of the next result that counts."""
    later = select(results.c.ordered_at).where(*COUNTS, results.c.ordered_at >= at)
    first: datetime | None = tx.scalar(later.order_by(results.c.ordered_at).limit(1))
    return first


def readings(
    tx: Transaction, series_ids: Collection[int], start: datetime, end: datetime
) -> Iterator[Counted]:
    """By series, oldest first. They have `series_id` and `id`, and nothing of their environment."""
    columns = results.c["series_id", "id", "sweep", "validity", "measured_at", "metrics", *FIELDS]
    chosen = select(*columns).where(
        among(tx, results.c.series_id, series_ids), *COUNTS, results.c.ordered_at.between(start, end)
    )
    for some in fetch_columns(tx, chosen.order_by(results.c.series_id, results.c.ordered_at, results.c.id)):
        yield from light_rows(some)


def own_steps(tx: Transaction, start: datetime, end: datetime) -> Sequence[tuple[int, str, datetime]]:
    """The series, metric and time of each step that a series shows alone."""
    chosen = select(*alerts.c["series_id", "metric", "changed_at"]).where(
        alerts.c.supported,
        alerts.c.kind == "step",
        alerts.c.pool.is_(None),
        alerts.c.changed_at.between(start, end),
    )
    return tx.execute(chosen).all()


def by_id(tx: Transaction, ids: Collection[int]) -> dict[int, Counted]:
    found = counted(tx, COUNTED.add_columns(results.c.id).where(among(tx, results.c.id, ids)))
    return {row._asdict()["id"]: row for row in found}


def have_gone(tx: Transaction, result_uids: Collection[str]) -> bool:
    """Whether any of them was deleted."""
    wanted = set(result_uids)
    return bool(wanted) and len(wanted) != tx.scalar(
        select(func.count()).where(among(tx, results.c.uid, wanted))
    )


def metrics_since(tx: Transaction, since: datetime) -> set[str]:
    """Those that have a shared step."""
    return set(
        tx.scalars(
            select(alerts.c.metric).where(alerts.c.pool.is_not(None), alerts.c.changed_at >= since).distinct()
        )
    )
