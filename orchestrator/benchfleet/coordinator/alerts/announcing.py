"""What is worth a notification: new alerts, gathered by cause, and the end of each scheduled sweep."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator.alerts import wording
from benchfleet.coordinator.alerts.builds import old_builds
from benchfleet.coordinator.alerts.confirming import SAME_OCCASION, confirm_alerts
from benchfleet.coordinator.alerts.search import refresh
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, jobs, notices, schedules, sweeps
from benchfleet.store.alerts import DescribedAlert
from benchfleet.store.database import Transaction
from benchfleet.store.nights import missed_budgets, suspects
from benchfleet.store.paging import PageRequest

# An import arrives in batches, and has no end that a server can see.
IMPORT_QUIET = timedelta(minutes=1)
# A sweep may wait for ever for a phone that has gone.
LONGEST_HOLD = timedelta(hours=6)
# From the end of the sweep, since reruns wait behind its jobs.
CONFIRMATION_HOLD = timedelta(hours=1)


def watch_results(coordinator: Coordinator) -> None:
    # Read before the search, so that what has ended has had all of its results searched.
    with coordinator.database.read() as tx:
        nights = schedules.unreported_nights(tx)
        ended = alerts.ended_sweeps(tx)
    refresh(coordinator)
    confirm_alerts(coordinator)
    now = coordinator.now()
    with coordinator.database.read() as tx:
        waiting = alerts.unannounced(tx)
        held = _held_for_reruns(tx, waiting, now)
        nights = [night for night in nights if night.sweep not in held]
        ended = ended - held | {night.sweep for night in nights}
        if not nights and not _ready(waiting, ended, now):
            return
        summaries = [(night, *_summary(coordinator, tx, night)) for night in nights]
    with coordinator.database.write() as tx:
        _announce(tx, _ready(alerts.unannounced(tx), ended, now), now)
        for night, title, body in summaries:
            notices.add(tx, key=f"summary:{night.sweep}", title=title, body=body, now=now)
            schedules.mark_reported(tx, night.id)


def _held_for_reruns(tx: Transaction, waiting: Sequence[DescribedAlert], now: datetime) -> set[str]:
    sweep_uids = {alert.found_by for alert in waiting if alert.found_by and alert.rerun in ("due", "pending")}
    ends = {uid: sweeps.last_job_ended_at(tx, uid) for uid in sweep_uids}
    return {uid for uid, ended_at in ends.items() if ended_at and now - ended_at < CONFIRMATION_HOLD}


def _ready(waiting: Sequence[DescribedAlert], ended_sweeps: set[str], now: datetime) -> list[DescribedAlert]:
    """The alerts of every sweep or import that will bring no more."""
    ready = []
    for sweep, found in grouped(waiting, lambda alert: alert.found_by).items():
        times = [alert.found_at for alert in found]
        over = sweep in ended_sweeps if sweep else now - max(times) >= IMPORT_QUIET
        if over or now - min(times) >= LONGEST_HOLD:
            ready += found
    return ready


def _announce(tx: Transaction, ready: Sequence[DescribedAlert], now: datetime) -> None:
    by_cause = defaultdict(list)
    for alert in ready:
        if not alerts.cause_was_announced(tx, alert, SAME_OCCASION):
            by_cause[alert.cause_key].append(alerts.as_alert(alert))
    if by_cause:
        title, body = wording.new_alerts(list(by_cause.values()))
        notices.add(tx, key=f"alerts:{ready[0].uid}", title=title, body=body, now=now)
    for alert in ready:
        alerts.change(tx, alert.id, announced=True)


def _summary(coordinator: Coordinator, tx: Transaction, night: schedules.Night) -> tuple[str, str]:
    sweep = sweeps.get(tx, night.sweep)
    return wording.night(
        night.schedule,
        sweeps.summary(tx, sweep),
        jobs.listing(tx, sweep.id, "failed", PageRequest(wording.MOST_LINES)).items,
        suspects(tx, sweep.uid),
        old_builds(coordinator, tx, sweep),
        alerts.found_by(tx, sweep.uid),
        missed_budgets(tx, sweep.uid),
    )
