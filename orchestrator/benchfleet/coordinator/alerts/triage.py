"""Alerts and thresholds as users read and change them."""

from benchfleet.coordinator.alerts.search import refresh
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.selectors import matching
from benchfleet.store import alerts, devices
from benchfleet.store.paging import Page, PageRequest
from benchfleet_contract.alerts import Alert, AlertChange, AlertQuery, Threshold


def list_alerts(coordinator: Coordinator, query: AlertQuery, page: PageRequest) -> Page[Alert]:
    if page.cursor is None:
        refresh(coordinator)
    with coordinator.database.read() as tx:
        selected = (
            matching(query.device, devices.with_history_only(tx, coordinator.now())) if query.device else None
        )
        return alerts.listing(
            tx, query, None if selected is None else [device.id for device in selected], page
        )


def change_alerts(coordinator: Coordinator, change: AlertChange) -> list[Alert]:
    with coordinator.database.write() as tx:
        return alerts.set_state(tx, change)


def list_thresholds(coordinator: Coordinator) -> list[Threshold]:
    with coordinator.database.read() as tx:
        return alerts.thresholds(tx)


def set_threshold(coordinator: Coordinator, threshold: Threshold) -> None:
    with coordinator.database.write() as tx:
        alerts.set_threshold(tx, threshold)


def remove_threshold(coordinator: Coordinator, glob: str) -> None:
    with coordinator.database.write() as tx:
        alerts.remove_threshold(tx, glob)
