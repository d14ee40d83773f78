"""Alerts and thresholds, as an export carries them."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select

from benchfleet.analysis import watched
from benchfleet.store import alerts as stored
from benchfleet.store import imports, incidents, thresholds
from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.rows import fetch
from benchfleet.store.tables import alerts, results
from benchfleet.store.tables.alerts import AlertRow
from benchfleet_contract.alerts import TIME, Threshold
from benchfleet_contract.transfer import CarriedAlert

_OWN_COLUMNS = {column.name for column in alerts.c} - {"id"}


def listing(tx: Transaction, page: PageRequest) -> Page[CarriedAlert]:
    carried = stored.DESCRIBED.where(stored.RAISED | stored.COUNTS)
    found = fetch_page(tx, carried, [alerts.c.id], page, descending=False)
    own = incidents.rows(tx, {row.incident for row in found.items if row.incident})
    decided = {uid: row._asdict() for uid, row in own.items() if row.decision}
    listed = [
        CarriedAlert.model_validate(
            stored.fields_of(row) | {"incident": row.incident, "of_incident": decided.get(str(row.incident))}
        )
        for row in found.items
    ]
    return Page(listed, found.next_cursor)


def restore(tx: Transaction, carried: Sequence[CarriedAlert], now: datetime) -> None:
    """An alert that this database knows by its id keeps the state that it has here."""
    began = imports.export_arriving_since(tx, now)
    for alert in carried:
        series_id = tx.scalar(select(results.c.series_id).where(results.c.uid == alert.after_result))
        if series_id is None or tx.scalar(select(alerts.c.id).where(alerts.c.uid == alert.id)):
            continue
        step = {
            "series_id": series_id,
            "after_result": alert.after_result,
            "metric": TIME if alert.statistic else alert.metric,
            "kind": alert.kind,
        }
        is_alike = alerts.c.pool.is_not(None) if alert.pool else alerts.c.pool.is_(None)
        found_here = fetch(tx, select(alerts).filter_by(**step).where(is_alike)).first()
        known_in = found_here and found_here.incident
        if found_here and began and _is_unseen_since(found_here, began):  # The search outran the file.
            stored.change(tx, found_here.id, uid=alert.id, found_at=alert.found_at, announced=True)
            known_in = None if alert.incident else known_in
        incident = _incident(tx, known_in or alert.incident, alert)
        if found_here is None:
            row = {
                **alert.model_dump(include=_OWN_COLUMNS),
                **step,
                "uid": alert.id,
                "statistic": alert.metric,
                "triaged": alert.triaged_by is not None,
                "found": alert.supported,
                "notable": watched.is_notable(str(step["metric"]), alert.before, alert.after, noiseless=True),
            }
            stored.add(tx, **row | _blame(alert), announced=True)
            continue
        if found_here.incident != incident:
            stored.change(tx, found_here.id, incident=incident)
        if found_here.state == "open" != alert.state and not found_here.triaged:
            stored.set_state(tx, [found_here.id], alert.state, alert.triaged_by)
        if alert.confirmation and not found_here.confirmation:
            stored.change(tx, found_here.id, **_blame(alert))


def _is_unseen_since(alert: AlertRow, moment: datetime) -> bool:
    return alert.found_at >= moment and not (alert.announced or alert.triaged or alert.confirmation)


def _incident(tx: Transaction, uid: str | None, alert: CarriedAlert) -> str | None:
    """It takes the carried decision, unless it has one from here."""
    if uid:
        incidents.ensure(tx, uid, alert.changed_at)
        if alert.of_incident and not incidents.rows(tx, [uid])[uid].decision:
            incidents.change(tx, uid, **alert.of_incident.model_dump())
    return uid


def _blame(alert: CarriedAlert) -> dict[str, object]:
    if (confirmation := alert.confirmation) and confirmation.state == "pending":
        # Its jobs stayed behind, so nothing here could end it.
        ended = {"state": "inconclusive", "reason": "it was exported before its reruns had ended"}
        alert = alert.model_copy(update={"confirmation": confirmation.model_copy(update=ended)})
    columns = alert.model_dump(mode="json", include={"cause", "confirmation", "operators"})
    return {**columns, "rerun": alert.confirmation and alert.confirmation.state}


def restore_thresholds(tx: Transaction, carried: Sequence[Threshold], now: datetime) -> None:
    set_here = {(each.name, each.metric) for each in thresholds.listing(tx)}
    for threshold in carried:
        if (threshold.name, threshold.metric) not in set_here:
            thresholds.put(tx, threshold, now)
