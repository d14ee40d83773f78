"""Bringing alerts up to date with results. The search itself holds no database lock."""

import threading
import time
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from benchfleet.analysis.watched import FEWEST_POOLED
from benchfleet.coordinator.alerts.grouping import regroup_if_due
from benchfleet.coordinator.alerts.pooled import record_shared_steps
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, imports, incidents, metrics, pooling, stale_series, thresholds
from benchfleet.store.database import Database, Transaction
from benchfleet.store.tables.alerts import AlertRow

if TYPE_CHECKING:
    from benchfleet.coordinator.alerts.findings import Findings

_SERIES_PER_COMMIT, _NEW_SERIES_PER_COMMIT = 25, 1000
_FEW_RESULTS = 2500
_PASSES = 3
# A slow drift needs more results than a step. A prime, so that no rhythm of arrivals always skips it.
_FAR_RESULTS, _FAR_EVERY = 2000, 61
_FEW_TO_POOL, _QUICK_POOLING_S, _REST_PER_POOLING = 300, 3, 10
_FEW_RESULTS_TO_POOL = 50_000
_SIZE = ("statistic", "before", "after", "notable")
# Only so that two threads don't do the same work; `_search` is safe without it.
_searching = threading.Lock()
_pooling = threading.Lock()
_rested_at: WeakKeyDictionary[Database, float] = WeakKeyDictionary()


def refresh(coordinator: Coordinator, *, pool: bool = True, patient: bool = False) -> None:
    """Search every stale series now. One that keeps changing meanwhile stays stale.

    If `patient`, pooling is left for later while an import's batches arrive, since each would undo it.
    """
    with coordinator.database.read() as tx:
        stale = sorted(row.id for row in stale_series.waiting(tx))
        progress = imports.progress(tx) if patient and stale else None
    waiting = []
    for start in range(0, len(stale), _NEW_SERIES_PER_COMMIT):
        waiting += _pass_over_new(coordinator, stale[start : start + _NEW_SERIES_PER_COMMIT])
    for _ in range(_PASSES):
        overtaken = []
        for start in range(0, len(waiting), _SERIES_PER_COMMIT):
            with _searching:
                overtaken += _search(coordinator, waiting[start : start + _SERIES_PER_COMMIT])
        waiting = overtaken
    if progress:
        with coordinator.database.read() as tx:
            pool &= (imports.progress(tx) or 0) <= progress
    if pool:
        with _pooling:
            _pool(coordinator)
    regroup_if_due(coordinator)


def refresh_before_reply(coordinator: Coordinator) -> None:
    """Pooling may have to read the whole history, so a large lab's server is left to do that."""
    with coordinator.database.read() as tx:
        small = not pooling.has_results(tx, _FEW_RESULTS_TO_POOL)
    refresh(coordinator, pool=small or coordinator.embedded)


def refresh_if_quick(coordinator: Coordinator) -> None:
    """A backlog is left to the server's own search. The embedded lab has none."""
    with coordinator.database.read() as tx:
        few = stale_series.are_few(tx, _SERIES_PER_COMMIT, _FEW_RESULTS)
        small = not pooling.has_series(tx, _FEW_TO_POOL)
    if few or coordinator.embedded:
        refresh(coordinator, pool=small or coordinator.embedded)
    else:
        regroup_if_due(coordinator)


def _pool(coordinator: Coordinator) -> None:
    """It reads the whole lab's last weeks, so a large lab's server rests between times."""
    started, database = time.monotonic(), coordinator.database
    with database.read() as tx:
        due = pooling.due(tx)
        if not due or due.series < FEWEST_POOLED or started < _rested_at.get(database, 0):
            return
        from benchfleet.coordinator.alerts.sharing import Pool, earlier

        pool, since = Pool(tx), earlier(due.since)
        found = pool.steps_from(since) if len(pool.series) >= FEWEST_POOLED else {}
    with database.write(durable=False) as tx:
        if pooling.have_gone(
            tx, [share.first_after.uid for steps in found.values() for each in steps for share in each]
        ):
            return
        for metric in found.keys() | pooling.metrics_since(tx, since):
            record_shared_steps(tx, metric, since, found.get(metric, ()), coordinator.now())
        pooling.clear(tx, due)
    if not coordinator.embedded and (took := time.monotonic() - started) > _QUICK_POOLING_S:
        _rested_at[database] = started + took * _REST_PER_POOLING


def _context(row: stale_series.Stale) -> int:
    return stale_series.CONTEXT_RESULTS if (row.revision + row.id) % _FAR_EVERY else _FAR_RESULTS


def _pass_over_new(coordinator: Coordinator, series_ids: list[int]) -> list[int]:
    """Returns those that are left to search."""
    if len(series_ids) <= _SERIES_PER_COMMIT:
        return series_ids
    with coordinator.database.write(durable=False) as tx:
        left = stale_series.with_a_history(tx, series_ids)
        stale_series.mark_searched(tx, set(series_ids) - left)
    return sorted(left)


