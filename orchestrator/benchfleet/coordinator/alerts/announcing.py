"""What is worth a notification: a new incident, and the end of each scheduled sweep."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator.alerts import wording
from benchfleet.coordinator.alerts.builds import old_builds
from benchfleet.coordinator.alerts.confirming import confirm_alerts
from benchfleet.coordinator.alerts.describing import describe
from benchfleet.coordinator.alerts.grouping import regroup
from benchfleet.coordinator.alerts.search import refresh
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, imports, incidents, jobs, notices, schedules, sweeps
from benchfleet.store.alerts import DescribedAlert
from benchfleet.store.database import Transaction
from benchfleet.store.nights import missed_budgets, suspects
from benchfleet.store.paging import PageRequest
from benchfleet_contract.alerts import Alert

# Files are often imported one after another.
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
    refresh(coordinator, patient=not (nights or ended))
    confirm_alerts(coordinator)
    now = coordinator.now()
    with coordinator.database.read() as tx:
        waiting = alerts.unannounced(tx)
        held = _held_for_reruns(tx, waiting, now)
        nights = [night for night in nights if night.sweep not in held]
        ended = ended - held | {night.sweep for night in nights}
        if not nights and not _ready(tx, waiting, ended, now):
            return
        summaries = [(night, *_summary(coordinator, tx, night)) for night in nights]
    with coordinator.database.write() as tx:
        regroup(tx)
        _announce(coordinator, tx, _ready(tx, alerts.unannounced(tx), ended, now), now)
        for night, title, body in summaries:
            page = f"/sweeps/{night.sweep}"
            notices.add(tx, key=f"summary:{night.sweep}", title=title, body=body, now=now, page=page)
            schedules.mark_reported(tx, night.id)


def _held_for_reruns(tx: Transaction, waiting: Sequence[DescribedAlert], now: datetime) -> set[str]:
    sweep_uids = {alert.found_by for alert in waiting if alert.found_by and alert.rerun in ("due", "pending")}
    ends = {uid: sweeps.last_job_ended_at(tx, uid) for uid in sweep_uids}
    return {uid for uid, ended_at in ends.items() if ended_at and now - ended_at < CONFIRMATION_HOLD}


def _ready(
    tx: Transaction, waiting: Sequence[DescribedAlert], ended_sweeps: set[str], now: datetime
) -> list[DescribedAlert]:
    """The alerts of every sweep or import that will bring no more, unless another adds to their incident."""
    ready, growing = [], set()
    for sweep, found in grouped(waiting, lambda alert: alert.found_by).items():
        times = [alert.found_at for alert in found]
        if sweep:
            over = sweep in ended_sweeps
        else:
            over = now - max(times) >= IMPORT_QUIET and not imports.export_arriving_since(tx, now)
        if over or now - min(times) >= LONGEST_HOLD:
            ready += found
        else:
            growing |= {alert.incident for alert in found}
    return [each for each in ready if each.incident not in growing or now - each.found_at >= LONGEST_HOLD]


def _announce(
    coordinator: Coordinator, tx: Transaction, ready: Sequence[DescribedAlert], now: datetime
) -> None:
    by_incident = grouped(ready, lambda alert: str(alert.incident))
    members, rows = incidents.members(tx, by_incident), incidents.rows(tx, by_incident).values()
    news = [row for row in rows if row.state and _is_news(by_incident[row.uid], members[row.uid])]
    if news:
        latest = sorted(news, key=lambda row: row.changed_at, reverse=True)
        told = describe(coordinator, tx, latest, spared=wording.MOST_INCIDENTS)
        found = [
            alert for row in news for alert in members[row.uid] if alert.supported and alert.state == "open"
        ]
        title, body = wording.new_incidents(told, _shown(coordinator, found), coordinator.public_url)
        notices.add(tx, key=f"alerts:{ready[0].uid}", title=title, body=body, now=now)
    # What was told of an incident covers all that it holds, and not only the alerts that were ready.
    for alert in {each.id: each for each in [*ready, *(found if news else ())]}.values():
        alerts.change(tx, alert.id, announced=True, grouped=True)


def _is_news(ready: Sequence[DescribedAlert], members: Sequence[DescribedAlert]) -> bool:
    """An incident is told once. It is news again where a step has outgrown what someone settled."""
    told = [alert for alert in members if alert.announced and alert.rerun != "noise"]
    others = {alert.state for alert in members if alert.announced}
    steps = {(alert.series_id, alert.metric) for alert in told if not alert.pool}
    return (
        not told
        or others == {"dismissed"}
        or any((alert.series_id, alert.metric) in steps for alert in ready if not alert.pool)
    )


def _shown(coordinator: Coordinator, rows: Sequence[DescribedAlert]) -> list[Alert]:
    return [alerts.as_alert(row, coordinator.repository_url) for row in rows if not row.pool]


def _summary(coordinator: Coordinator, tx: Transaction, night: schedules.Night) -> tuple[str, str]:
    sweep = sweeps.get(tx, night.sweep)
    found = alerts.found_by(tx, sweep.uid)
    return wording.night(
        night.schedule,
        sweeps.summary(tx, sweep),
        jobs.listing(tx, sweep.id, "failed", PageRequest(wording.MOST_LINES)).items,
        suspects(tx, sweep.uid),
        old_builds(coordinator, tx, sweep),
        _shown(coordinator, [row for row in found if row.incident == row.shown_incident]),
        _shown(coordinator, [row for row in found if row.incident != row.shown_incident]),
        missed_budgets(tx, sweep.uid),
        coordinator.public_url,
    )
