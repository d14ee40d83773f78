"""Picks the ids of a page of results, at a cost that doesn't grow with the history.

Every search walks one index in time order and stops early. Which one is chosen here and not by the
database, whose statistics are missing after an import and blind to a value that is common but old.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from math import ceil
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, Select, exists, func, select, true, tuple_

from benchfleet.store import metrics, series_queries
from benchfleet.store.database import Transaction
from benchfleet.store.paging import PageRequest
from benchfleet.store.rows import fetch, fetch_values
from benchfleet.store.series_queries import among, as_rows
from benchfleet.store.stale_series import PLACED, Placed
from benchfleet.store.tables import result_labels, results, series
from benchfleet_contract.results import ResultQuery

Label: TypeAlias = tuple[str, str]
Condition: TypeAlias = ColumnElement[bool]

_RARE_LABEL_ROWS = 3000
_FEW_SERIES, _SOME_SERIES = 100, 1000
_POSITION = tuple_(results.c.ordered_at, results.c.id)
_NEWEST_FIRST = (results.c.ordered_at.desc(), results.c.id.desc())
_WALK_INDEXES = {
    "enable_sort": "off",
    "enable_incremental_sort": "off",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "plan_cache_mode": "force_custom_plan",
}


@contextmanager
def walking_indexes(tx: Transaction) -> Iterator[None]:
    """Keeps PostgreSQL from sorting a million rows that it took for twenty."""
    steered = _WALK_INDEXES if tx.dialect.name == "postgresql" else {}
    if steered:
        tx.execute(select(*(func.set_config(name, value, True) for name, value in steered.items())))
    yield
    if steered:
        tx.execute(select(*(func.set_config(name, None, True) for name in steered)))


@dataclass(frozen=True)
class Search:
    tx: Transaction
    query: ResultQuery
    series_ids: Sequence[int] | None
    labels: Sequence[Label]

    @classmethod
    def of(cls, tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None) -> "Search":
        labels = series_queries.pairs(query.label, "label")
        if query.metric is not None:
            metrics.get(tx, query.metric)
        return cls(tx, query, series_queries.matching(tx, query, device_ids), labels)

    def page(self, page: PageRequest, *, in_job_order: bool) -> list[int]:
        """One more than the page's limit, if there are more."""
        rows, last = page.limit + 1, None
        if page.cursor is not None:
            place = select(results.c.ordered_at, results.c.job_number).where(results.c.id == page.cursor)
            if (last := self.tx.execute(place).first()) is None:
                return []
        if in_job_order:
            order = (results.c.job_number, results.c.id)
            later = [tuple_(*order) > (last.job_number, page.cursor)] if last else []
            return list(self.tx.scalars(self._matching().where(*later).order_by(*order).limit(rows)))
        before = (last.ordered_at, page.cursor) if last else None
        return [row.id for row in self._newest(rows, before)]

    def in_job_order(self) -> Sequence[Any]:
        """The id of every match, and that of its device."""
        device = select(series.c.device_id).where(series.c.id == results.c.series_id).scalar_subquery()
        matches = self._matching().with_only_columns(results.c.id, device)
        return self.tx.execute(matches.order_by(results.c.job_number, results.c.id)).all()

    def stored_after(self, cursor: int, rows: int) -> list[int]:
        """In the order they were stored."""
        later = self._matching().where(results.c.id > cursor).order_by(results.c.id)
        return fetch_values(
            self.tx, later.with_only_columns(results.c.id, maintain_column_froms=True).limit(rows)
        )

    def label_keys(self) -> Sequence[str]:
        """Those that any match has. Unlike a page, this reads every match."""
        matches = self._every_match().with_only_columns(results.c.id).subquery()
        keyed = result_labels.alias("keyed")
        keys = select(keyed.c.key).join(matches, matches.c.id == keyed.c.result_id)
        return self.tx.scalars(keys.distinct()).all()

    def metric_names(self) -> Sequence[str]:
        """Those that any match has, but for a result's fields."""
        each = func.json_each(results.c.metrics).table_valued("key", joins_implicitly=True)
        return self.tx.scalars(
            self._every_match().with_only_columns(each.c.key).select_from(results).distinct()
        ).all()

    def label_values(self, key: str, limit: int) -> Sequence[str]:
        valued = result_labels.alias("valued")
        matches = (
            self._every_match().join(valued, valued.c.result_id == results.c.id).where(valued.c.key == key)
        )
        return self.tx.scalars(matches.with_only_columns(valued.c.value).distinct().limit(limit)).all()

    def counts_by_series(self) -> dict[int, int]:
        """This too reads every match."""
        counted = self._every_match().with_only_columns(results.c.series_id, func.count())
        return {row[0]: row[1] for row in self.tx.execute(counted.group_by(results.c.series_id))}

    def series_with_a_match(self) -> Collection[int]:
        if self.query.sweep is not None or self.query.import_id is not None:
            return self.counts_by_series().keys()
        return [row[2] for row in self.newest_of(self.candidates(), 1)]

    def newest_of_each_series(self, depth: int) -> list[int]:
        return [row[0] for row in self.newest_of(self.candidates(), depth)]

    def newest_of(self, series_ids: Collection[int], depth: int, more: Sequence[str] = ()) -> Sequence[Any]:
        """Each row is `PLACED`, and then the columns named in `more`."""
        return self.tx.execute(self._of_each(series_ids, depth, [], more)).all() if series_ids else []

    def _newest(self, rows: int, before: tuple[datetime, int | None] | None) -> Sequence[Placed]:
        earlier = [before > _POSITION] if before else []
        if self.query.latest:
            heads = self._of_each(self.candidates(), 1, [])
            position = tuple_(heads.selected_columns.ordered_at, heads.selected_columns.id)
            return fetch(self.tx, (heads.where(position < before) if before else heads).limit(rows)).all()
        if self.query.sweep is None:
            label, rare = self._rarest_label()
            if label and (rare or self.series_ids is None or len(self.series_ids) > _FEW_SERIES):
                return self._along_label(label, rows, before)
            if self.series_ids is not None:
                return self._merged(self.series_ids, rows, earlier)
        # A sweep is small, so it is better sorted than looked for along the time index.
        sorted_by = [func.coalesce(results.c.ordered_at, results.c.measured_at).desc(), results.c.id.desc()]
        order = _NEWEST_FIRST if self.query.sweep is None else sorted_by
        return fetch(self.tx, self._matching().where(*earlier).order_by(*order).limit(rows)).all()

    def _along_label(
        self, label: Label, rows: int, before: tuple[datetime, int | None] | None
    ) -> Sequence[Placed]:
        walked = result_labels.alias("walked")
        order = (walked.c.ordered_at, walked.c.result_id)
        found = (
            self._matching(known=label)
            .join(walked, walked.c.result_id == results.c.id)
            .where(walked.c.key == label[0], walked.c.value == label[1], *self._period(walked.c.ordered_at))
            .where(*([tuple_(*order) < before] if before else []))
        )
        return fetch(self.tx, found.order_by(*(column.desc() for column in order)).limit(rows)).all()

    def _merged(self, series_ids: Sequence[int], rows: int, earlier: list[Condition]) -> Sequence[Placed]:
        """A shallow look at every series shows which of them reach the page, and how far back it can go."""
        if not series_ids:
            return []
        depth = ceil(rows / len(series_ids))
        first: Sequence[Placed] = fetch(self.tx, self._of_each(series_ids, depth, earlier).limit(rows)).all()
        if depth == rows or not first:
            return first
        floor = [results.c.ordered_at >= first[-1].ordered_at] if len(first) == rows else []
        reaching = {row.series_id for row in first}
        return fetch(self.tx, self._of_each(reaching, rows, earlier + floor).limit(rows)).all()

    def _of_each(
        self, series_ids: Collection[int], depth: int, bounds: list[Condition], more: Sequence[str] = ()
    ) -> Select[*tuple[Any, ...]]:
        """The newest `depth` matches in each series, newest first."""
        each = as_rows(self.tx, series_ids).subquery("each")
        conditions = [
            results.c.series_id == each.c.value,
            *self._conditions(),
            *bounds,
            *self._label_spans(),
            *self._sweep_span,
        ]
        columns = [*PLACED.keys(), *more]
        newest = (
            select(*results.c[*columns])
            .where(*conditions)
            .order_by(*_NEWEST_FIRST)
            .limit(depth)
            .correlate(each)
        )
        if self.tx.dialect.name == "sqlite":
            found: Any = results.alias("found")
            link: Condition = found.c.id.in_(newest.with_only_columns(results.c.id))
        else:
            found, link = newest.lateral("found"), true()
        joined = select(*found.c[*columns]).join_from(each, found, link)
        return joined.order_by(found.c.ordered_at.desc(), found.c.id.desc())

    def candidates(self) -> Collection[int]:
        """The series that may hold a match."""
        label, rare = self._rarest_label()
        if self.query.sweep is not None:
            return set(self.tx.scalars(self._matching().with_only_columns(results.c.series_id)))
        if label and rare:
            return {row.series_id for row in self._along_label(label, _RARE_LABEL_ROWS, None)}
        return self.tx.scalars(select(series.c.id)).all() if self.series_ids is None else self.series_ids

    def _rarest_label(self) -> tuple[Label | None, bool]:
        counts = {}
        for label in self.labels:
            some = select(result_labels.c.key).where(*_is(label)).limit(_RARE_LABEL_ROWS).subquery()
            counts[label] = self.tx.execute(select(func.count()).select_from(some)).scalar_one()
        rarest = min(counts, key=counts.__getitem__, default=None)
        return rarest, rarest is not None and counts[rarest] < _RARE_LABEL_ROWS

    @cached_property
    def _sweep_span(self) -> list[Condition]:
        """No series need be searched before the sweep's first result or after its last."""
        if self.query.sweep is None:
            return []
        # As an expression, so that the planner doesn't look for them along the time index.
        at = func.coalesce(results.c.ordered_at, results.c.measured_at)
        span = select(func.min(at), func.max(at)).where(results.c.sweep == self.query.sweep)
        first, last = self.tx.execute(span).one()
        return [results.c.ordered_at.between(first, last)] if first else []

    def _label_spans(self) -> list[Condition]:
        """No series need be searched before a label's first use or after its last."""
        spans: list[Condition] = []
        for label in self.labels:
            used = select(result_labels.c.ordered_at).where(*_is(label)).correlate(None).limit(1)
            first, last = (
                used.order_by(order).scalar_subquery()
                for order in (result_labels.c.ordered_at, result_labels.c.ordered_at.desc())
            )
            spans.append(results.c.ordered_at.between(first, last))
        return spans

    def _matching(self, known: Label | None = None) -> Select[*tuple[Any, ...]]:
        found = select(*PLACED).where(*self._conditions(known))
        if self.series_ids is None:
            return found
        # Adding nothing keeps the planner off the series index.
        return found.where(among(self.tx, results.c.series_id + 0, self.series_ids))

    def _every_match(self) -> Select[*tuple[Any, ...]]:
        """In no order, so those of a few series can be read by their index."""
        has_own_index = self.query.sweep is not None or self.query.import_id is not None
        if self.series_ids is None or len(self.series_ids) > _SOME_SERIES or has_own_index:
            return self._matching()
        return select(*PLACED).where(
            *self._conditions(), among(self.tx, results.c.series_id, self.series_ids)
        )

    def _conditions(self, known: Label | None = None) -> list[Condition]:
        query = self.query
        conditions = self._period(results.c.ordered_at)
        if conditions:
            conditions.append(results.c.measured_at.is_not(None))
        if not query.every_try:
            conditions += [results.c.final, results.c.purpose == "user"]
        if not query.excluded:
            conditions.append(~results.c.excluded)
        if query.sweep is not None:
            conditions.append(results.c.sweep == query.sweep)
        if query.runtime_version is not None:
            # A job pinned to 1.30 runs 1.30.0.
            spellings = (query.runtime_version, f"{query.runtime_version}.0")
            conditions.append(results.c.runtime_version.in_(spellings))
        if query.metric is not None:
            conditions.append(metrics.value(self.tx, query.metric).is_not(None))
        if query.import_id is not None:
            conditions.append(results.c.import_id == query.import_id)
        for key, value in self.labels:
            if (key, value) != known:
                # As a value, not EXISTS, which PostgreSQL would turn into a join of its own choosing.
                own = (result_labels.c.result_id == results.c.id, result_labels.c.key == key)
                conditions.append(select(result_labels.c.value).where(*own).scalar_subquery() == value)
        return conditions

    def _period(self, time: ColumnElement[datetime]) -> list[Condition]:
        since, until = (
            at and at.replace(tzinfo=at.tzinfo or UTC) for at in (self.query.since, self.query.until)
        )
        return ([time >= since] if since else []) + ([time < until] if until else [])


def label_is_used(tx: Transaction, key: str, value: str) -> bool:
    return bool(tx.scalar(select(exists().where(*_is((key, value))))))


def _is(label: Label) -> tuple[Condition, Condition]:
    return result_labels.c.key == label[0], result_labels.c.value == label[1]
