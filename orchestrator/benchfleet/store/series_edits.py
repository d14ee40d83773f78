"""Giving series another name, project or device."""

import time
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, case, delete, func, select, true, tuple_, update

from benchfleet.store import thresholds
from benchfleet.store.database import Database, Transaction
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.result_search import Search, walking_indexes
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_identity import Identity
from benchfleet.store.series_queries import among
from benchfleet.store.stale_series import MARK
from benchfleet.store.tables import alerts, devices, results, series
from benchfleet.store.tables.history import SeriesRow
from benchfleet_contract.alerts import Threshold
from benchfleet_contract.edits import Series, SeriesQuery

_FEW_SERIES = 1000
RESULTS_PER_STEP = 1000
_TURN_S = 0.1
_IS_IT = series.c.id == bindparam("row_id")
_ROW = select_as(SeriesRow, series).where(_IS_IT)
_HOLDER = select(series.c.id).where(series.c.key == bindparam("key"))
_CHANGE = update(series).where(_IS_IT).values(revision=series.c.revision + 1)
_MARK = MARK.where(_IS_IT)
_UNGROUP = update(alerts).where(alerts.c.series_id == bindparam("row_id")).values(grouped=False)


class ListedSeries(SeriesRow):
    device: str | None


def matching(tx: Transaction, query: SeriesQuery, device_ids: Collection[int] | None) -> Select[ListedSeries]:
    """Those that have a matching result."""
    search = _search(tx, query, device_ids)
    with walking_indexes(tx):
        ids = search.series_with_a_match() if tells_results_apart(query) else search.series_ids
    found = select_as(ListedSeries, series, device=devices.c.name).outerjoin_from(series, devices)
    # In order, as a value: given EXISTS, PostgreSQL may read every result.
    own = select(results.c.id).where(results.c.series_id == series.c.id, _shown(query.every_try))
    found = found.where(own.order_by(results.c.ordered_at).limit(1).scalar_subquery().is_not(None))
    if ids is not None:
        # Adding nothing has a page of many walk the names' index, and stop when it is full.
        found = found.where(among(tx, series.c.id + 0 if len(ids) > _FEW_SERIES else series.c.id, ids))
    return found


def tells_results_apart(query: SeriesQuery) -> bool:
    telling = (query.label, query.since, query.until, query.sweep, query.import_id, query.runtime_version)
    return any(each not in (None, []) for each in telling)


def count_matches(tx: Transaction, query: SeriesQuery, series_ids: Sequence[int]) -> dict[int, int]:
    return replace(_search(tx, query, None), series_ids=series_ids).counts_by_series()


def _search(tx: Transaction, query: SeriesQuery, device_ids: Collection[int] | None) -> Search:
    return Search.of(tx, query.model_copy(update={"excluded": True}), device_ids)


def listing(
    tx: Transaction, query: SeriesQuery, device_ids: Collection[int] | None, page: PageRequest
) -> Page[Series]:
    rows = matching(tx, query, device_ids)
    found = fetch_page(tx, rows, [series.c.name, series.c.id], page, descending=False)
    held = contents(tx, [row.id for row in found.items], query.every_try)
    listed = [Series.model_validate({**row._asdict(), **held[row.id], "id": row.uid}) for row in found.items]
    return Page(listed, found.next_cursor)


def count_by_name(tx: Transaction, query: SeriesQuery, device_ids: Collection[int] | None) -> dict[str, int]:
    counted = matching(tx, query, device_ids).with_only_columns(series.c.name, func.count())
    return dict(tx.execute(counted.group_by(series.c.name).order_by(series.c.name)).all())


def contents(tx: Transaction, series_ids: Collection[int], every_try: bool) -> dict[int, dict[str, Any]]:
    summed = select(
        results.c.series_id,
        func.count().label("results"),
        func.count(case((results.c.excluded, 1))).label("excluded"),
        func.min(results.c.measured_at).label("first_at"),
        func.max(results.c.measured_at).label("last_at"),
    ).where(among(tx, results.c.series_id, series_ids), _shown(every_try))
    with walking_indexes(tx):
        return {row.series_id: row._asdict() for row in tx.execute(summed.group_by(results.c.series_id))}


def _shown(every_try: bool) -> ColumnElement[bool]:
    return true() if every_try else results.c.final & (results.c.purpose == "user")


def affected(tx: Transaction, edited: Sequence[SeriesRow], **changes: Any) -> ColumnElement[bool]:
    """What people submitted to these series, and to those that they would merge with."""
    keys = {row.key for row in edited} | {Identity.of(row)._replace(**changes).key() for row in edited}
    both = select(series.c.id).where(among(tx, series.c.key, keys))
    return among(tx, results.c.series_id, tx.scalars(both).all()) & (results.c.purpose != "confirmation")


def count_with(tx: Transaction, field: str, values: Collection[str]) -> int:
    return tx.execute(select(func.count()).where(among(tx, series.c[field], values))).scalar_one()


def repoint(tx: Transaction, series_ids: Collection[int], **changes: Any) -> None:
    """Change these fields of each series' `Identity`.

    Where a series has the new identity already, that one takes the results and alerts.
    """
    left = deque(series_ids)
    while left:
        _take_turn(tx, left, changes)


def repoint_in_turns(database: Database, series_ids: Iterable[int], **changes: Any) -> int:
    """As `repoint`, in short transactions. Returns how many were merged."""
    left, merged = deque(series_ids), 0
    while left:
        with database.write_slice() as tx:
            merged += _take_turn(tx, left, changes)
    return merged


def _take_turn(tx: Transaction, left: deque[int], changes: dict[str, Any]) -> int:
    limits, until, merged = thresholds.listing(tx), time.monotonic() + _TURN_S, 0
    while left:
        if row := fetch(tx, _ROW, {"row_id": left[0]}).first():
            identity = Identity.of(row)._replace(**changes)
            columns = identity.columns()
            target = tx.scalar(_HOLDER, {"key": columns["key"]}) or row.id
            if target != row.id and not _merge(tx, row.id, target):
                break
            is_stale = target != row.id or _is_searched_otherwise(row, identity, limits)
            tx.execute(_MARK if is_stale else _CHANGE, {"row_id": target, **columns})
            tx.execute(_UNGROUP, {"row_id": target})
            merged += target != row.id
        left.popleft()
        if time.monotonic() > until:
            break
    return merged


def _is_searched_otherwise(row: SeriesRow, new: Identity, limits: Sequence[Threshold]) -> bool:
    were, are = (thresholds.covering(limits, name) for name in (row.name, new.name))
    return row.device_id != new.device_id or were != are


def _merge(tx: Transaction, source: int, target: int) -> bool:
    """One step, and whether it was the last.

    The newest results go first, with their alerts, so a search meanwhile sees a whole recent past.
    """
    place = (results.c.ordered_at, results.c.id)
    theirs, alerted = results.c.series_id == source, alerts.c.series_id == source
    newest_first = select(*place).where(theirs).order_by(*(each.desc() for each in place))
    with walking_indexes(tx):
        if stays := tx.execute(newest_first.offset(RESULTS_PER_STEP).limit(1)).first():
            theirs &= tuple_(*place) > tuple(stays)
            alerted &= alerts.c.changed_at > stays.ordered_at
        tx.execute(update(results).where(theirs).values(series_id=target))
    tx.execute(update(alerts).where(alerted).values(series_id=target))
    if stays:
        # This overtakes a search that is under way.
        tx.execute(_CHANGE, [{"row_id": each} for each in (source, target)])
    else:
        tx.execute(delete(series).where(series.c.id == source))
    return not stays
