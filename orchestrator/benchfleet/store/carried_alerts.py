"""Alerts and thresholds, as an export carries them."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select

from benchfleet.analysis import watched
from benchfleet.store import alerts as stored
from benchfleet.store import incidents, thresholds
from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.tables import alerts, results
from benchfleet_contract.alerts import TIME, Threshold
from benchfleet_contract.transfer import CarriedAlert

_OWN_COLUMNS = {column.name for column in alerts.c} - {"id"}


def listing(tx: Transaction, page: PageRequest) -> Page[CarriedAlert]:
    found = fetch_page(tx, stored.DESCRIBED.where(stored.RAISED), [alerts.c.id], page, descending=False)
    listed = [CarriedAlert.model_validate(stored.fields_of(row)) for row in found.items]
    return Page(listed, found.next_cursor)


def restore(tx: Transaction, carried: Sequence[CarriedAlert]) -> None:
    """An alert that this database knows by its id keeps the state that it has here."""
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
        known = select(*alerts.c["id", "state", "confirmation"]).filter_by(**step, pool=None)
        found_here = tx.execute(known).first()
        if found_here is None:
            row = {
                **alert.model_dump(include=_OWN_COLUMNS),
                **step,
                "uid": alert.id,
                "statistic": alert.metric,
            }
            row |= {
                "found": alert.supported,
                "notable": watched.is_notable(str(step["metric"]), alert.before, alert.after, noiseless=True),
            }
            if alert.incident:
                incidents.ensure(tx, alert.incident, alert.changed_at)
            stored.add(tx, **row | _blame(alert), announced=True)
            continue
        if found_here.state == "open" != alert.state:
            stored.set_state(tx, [found_here.id], alert.state, alert.triaged_by)
        if alert.confirmation and not found_here.confirmation:
            stored.change(tx, found_here.id, **_blame(alert))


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