def _search(coordinator: Coordinator, series_ids: Sequence[int]) -> list[int]:
    """Returns the series that changed during the search."""
    # NumPy is slow to import, and most commands search nothing.
    from benchfleet.coordinator.alerts.findings import examine

    with coordinator.database.read() as tx:
        stale, known, limits = stale_series.waiting(tx, series_ids), metrics.known(tx), thresholds.listing(tx)
        read = {
            row: (
                stale_series.results_before(tx, row.id, row.stale_since, _context(row)),
                stale_series.results_from(tx, row.id, row.stale_since),
                alerts.of_series(tx, row.id),
            )
            for row in stale
        }
    if not stale:
        return []
    found = {row: examine(*read[row], known, thresholds.covering(limits, row.name)) for row in stale}
    # A power cut would take the cleared marks along with the alerts.
    with coordinator.database.write(durable=False) as tx:
        unchanged = set(stale) & set(stale_series.waiting(tx, series_ids))
        limits = thresholds.listing(tx)
        for row in filter(unchanged.__contains__, stale):
            if not (read[row][2] or any(each.steps or each.creeps for each in found[row])):
                continue
            existing, least = alerts.of_series(tx, row.id), thresholds.covering(limits, row.name)
            for each in found[row]:
                _record(tx, row.id, each, existing, least.get(each.metric), coordinator.now())
                _record_drifts(tx, row.id, each, existing, least.get(each.metric), coordinator.now())
        pooling.mark(tx, list(unchanged))
        incidents.note_new_results(tx, [row.id for row in unchanged])
        stale_series.mark_searched(tx, [row.id for row in unchanged])
    return [row.id for row in stale if row not in unchanged]


def _record(
    tx: Transaction,
    series_id: int,
    found: "Findings",
    existing: Sequence[AlertRow],
    threshold: float | None,
    now: datetime,
) -> None:
    """A step under the threshold is stored too, so that a new threshold needs no search."""
    paired = found.pair_with(existing)
    news = {"found_at": now, "found_by": found.history[-1].sweep} if found.steps else {}
    for number, step in enumerate(found.steps):
        alert = paired.get(number)
        if found.gives_way(step):
            if alert and alert.found:
                alerts.change(tx, alert.id, found=False, supported=False)
            continue
        if not found.has_context(alert.changed_at if alert else step["changed_at"]):
            continue
        supported = thresholds.admits(threshold, step["before"], step["after"], notable=step["notable"])
        revised = step | {"found": True, "supported": supported}
        rerun = "due" if found.can_be_rerun(step) else None
        if alert is None:
            alerts.add(tx, series_id=series_id, **news, **revised, rerun=rerun)
            continue
        if alert.rerun == "confirmed":
            revised["cause"] = alert.cause
        was_small = not alert.supported and (alert.found or not alert.notable)
        if supported and was_small and not (alert.announced or alert.confirmation):
            revised |= news | {"rerun": rerun}
        if found.outlasts(step, alert):
            revised |= news | {"state": "open", "announced": False, "rerun": rerun, "confirmation": None}
        elif alert.state != "open" and found.growth(step, alert) >= -1:
            # It keeps the size that was seen, or it could grow a little with every result.
            revised |= {column: getattr(alert, column) for column in _SIZE}
            revised["supported"] = thresholds.admits(
                threshold, alert.before, alert.after, notable=alert.notable
            )
        if any(getattr(alert, column) != value for column, value in revised.items()):
            alerts.change(tx, alert.id, **revised)
    still_found = {alert.id for alert in paired.values()}
    for alert in found.own(existing):
        if alert.found and alert.id not in still_found and found.has_context(alert.changed_at):
            alerts.change(tx, alert.id, found=False, supported=False)


def _record_drifts(
    tx: Transaction,
    series_id: int,
    found: "Findings",
    existing: Sequence[AlertRow],
    threshold: float | None,
    now: datetime,
) -> None:
    """A drift is one alert however far it goes, so a settled one keeps growing."""
    for creep in found.creeps:
        drift, alert = creep.columns, creep.alert
        supported = thresholds.admits(threshold, drift["before"], drift["after"], notable=drift["notable"])
        revised = drift | {"found": True, "supported": supported}
        if alert is None or (supported and not alert.supported and not alert.announced):
            revised |= {"found_at": now, "found_by": found.history[-1].sweep}
        if alert is None:
            alerts.add(tx, series_id=series_id, **revised)
        elif any(getattr(alert, column) != value for column, value in revised.items()):
            alerts.change(tx, alert.id, **revised)
    still_found = {creep.alert.id for creep in found.creeps if creep.alert}
    for alert in existing:
        if (alert.metric, alert.kind) != (found.metric, "drift") or alert.id in still_found:
            continue
        is_part = any(
            creep.columns["changed_at"] <= alert.changed_at < creep.columns["reached_at"]
            and creep.columns["worse"] == alert.worse
            for creep in found.creeps
        )
        if alert.found and (is_part or found.has_context(alert.changed_at)):
            alerts.change(tx, alert.id, found=False, supported=False)
