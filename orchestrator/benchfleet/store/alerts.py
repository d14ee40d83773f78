"""Alerts. A step that is under its threshold has a row too, which nobody sees."""

from collections.abc import Collection, Mapping, Sequence
from datetime import UTC
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    ScalarSelect,
    bindparam,
    exists,
    func,
    or_,
    select,
    update,
)

from benchfleet.analysis import blame, commits, watched
from benchfleet.store.bulk import insert_all
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import random_id
from benchfleet.store.paging import Page, PageRequest, fetch_page
from benchfleet.store.rows import fetch, select_as
from benchfleet.store.series_identity import canonical
from benchfleet.store.series_queries import among, is_named
from benchfleet.store.tables import (
    alerts,
    devices,
    firings,
    incidents,
    jobs,
    result_labels,
    results,
    schedules,
    series,
    sweeps,
)
from benchfleet.store.tables.alerts import AlertRow
from benchfleet.store.tables.history import OfSeries
from benchfleet_contract.alerts import COMMIT, REPOSITORY, TIME, Alert, AlertQuery, Commits, IncidentQuery
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.metrics import Metric


class DescribedAlert(AlertRow, OfSeries):
    suspect: bool
    branch: str | None
    device_id: int | None
    shown_incident: str | None
    """Its own, or the one that its own is part of."""
    commit_before: str | None
    commit_after: str | None
    repository: str | None
    sweep_file: str | None
    model_source: str | None


def _label(result: Column[str], key: str) -> ScalarSelect[str]:
    labelled = select(result_labels.c.value).join_from(results, result_labels)
    return labelled.where(results.c.uid == result, result_labels.c.key == key).scalar_subquery()


_SUSPECT = exists().where(
    results.c.uid.in_([alerts.c.before_result, alerts.c.after_result]), results.c.validity == "suspect"
)
_SHOWN_INCIDENT = func.coalesce(incidents.c.part_of, alerts.c.incident)
_SWEEP_FILE = select(schedules.c.file).select_from(
    results.join(sweeps, sweeps.c.uid == results.c.sweep).join(firings).join(schedules)
)
_AFTER = results.c.uid == alerts.c.after_result
DESCRIBED = (
    select_as(
        DescribedAlert,
        alerts,
        series,
        suspect=_SUSPECT,
        device=devices.c.name,
        shown_incident=_SHOWN_INCIDENT,
        commit_before=_label(alerts.c.before_result, COMMIT),
        commit_after=_label(alerts.c.after_result, COMMIT),
        repository=_label(alerts.c.after_result, REPOSITORY),
        sweep_file=_SWEEP_FILE.where(_AFTER).scalar_subquery(),
        model_source=select(results.c.model_source).where(_AFTER).scalar_subquery(),
    )
    .join_from(alerts, series)
    .outerjoin(devices)
    .outerjoin(incidents, incidents.c.uid == alerts.c.incident)
)
_OWN = alerts.c.pool.is_(None)
_OF_SERIES = select(alerts).where(alerts.c.series_id == bindparam("series_id"), _OWN).order_by(alerts.c.id)
RAISED = _OWN & or_(
    alerts.c.supported, alerts.c.announced, alerts.c.triaged, alerts.c.confirmation.is_not(None)
)
COUNTS = or_(alerts.c.supported, alerts.c.state != "open")
"""What someone has settled stays in sight when its step is no longer found."""
_NEWS = (alerts.c.supported, alerts.c.state == "open", alerts.c.rerun.is_distinct_from("noise"))


def fields_of(row: DescribedAlert) -> dict[str, Any]:
    """Those of an `Alert`."""
    fields = row._asdict() | _size(row, row.before, row.after)
    statistic = row.statistic if row.metric == TIME else None
    return fields | {
        "id": row.uid,
        "metric": row.statistic,
        "statistic": statistic,
        "suspect": is_suspect(row),
        "incident": row.shown_incident,
        "commits": commits_of(row),
    }


def commits_of(row: DescribedAlert) -> Commits | None:
    before, after = row.commit_before, row.commit_after
    return (
        Commits.model_validate({"from": before, "to": after})
        if before and after and before != after
        else None
    )


def is_suspect(row: DescribedAlert) -> bool:
    return bool(row.suspect) and Metric(unit=row.unit).follows_speed(row.metric)


def _size(row: DescribedAlert, before: float, after: float) -> dict[str, float | None]:
    in_ms = {"before_ms": before, "after_ms": after} if row.unit == "ms" else {}
    return {"before": before, "after": after, "change_pct": watched.change_pct(before, after), **in_ms}


