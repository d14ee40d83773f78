"""The record of who acknowledged, dismissed or reopened what, which is also what an undo needs."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import insert, select, update

from benchfleet.store import alerts, incidents
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import random_id
from benchfleet.store.rows import fetch
from benchfleet.store.series_queries import among
from benchfleet.store.tables import alerts as alert_table
from benchfleet.store.tables import decisions
from benchfleet.store.tables.alerts import AlertRow, DecisionRow, IncidentRow
from benchfleet_contract.errors import ConflictError, NotFoundError


def decide(
    tx: Transaction,
    some: Collection[AlertRow],
    whole: Collection[IncidentRow],
    state: str,
    by: str,
    at: datetime,
) -> str:
    """Set the state of alerts and of incidents, as one action. Returns its uid."""
    action = {"uid": random_id(12), "at": at, "by": by, "state": state}
    for incident in whole:
        before = {
            "decision": incident.decision,
            "triaged_by": incident.triaged_by,
            "triaged_at": incident.triaged_at and incident.triaged_at.isoformat(),
        }
        tx.execute(
            insert(decisions), {**action, "kind": "incident", "subject": incident.uid, "before": before}
        )
        incidents.change(tx, incident.uid, decision=state, triaged_by=by, triaged_at=at)
    _note_alerts(tx, action, some)
    alerts.set_state(tx, [alert.id for alert in some], state, by)
    return str(action["uid"])


def extend(tx: Transaction, incident: IncidentRow, late: Collection[AlertRow]) -> None:
    """Alerts that join an incident take its decision, and an undo of that takes them back too."""
    if standing := [row for row in about(tx, [incident.uid]) if not row.undone_at]:
        _note_alerts(tx, {key: getattr(standing[-1], key) for key in ("uid", "at", "by", "state")}, late)
    ids = [alert.id for alert in late]
    alerts.set_state(tx, ids, str(incident.decision), incident.triaged_by, grouped=True)


def _note_alerts(tx: Transaction, action: dict[str, object], some: Collection[AlertRow]) -> None:
    rows = [
        action
        | {"kind": "alert", "subject": alert.uid}
        | {"before": {"state": alert.state, "triaged": alert.triaged, "triaged_by": alert.triaged_by}}
        for alert in some
    ]
    if rows:
        tx.execute(insert(decisions), rows)


def undo(tx: Transaction, uid: str, by: str, at: datetime) -> None:
    """All of it or none, and never over what someone has decided since."""
    if not (own := rows_of(tx, uid)):
        raise NotFoundError(f"There is no decision {uid!r}.")
    if own[0].undone_at:
        return
    latest = {row.subject: row for row in about(tx, [row.subject for row in own]) if not row.undone_at}
    if later := next((row for row in latest.values() if row.uid != uid), None):
        raise ConflictError(
            f"Since then, {later.by} has set the {later.kind} {later.subject} to {later.state}. "
            "Nothing was undone."
        )
    for row in own:
        if row.kind == "incident":
            then = row.before["triaged_at"] and datetime.fromisoformat(row.before["triaged_at"])
            incidents.change(tx, row.subject, **row.before | {"triaged_at": then})
        else:
            tx.execute(update(alert_table).filter_by(uid=row.subject).values(grouped=False, **row.before))
    tx.execute(update(decisions).filter_by(uid=uid).values(undone_at=at, undone_by=by))


def rows_of(tx: Transaction, uid: str) -> Sequence[DecisionRow]:
    return fetch(tx, select(decisions).where(decisions.c.uid == uid)).all()


def about(tx: Transaction, subjects: Collection[str]) -> Sequence[DecisionRow]:
    """The earliest first."""
    chosen = select(decisions).where(among(tx, decisions.c.subject, subjects))
    return fetch(tx, chosen.order_by(decisions.c.id)).all()
