"""Incidents and alerts, and what people decide about them."""

from datetime import UTC, date, datetime, time
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from benchfleet.api.dependencies import Lab, Paging
from benchfleet.coordinator.alerts import triage
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Submitter, Viewer
from benchfleet.web.exports import Every, export
from benchfleet.web.listings import Format, addresses, history_address, see
from benchfleet.web.rendering import page
from benchfleet_contract.alerts import (
    Alert,
    AlertChange,
    AlertQuery,
    AlertState,
    Incident,
    IncidentQuery,
    IncidentState,
)
from benchfleet_contract.base import Name
from benchfleet_contract.metrics import MetricName

router = APIRouter()

_MOST_INCIDENTS = 20


def _filters(
    name: str = "",
    project: str = "",
    device: str = "",
    metric: Annotated[MetricName | Literal[""], Query()] = "",
    since: date | Literal[""] = "",
) -> IncidentQuery:
    return IncidentQuery(
        name=name.strip() or None,
        project=project.strip() or None,
        device=[device] if device.strip() else [],
        metric=metric or None,
        since=datetime.combine(since, time(), UTC) if since else None,
    )


Filters = Annotated[IncidentQuery, Depends(_filters)]


def _with_history(alert: Alert) -> tuple[Alert, str]:
    return alert, history_address(alert, alert.branch, None if alert.statistic else alert.metric)


@router.get("/alerts")
def list_alerts(
    request: Request,
    lab: Lab,
    _: Viewer,
    paging: Paging,
    filters: Filters,
    state: AlertState | Literal[""] = "",
    shown_as: Format = "html",
) -> Response:
    filters = filters.model_copy(update={"state": state or None})
    query = AlertQuery.model_validate(filters.model_dump())
    if shown_as == "csv":
        return export("alerts", Alert, Every(partial(triage.list_alerts, lab, query)))
    found = triage.list_alerts(lab, query, paging)
    return page(
        request,
        "alerts.html",
        incidents=None
        if paging.cursor
        else triage.list_incidents(lab, filters, PageRequest(_MOST_INCIDENTS)),
        alerts=[*map(_with_history, found.items)],
        form={key: request.query_params.get(key, "") for key in IncidentQuery.model_fields},
        view=request.url.query,
        links=addresses(request, found.next_cursor),
    )


@router.get("/alerts/{alert_id}")
def show_alert(request: Request, lab: Lab, _: Viewer, alert_id: Name) -> Response:
    alert, history = _with_history(triage.one_alert(lab, alert_id))
    return page(request, "alert.html", alert=alert, history=history)


@router.post("/alerts/{alert_id}")
def change_alert(
    request: Request,
    lab: Lab,
    caller: Submitter,
    alert_id: Name,
    state: Annotated[AlertState, Form()],
    back: Literal["list", "alert", "incident"] = "list",
) -> Response:
    """The address carries the list's filters, so that it leads back to the same view."""
    (alert,) = triage.change_alerts(lab, caller, AlertChange(ids=[alert_id], state=state))
    if back == "list":
        view = f"?{request.url.query}" if request.url.query else ""
        return see(f"/alerts{view}#alert-{alert.id}")
    is_listed = back == "incident" and (alert.supported or state != "open")
    return see(f"/incidents/{alert.incident}#alert-{alert.id}" if is_listed else f"/alerts/{alert.id}")


@router.get("/incidents")
def list_incidents(
    request: Request,
    lab: Lab,
    _: Viewer,
    paging: Paging,
    filters: Filters,
    state: IncidentState | Literal[""] = "",
    shown_as: Format = "html",
) -> Response:
    listing = partial(triage.list_incidents, lab, filters.model_copy(update={"state": state or None}))
    if shown_as == "csv":
        return export("incidents", Incident, Every(listing))
    found = listing(paging)
    return page(request, "incidents.html", incidents=found.items, links=addresses(request, found.next_cursor))


@router.get("/incidents/{incident_id}")
def show_incident(
    request: Request, lab: Lab, _: Viewer, paging: Paging, incident_id: Name, shown_as: Format = "html"
) -> Response:
    incident = triage.one_incident(lab, incident_id)
    listing = partial(triage.list_alerts, lab, AlertQuery(incident=incident.id))
    if shown_as == "csv":
        return export(f"incident-{incident.id}", Alert, Every(listing))
    found = listing(paging)
    return page(
        request,
        "incident.html",
        incident=incident,
        alerts=[*map(_with_history, found.items)],
        links=addresses(request, found.next_cursor),
    )


@router.post("/incidents/{incident_id}")
def change_incident(
    lab: Lab, caller: Submitter, incident_id: Name, state: Annotated[AlertState, Form()]
) -> Response:
    changed = triage.change_incidents(lab, caller, AlertChange(ids=[incident_id], state=state))
    return see(f"/incidents/{changed[0].id}" if changed else "/alerts")
