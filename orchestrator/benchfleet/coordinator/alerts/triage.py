"""Alerts, incidents and thresholds as users read and change them."""

from collections.abc import Collection

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.alerts.describing import describe
from benchfleet.coordinator.alerts.grouping import regroup
from benchfleet.coordinator.alerts.search import refresh_if_quick
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.store import alerts, incidents, metrics, thresholds
from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest
from benchfleet_contract.alerts import Alert, AlertChange, AlertQuery, Incident, IncidentQuery, Threshold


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


def change_alerts(coordinator: Coordinator, caller: Caller, change: AlertChange) -> list[Alert]:
    with coordinator.database.write() as tx:
        alerts.set_state(tx, [row.id for row in alerts.named(tx, change.ids)], change.state, caller.name)
        regroup(tx)
        return [alerts.as_alert(row, coordinator.repository_url) for row in alerts.named(tx, change.ids)]


def change_incidents(coordinator: Coordinator, caller: Caller, change: AlertChange) -> list[Incident]:
    with coordinator.database.write() as tx:
        regroup(tx)
        uids = list(dict.fromkeys(incidents.named(tx, uid).uid for uid in change.ids))
        decided = {"decision": change.state, "triaged_by": caller.name, "triaged_at": coordinator.now()}
        for uid in uids:
            incidents.change(tx, uid, **decided)
        own = [*incidents.members(tx, uids).values(), *incidents.returns(tx, uids).values()]
        alerts.set_state(tx, [alert.id for some in own for alert in some], change.state, caller.name)
        regroup(tx)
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