def as_alert(row: DescribedAlert, repository: str | None) -> Alert:
    """The row keeps the step as the history has it, to know it again by. `repository` is the lab's."""
    alert = Alert.model_validate(fields_of(row))
    if alert.commits:
        link = commits.compare_url(row.repository or repository, alert.commits)
        bisect = commits.bisect_command(alert, row.sweep_file, row.model_source)
        alert = alert.model_copy(update={"commits_url": link, "bisect": bisect})
    if not (alert.suspect and alert.confirmation and alert.confirmation.state == "confirmed"):
        return alert
    level, ratio = blame.shown(alert.confirmation.checks, alert.after / alert.before)
    before = level or alert.before
    return alert.model_copy(update=_size(row, before, before * ratio))


def add(tx: Transaction, **columns: object) -> None:
    add_all(tx, [columns])


def add_all(tx: Transaction, rows: Sequence[Mapping[str, object]]) -> None:
    fresh = {"state": "open", "announced": False, "triaged": False, "operators": []}
    insert_all(tx, alerts, [{"uid": random_id(8), **fresh, **columns} for columns in rows])


def change(tx: Transaction, row_id: int, **columns: object) -> None:
    tx.execute(update(alerts).where(alerts.c.id == row_id).values({"grouped": False, **columns}))


def of_series(tx: Transaction, series_id: int) -> Sequence[AlertRow]:
    return fetch(tx, _OF_SERIES, {"series_id": series_id}).all()


def matching(
    tx: Transaction, query: AlertQuery | IncidentQuery, device_ids: Collection[int] | None
) -> list[ColumnElement[bool]]:
    """What the query asks of an alert's series and metric."""
    conditions: list[ColumnElement[bool]] = []
    if query.name is not None:
        names = tx.scalars(select(series.c.name).join(alerts).distinct())
        conditions.append(series.c.name.in_([name for name in names if is_named(name, query.name)]))
    if query.metric is not None:
        conditions.append(or_(alerts.c.metric == query.metric, alerts.c.statistic == query.metric))
    if query.project is not None:
        conditions.append(series.c.project == canonical(query.project))
    if device_ids is not None:
        conditions.append(series.c.device_id.in_(device_ids))
    return conditions


def _listed(
    tx: Transaction, query: AlertQuery, device_ids: Collection[int] | None
) -> list[ColumnElement[bool]]:
    conditions = [_OWN, COUNTS, *matching(tx, query, device_ids)]
    if query.state is not None:
        conditions.append(alerts.c.state == query.state)
    if query.since is not None:
        conditions.append(alerts.c.changed_at >= query.since.replace(tzinfo=query.since.tzinfo or UTC))
    if query.series:
        conditions.append(among(tx, series.c.uid, query.series))
    if query.incident is not None:
        conditions.append(_SHOWN_INCIDENT.in_([query.incident]))
    return conditions


def listing(
    tx: Transaction, query: AlertQuery, device_ids: Collection[int] | None, page: PageRequest
) -> Page[DescribedAlert]:
    """The latest step first."""
    shown = DESCRIBED.where(*_listed(tx, query, device_ids))
    return fetch_page(tx, shown, [alerts.c.changed_at, alerts.c.id], page, descending=True)


def count_by_state(tx: Transaction, query: AlertQuery, device_ids: Collection[int] | None) -> dict[str, int]:
    counted = DESCRIBED.with_only_columns(alerts.c.state, func.count()).group_by(alerts.c.state)
    return dict(tx.execute(counted.where(*_listed(tx, query, device_ids))).all())


def set_state(
    tx: Transaction, row_ids: Collection[int], state: str, by: str | None, *, grouped: bool = False
) -> None:
    decided = {"state": state, "triaged": True, "triaged_by": by, "grouped": grouped}
    tx.execute(update(alerts).where(among(tx, alerts.c.id, row_ids)).values(decided))


def named(tx: Transaction, uids: Collection[str]) -> Sequence[DescribedAlert]:
    found = fetch(tx, DESCRIBED.where(alerts.c.uid.in_(uids), _OWN).order_by(alerts.c.id)).all()
    if missing := set(uids) - {alert.uid for alert in found}:
        raise NotFoundError(f"There is no alert {min(missing)!r}. `benchfleet alerts` lists them.")
    return found


def unannounced(tx: Transaction) -> Sequence[DescribedAlert]:
    return fetch(tx, DESCRIBED.where(~alerts.c.announced, *_NEWS).order_by(alerts.c.id)).all()


def ended_sweeps(tx: Transaction) -> set[str]:
    """Those that have brought an unannounced alert to light, and have no jobs left."""
    running = exists().where(
        sweeps.c.uid == alerts.c.found_by,
        jobs.c.sweep_id == sweeps.c.id,
        jobs.c.state.in_(["queued", "running"]),
    )
    ended = select(alerts.c.found_by).where(~alerts.c.announced, *_NEWS, ~running)
    return set(filter(None, tx.scalars(ended)))


def found_by(tx: Transaction, sweep: str) -> Sequence[DescribedAlert]:
    return fetch(tx, DESCRIBED.where(alerts.c.found_by == sweep, _OWN, *_NEWS)).all()
