"""Bringing alerts up to date with results. The search itself holds no database lock."""

import threading
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from benchfleet.coordinator.alerts.grouping import regroup_if_due
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, incidents, metrics, stale_series, thresholds
from benchfleet.store.database import Transaction
from benchfleet.store.tables.alerts import AlertRow

if TYPE_CHECKING:
    from benchfleet.coordinator.alerts.findings import Findings

_SERIES_PER_COMMIT = 25
_FEW_RESULTS = 2500
_PASSES = 3
_SIZE = ("statistic", "before", "after", "notable")
# Only so that two threads don't do the same work; `_search` is safe without it.
_searching = threading.Lock()


def refresh(coordinator: Coordinator) -> None:
    """Search every stale series now. One that keeps changing meanwhile stays stale."""
    with coordinator.database.read() as tx:
        waiting = sorted(row.id for row in stale_series.waiting(tx))
    for _ in range(_PASSES):
        overtaken = []
        for start in range(0, len(waiting), _SERIES_PER_COMMIT):
            with _searching:
                overtaken += _search(coordinator, waiting[start : start + _SERIES_PER_COMMIT])
        waiting = overtaken
    regroup_if_due(coordinator)


def refresh_if_quick(coordinator: Coordinator) -> None:
    """A backlog is left to the server's own search. The embedded lab has none."""
    with coordinator.database.read() as tx:
        few = stale_series.are_few(tx, _SERIES_PER_COMMIT, _FEW_RESULTS)
    if few or coordinator.embedded:
        refresh(coordinator)
    else:
        regroup_if_due(coordinator)


def _search(coordinator: Coordinator, series_ids: Sequence[int]) -> list[int]:
    """Returns the series that changed during the search."""
    # NumPy is slow to import, and most commands search nothing.
    from benchfleet.coordinator.alerts.findings import examine

    with coordinator.database.read() as tx:
        stale, known, limits = stale_series.waiting(tx, series_ids), metrics.known(tx), thresholds.listing(tx)
        read = {
            row: (
                stale_series.results_before(tx, row.id, row.stale_since),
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
            existing, least = alerts.of_series(tx, row.id), thresholds.covering(limits, row.name)
            for each in found[row]:
                _record(tx, row.id, each, existing, least.get(each.metric), coordinator.now())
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
