"""The alerts that are to be rerun, and the jobs and results that their reruns rest on."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import and_, func, select

from benchfleet.analysis.watched import size_pct
from benchfleet.store.alerts import DESCRIBED, DescribedAlert
from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.tables import alerts, jobs, results, series, sweeps
from benchfleet.store.tables.queue import SweepRow

_OF_JOB = and_(jobs.c.sweep_id == sweeps.c.id, jobs.c.number == results.c.job_number)


class Origin(SweepRow):
    """A result, with the job and the sweep that measured it."""

    runtime_version: str | None
    environment: dict[str, Any]
    device_id: int
    runtime: str
    backend: str | None
    spec: dict[str, Any]


def due(tx: Transaction) -> Sequence[DescribedAlert]:
    """The largest step first."""
    query = DESCRIBED.where(alerts.c.rerun == "due", alerts.c.supported, alerts.c.state != "dismissed")
    return sorted(fetch(tx, query.order_by(alerts.c.id)), key=lambda row: -size_pct(row.before, row.after))


def pending(tx: Transaction) -> Sequence[DescribedAlert]:
    return fetch(tx, DESCRIBED.where(alerts.c.rerun == "pending").order_by(alerts.c.id)).all()


def sides(tx: Transaction, alert_uid: str) -> Sequence[str]:
    """The results either side of the alert's step. None, if the alert is gone."""
    query = select(*alerts.c["before_result", "after_result"]).where(alerts.c.uid == alert_uid)
    return tuple(tx.execute(query).first() or ())


def states_in(tx: Transaction, incident: str | None) -> Sequence[str]:
    """Those of the confirmations of the incident's alerts."""
    rerun = select(alerts.c.rerun).where(alerts.c.incident == incident, alerts.c.confirmation.is_not(None))
    return tx.scalars(rerun).all()


def count_found_by(tx: Transaction, sweep: str | None) -> int:
    rerun = select(func.count()).where(alerts.c.found_by == sweep, alerts.c.confirmation.is_not(None))
    return tx.scalar(rerun) or 0


def origin(tx: Transaction, result_uid: str) -> Origin | None:
    """None for a result that was not measured here."""
    query = (
        select_as(Origin, sweeps, results, series, jobs, project=series.c.project)
        .select_from(results.join(series).join(sweeps, sweeps.c.uid == results.c.sweep).join(jobs, _OF_JOB))
        .where(results.c.uid == result_uid, results.c.source == "measured", results.c.restored_by.is_(None))
    )
    return fetch(tx, query).first()
