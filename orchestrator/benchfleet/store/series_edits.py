"""Giving series another name, project or device."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, case, delete, exists, func, select, true, update

from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.result_search import Search
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_identity import Identity
from benchfleet.store.series_queries import among
from benchfleet.store.stale_series import MARK
from benchfleet.store.tables import alerts, devices, results, series
from benchfleet.store.tables.history import SeriesRow
from benchfleet_contract.edits import Series, SeriesQuery

_FEW_SERIES = 1000


class ListedSeries(SeriesRow):
    device: str | None


def matching(
    tx: Transaction, query: SeriesQuery, device_ids: Collection[int] | None
) -> tuple[Select[ListedSeries], dict[int, int] | None]:
    """Their rows; and, where filters tell a series' results apart, how many of each series' match."""
    search = Search.of(tx, query.model_copy(update={"excluded": True}), device_ids)
    telling = (query.label, query.since, query.until, query.sweep, query.import_id, query.runtime_version)
    counts = search.counts_by_series() if any(each not in (None, []) for each in telling) else None
    ids = search.series_ids if counts is None else counts
    found = select_as(ListedSeries, series, device=devices.c.name).outerjoin_from(series, devices)
    found = found.where(exists().where(results.c.series_id == series.c.id, _shown(query.every_try)))
    if ids is not None:
        # Adding nothing has a page of many walk the names' index, and stop when it is full.
        found = found.where(among(tx, series.c.id + 0 if len(ids) > _FEW_SERIES else series.c.id, ids))
    return found, counts


def listing(
    tx: Transaction, query: SeriesQuery, device_ids: Collection[int] | None, page: PageRequest
) -> Page[Series]:
    rows, _ = matching(tx, query, device_ids)
    found = fetch_page(tx, rows, [series.c.name, series.c.id], page, descending=False)
    held = contents(tx, [row.id for row in found.items], query.every_try)
    listed = [Series.model_validate({**row._asdict(), **held[row.id], "id": row.uid}) for row in found.items]
    return Page(listed, found.next_cursor)


def count_by_name(tx: Transaction, query: SeriesQuery, device_ids: Collection[int] | None) -> dict[str, int]:
    counted = matching(tx, query, device_ids)[0].with_only_columns(series.c.name, func.count())
    return dict(tx.execute(counted.group_by(series.c.name).order_by(series.c.name)).all())


def contents(tx: Transaction, series_ids: Collection[int], every_try: bool) -> dict[int, dict[str, Any]]:
    summed = select(
        results.c.series_id,
        func.count().label("results"),
        func.count(case((results.c.excluded, 1))).label("excluded"),
        func.min(results.c.measured_at).label("first_at"),
        func.max(results.c.measured_at).label("last_at"),
    ).where(among(tx, results.c.series_id, series_ids), _shown(every_try))
    return {row.series_id: row._asdict() for row in tx.execute(summed.group_by(results.c.series_id))}


def _shown(every_try: bool) -> ColumnElement[bool]:
    return true() if every_try else results.c.final & (results.c.purpose == "user")


def rows(tx: Transaction, series_ids: Collection[int]) -> Sequence[SeriesRow]:
    return fetch(tx, select(series).where(among(tx, series.c.id, series_ids)).order_by(series.c.id)).all()


def holder(tx: Transaction, identity: Identity) -> int | None:
    """The row id of the series that has this identity."""
    found: int | None = tx.scalar(select(series.c.id).where(series.c.key == identity.key()))
    return found


def affected(tx: Transaction, edited: Sequence[SeriesRow], **changes: Any) -> ColumnElement[bool]:
    """What people submitted to these series, and to those that they would merge with."""
    keys = {row.key for row in edited} | {Identity.of(row)._replace(**changes).key() for row in edited}
    both = select(series.c.id).where(among(tx, series.c.key, keys))
    return among(tx, results.c.series_id, tx.scalars(both).all()) & (results.c.purpose != "confirmation")


def repoint(tx: Transaction, series_ids: Collection[int], **changes: Any) -> int:
    """Change these fields of each series' `Identity`, and leave it stale. Returns how many were merged.

    Where a series has the new identity already, that one takes the results and alerts.
    """
    merged = 0
    for row in rows(tx, series_ids):
        identity = Identity.of(row)._replace(**changes)
        target = holder(tx, identity) or row.id
        if target != row.id:
            for table in (results, alerts):
                tx.execute(update(table).where(table.c.series_id == row.id).values(series_id=target))
            tx.execute(delete(series).where(series.c.id == row.id))
            merged += 1
        tx.execute(update(alerts).where(alerts.c.series_id == target).values(grouped=False))
        tx.execute(MARK.where(series.c.id == target).values(identity.columns()))
    return merged
