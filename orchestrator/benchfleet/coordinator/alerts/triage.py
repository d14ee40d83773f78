"""Alerts, incidents and thresholds as users read and change them."""

from collections.abc import Collection, Sequence
from itertools import chain

from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.alerts.describing import describe
from benchfleet.coordinator.alerts.grouping import regroup
from benchfleet.coordinator.alerts.search import refresh_if_quick
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.store import alerts, decisions, incidents, metrics, thresholds
from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest
from benchfleet.store.tables.alerts import DecisionRow
from benchfleet_contract.alerts import (
    Alert,
    AlertChange,
    AlertQuery,
    AlertState,
    Incident,
    IncidentQuery,
    Threshold,
)


def list_alerts(coordinator: Coordinator, query: AlertQuery, page: PageRequest) -> Page[Alert]:
    if page.cursor is None:
        refresh_if_quick(coordinator)
    with coordinator.database.read() as tx:
        if query.incident is not None:
            query = query.model_copy(update={"incident": incidents.named(tx, query.incident).uid})
        found = alerts.listing(tx, query, _checked_devices(coordinator, tx, query), page)
    return Page([alerts.as_alert(row, coordinator.repository_url) for row in found.items], found.next_cursor)


def list_incidents(
    coordinator: Coordinator, query: IncidentQuery, page: PageRequest, *, spared: int = 0
) -> Page[Incident]:
    if page.cursor is None:
        refresh_if_quick(coordinator)
    with coordinator.database.read() as tx:
        found = incidents.listing(tx, query, _checked_devices(coordinator, tx, query), page)
        return Page(
            describe(coordinator, tx, found.items, spared=0 if page.cursor else spared), found.next_cursor
        )


def _checked_devices(
    coordinator: Coordinator, tx: Transaction, query: AlertQuery | IncidentQuery
) -> Collection[int] | None:
    if query.metric is not None:
        metrics.get(tx, query.metric)
    return selected_ids(tx, query.device, coordinator.now())


def one_alert(coordinator: Coordinator, uid: str) -> Alert:
    refresh_if_quick(coordinator)
    with coordinator.database.read() as tx:
        return alerts.as_alert(alerts.named(tx, [uid])[0], coordinator.repository_url)


def one_incident(coordinator: Coordinator, uid: str) -> Incident:
    refresh_if_quick(coordinator)
    with coordinator.database.read() as tx:
        return describe(coordinator, tx, [incidents.named(tx, uid)], spared=1)[0]


def count(coordinator: Coordinator, query: AlertQuery | IncidentQuery) -> dict[str, int]:
    """How many match, in each state."""
    with coordinator.database.read() as tx:
        devices = _checked_devices(coordinator, tx, query)
        if isinstance(query, AlertQuery):
            return alerts.count_by_state(tx, query, devices)
        return incidents.count_by_state(tx, query, devices)


def decide(
    coordinator: Coordinator,
    caller: Caller,
    state: AlertState,
    alert_ids: Collection[str] = (),
    incident_ids: Collection[str] = (),
) -> str:
    """Set the state of alerts, and of incidents with all of theirs. Returns the id that undoes it."""
    with coordinator.database.write() as tx:
        regroup(tx)
        whole = {row.uid: row for row in (incidents.named(tx, uid) for uid in incident_ids)}
        groups = [*incidents.members(tx, whole).values(), *incidents.returns(tx, whole).values()]
        some = {alert.id: alert for alert in chain(alerts.named(tx, alert_ids), *groups)}
        uid = decisions.decide(tx, some.values(), whole.values(), state, caller.name, coordinator.now())
        regroup(tx)
    return uid


def undo(coordinator: Coordinator, caller: Caller, decision: str) -> None:
    with coordinator.database.write() as tx:
        regroup(tx)
        decisions.undo(tx, decision, caller.name, coordinator.now())
        regroup(tx)


def one_decision(coordinator: Coordinator, uid: str) -> Sequence[DecisionRow]:
    with coordinator.database.read() as tx:
        return decisions.rows_of(tx, uid)


def decisions_about(coordinator: Coordinator, subjects: Collection[str]) -> dict[str, list[DecisionRow]]:
    with coordinator.database.read() as tx:
        return grouped(decisions.about(tx, subjects), lambda row: row.subject)


def change_alerts(coordinator: Coordinator, caller: Caller, change: AlertChange) -> list[Alert]:
    decide(coordinator, caller, change.state, alert_ids=change.ids)
    with coordinator.database.read() as tx:
        return [alerts.as_alert(row, coordinator.repository_url) for row in alerts.named(tx, change.ids)]


def change_incidents(coordinator: Coordinator, caller: Caller, change: AlertChange) -> list[Incident]:
    decision = decide(coordinator, caller, change.state, incident_ids=change.ids)
    with coordinator.database.read() as tx:
        uids = [row.subject for row in decisions.rows_of(tx, decision) if row.kind == "incident"]
        # Reopening one whose steps are no longer found leaves nothing of it.
        return describe(coordinator, tx, [row for row in incidents.rows(tx, uids).values() if row.state])


def list_thresholds(coordinator: Coordinator) -> list[Threshold]:
    with coordinator.database.read() as tx:
        return thresholds.listing(tx)


def set_threshold(coordinator: Coordinator, threshold: Threshold) -> None:
    with coordinator.database.write() as tx:
        metrics.get(tx, threshold.metric)
        thresholds.put(tx, threshold, coordinator.now())


def remove_threshold(coordinator: Coordinator, glob: str, metric: str) -> None:
    with coordinator.database.write() as tx:
        thresholds.remove(tx, glob, metric, coordinator.now())
