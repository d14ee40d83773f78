"""What is worth a notification: new alerts, gathered by cause, and the end of each scheduled sweep."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from benchfleet.coordinator.alerts import wording
from benchfleet.coordinator.alerts.search import refresh
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, jobs, notices, schedules, sweeps
from benchfleet.store.database import Record, Transaction
from benchfleet.store.paging import PageRequest

# An import arrives in batches, and has no end that a server can see.
IMPORT_QUIET = timedelta(minutes=1)
# A sweep may wait for ever for a phone that has gone.
LONGEST_HOLD = timedelta(hours=6)
# A noisy series shows the same cause some nights after a quiet one.
_SAME_OCCASION = timedelta(days=7)


def watch_results(coordinator: Coordinator) -> None:
    # Read before the search, so that what has ended has had all of its results searched.
    with coordinator.database.read() as tx:
        nights = schedules.unreported_nights(tx)
        ended = {
            alert.found_by for alert in alerts.unannounced(tx) if alert.found_by and not alert.sweep_running
        }
    refresh(coordinator)
    now, ended = coordinator.now(), ended | {night.sweep for night in nights}
    with coordinator.database.read() as tx:
        if not nights and not _ready(alerts.unannounced(tx), ended, now):
            return
    with coordinator.database.write() as tx:
        _announce(tx, _ready(alerts.unannounced(tx), ended, now), now)
        for night in nights:
            _summarise(tx, night, now)


def _ready(waiting: Sequence[Record], ended_sweeps: set[str], now: datetime) -> list[Record]:
    """The alerts of every sweep or import that will bring no more."""
    by_source = defaultdict(list)
    for alert in waiting:
        by_source[alert.found_by].append(alert)
    ready = []
    for sweep, found in by_source.items():
        times = [alert.found_at for alert in found]
        over = sweep in ended_sweeps if sweep else now - max(times) >= IMPORT_QUIET
        if over or now - min(times) >= LONGEST_HOLD:
            ready += found
    return ready


def _announce(tx: Transaction, ready: Sequence[Record], now: datetime) -> None:
    by_cause = defaultdict(list)
    for alert in ready:
        if not alerts.cause_was_announced(tx, alert, _SAME_OCCASION):
            by_cause[alert.cause_key].append(alerts.as_alert(alert))
    if by_cause:
        title, body = wording.new_alerts(list(by_cause.values()))
        notices.add(tx, key=f"alerts:{ready[0].uid}", title=title, body=body, now=now)
    for alert in ready:
        alerts.change(tx, alert.id, announced=True)


def _summarise(tx: Transaction, night: Record, now: datetime) -> None:
    sweep = sweeps.get(tx, night.sweep)
    failed = jobs.listing(tx, sweep.id, "failed", PageRequest(wording.MOST_LINES)).items
    title, body = wording.night(
        night.schedule, sweeps.summary(tx, sweep), failed, alerts.found_by(tx, sweep.uid)
    )
    notices.add(tx, key=f"summary:{sweep.uid}", title=title, body=body, now=now)
    schedules.mark_reported(tx, night.id)
