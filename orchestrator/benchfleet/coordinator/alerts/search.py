"""Bringing alerts up to date with results. The search itself holds no database lock."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, stale_series
from benchfleet.store.database import Record, Transaction
from benchfleet_contract.alerts import Threshold

if TYPE_CHECKING:
    from benchfleet.coordinator.alerts.findings import Findings

_SERIES_PER_COMMIT = 25
_PASSES = 3
# Only so that two threads don't do the same work; `_search` is safe without it.
_searching = threading.Lock()


def refresh(coordinator: Coordinator) -> None:
    """Search every stale series now. One that keeps changing meanwhile stays stale."""
    with coordinator.database.read() as tx:
        waiting = stale_series.ids(tx)
    for _ in range(_PASSES):
        overtaken = []
        for start in range(0, len(waiting), _SERIES_PER_COMMIT):
            with _searching:
                overtaken += _search(coordinator, waiting[start : start + _SERIES_PER_COMMIT])
        waiting = overtaken


def _search(coordinator: Coordinator, series_ids: Sequence[int]) -> list[int]:
    """Returns the series whose results or threshold changed during the search."""
    # NumPy is slow to import, and most commands search nothing.
    from benchfleet.analysis.change_points import DEFAULT_MIN_CHANGE_PCT
    from benchfleet.coordinator.alerts.findings import examine

    with coordinator.database.read() as tx:
        names = stale_series.names(tx, series_ids)
        thresholds, seen = alerts.thresholds(tx), stale_series.fingerprints(tx, names)
        histories = stale_series.histories(tx, names)
    if not names:
        return []
    found = {
        series_id: examine(history, _threshold(names[series_id], thresholds, DEFAULT_MIN_CHANGE_PCT))
        for series_id, history in histories.items()
    }
    # A power cut would take the cleared flags along with the alerts.
    with coordinator.database.write(durable=False) as tx:
        if alerts.thresholds(tx) != thresholds:
            return list(names)
        current = stale_series.fingerprints(tx, names)
        unchanged = [series_id for series_id in names if current[series_id] == seen[series_id]]
        existing = defaultdict(list)
        for alert in alerts.of_series(tx, unchanged):
            existing[alert.series_id].append(alert)
        for series_id in unchanged:
            _record(tx, series_id, found[series_id], existing[series_id], coordinator.now())
        stale_series.mark_searched(tx, unchanged)
    return [series_id for series_id in names if series_id not in unchanged]


def _threshold(name: str, thresholds: Sequence[Threshold], default: float) -> float:
    """The benchmark's own name wins, and then the longest glob."""
    covering = [threshold for threshold in thresholds if alerts.covers(threshold.name, name)]
    best = max(covering, key=lambda threshold: (threshold.name == name, len(threshold.name)), default=None)
    return best.min_change_pct if best else default


def _record(
    tx: Transaction, series_id: int, found: "Findings", existing: Sequence[Record], now: datetime
) -> None:
    paired = found.pair_with(existing)
    for number, step in enumerate(found.steps):
        if (alert := paired.get(number)) is None:
            origin = {"series_id": series_id, "found_at": now, "found_by": found.history[-1].sweep}
            alerts.add(tx, **origin, **step, rerun="due" if found.was_measured(step) else None)
            continue
        revised = step | {"cause": alert.cause} if alert.rerun == "confirmed" else step
        if any(getattr(alert, column) != value for column, value in revised.items()):
            alerts.change(tx, alert.id, **revised)
    still_found = {alert.id for alert in paired.values()}
    for alert in existing:
        if alert.supported and alert.id not in still_found:
            alerts.change(tx, alert.id, supported=False)
