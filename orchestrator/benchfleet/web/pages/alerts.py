"""Incidents and alerts, and what people decide about them."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from starlette.datastructures import URL

from benchfleet.analysis.levels import charted
from benchfleet.api.dependencies import Lab, Paging
from benchfleet.coordinator.alerts import triage
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.results import reports
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Submitter, Viewer
from benchfleet.web.exports import Every, export
from benchfleet.web.history_charts import Trend
from benchfleet.web.listings import Format, addresses, history_address, local_address, see
from benchfleet.web.pages.suggestions import Find
from benchfleet.web.rendering import page
from benchfleet_contract.alerts import (
    Alert,
    AlertQuery,
    AlertState,
    Incident,
    IncidentQuery,
    IncidentState,
)
from benchfleet_contract.base import Name
from benchfleet_contract.errors import ConflictError, InputError, NotFoundError
from benchfleet_contract.results import ResultQuery

router = APIRouter()

_MOST_INCIDENTS = 20
_MOST_AT_ONCE = 10_000
_MOST_CHARTED = 200
_DECIDED = "decided"

Decided = Annotated[AlertState, Form()]
Ticked = Annotated[list[Name] | None, Form()]


def _filters(
    find: Find,
    name: str = "",
    project: str = "",
    device: str = "",
    metric: str = "",
    since: str = "",
) -> IncidentQuery:
    return IncidentQuery.model_validate(
        {
            "name": find.name(name),
            "project": find.one("project", project),
            "device": find.devices(device),
            "metric": find.one("metric", metric),
            "since": since.strip() or None,
        }
    )


Filters = Annotated[IncidentQuery, Depends(_filters)]


def _with_history(alert: Alert) -> tuple[Alert, str]:
    return alert, history_address(alert, alert.branch, None if alert.statistic else alert.metric)


def _triage_page(
    request: Request,
    lab: Coordinator,
    template: str,
    alerts: Sequence[Alert],
    incident: Incident | None = None,
    **context: object,
) -> Response:
    """With who decided what, and the decision that has just been made."""
    view = request.url.remove_query_params(_DECIDED)
    decided = request.query_params.get(_DECIDED, "")
    return page(
        request,
        template,
        200,
        alerts=[*map(_with_history, alerts)],
        incident=incident,
        decisions=triage.decisions_about(lab, [each.id for each in (*alerts, incident) if each]),
        decided=triage.one_decision(lab, decided) if decided.isalnum() else [],
        view=view.query,
        back=urlencode({"back": f"{view.path}?{view.query}"}),
        **context,
    )


def _back_to(lab: Coordinator, back: str, decision: str, anchor: str = "") -> Response:
    address = URL(local_address(back, "/alerts"))
    if address.path.startswith("/incidents/"):
        try:
            triage.one_incident(lab, address.path.removeprefix("/incidents/"))
        except NotFoundError:  # Reopening one whose steps are no longer found leaves nothing of it.
            address = URL("/alerts")
    return see(str(address.include_query_params(**{_DECIDED: decision}).replace(fragment=anchor)))


def _of_alerts(filters: IncidentQuery, state: str) -> AlertQuery:
    return AlertQuery.model_validate(filters.model_dump() | {"state": state or None})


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
    query, filters = _of_alerts(filters, state), filters.model_copy(update={"state": state or None})
    if shown_as == "csv":
        return export("alerts", Alert, Every(partial(triage.list_alerts, lab, query)))
    found = triage.list_alerts(lab, query, paging)
    return _triage_page(
        request,
        lab,
        "alerts.html",
        found.items,
        alert_counts=triage.count(lab, query),
        incidents=None
        if paging.cursor
        else triage.list_incidents(lab, filters, PageRequest(_MOST_INCIDENTS)),
        incident_counts=triage.count(lab, filters),
        links=addresses(request, found.next_cursor),
    )


@router.post("/alerts")
def change_selected(
    lab: Lab,
    caller: Submitter,
    filters: Filters,
    state: Decided,
    alert: Ticked = None,
    incident: Ticked = None,
    matching: Annotated[int | None, Form(ge=0, le=_MOST_AT_ONCE)] = None,
    in_state: Annotated[AlertState | Literal[""], Query(alias="state")] = "",
    back: str = "",
) -> Response:
    """`matching` stands for every alert that the address's filters match, and is how many the person saw."""
    if matching:
        alert = [each.id for each in Every(partial(triage.list_alerts, lab, _of_alerts(filters, in_state)))]
        if len(alert) != matching:
            raise ConflictError(f"{len(alert)} alerts match by now, not {matching}. Nothing was changed.")
    if not (alert or incident):
        raise InputError("Nothing is ticked. Tick the incidents or alerts to change.")
    return _back_to(lab, back, triage.decide(lab, caller, state, alert or (), incident or ()))


@router.get("/alerts/{alert_id}")
def show_alert(request: Request, lab: Lab, _: Viewer, alert_id: Name) -> Response:
    alert = triage.one_alert(lab, alert_id)
    return _triage_page(request, lab, "alert.html", [alert], trend=_around(lab, alert))


def _around(lab: Coordinator, alert: Alert) -> Trend | None:
    """Its series until a month later, or until the change itself where a month's runs are too many."""
    try:
        series = str(reports.one_result(lab, alert.after_result)[0].series)
    except NotFoundError:
        return None
    changed = alert.reached_at or alert.changed_at
    for until in (changed + timedelta(days=30), changed + timedelta(seconds=1)):
        query = ResultQuery(series=[series], until=until)
        for results in reports.list_trends(lab, query, PageRequest(1), _MOST_CHARTED).items:
            if any(
                each.id == alert.after_result and each.value(alert.metric) is not None for each in results
            ):
                return Trend.of(results, charted(results, None if alert.statistic else alert.metric), [alert])
    return None


@router.post("/alerts/{alert_id}")
def change_alert(lab: Lab, caller: Submitter, alert_id: Name, state: Decided, back: str = "") -> Response:
    return _back_to(lab, back, triage.decide(lab, caller, state, alert_ids=[alert_id]), f"alert-{alert_id}")


@router.post("/decisions/{decision}/undo")
def undo(lab: Lab, caller: Submitter, decision: Name, back: str = "") -> Response:
    triage.undo(lab, caller, decision)
    return _back_to(lab, back, decision)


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
    query = filters.model_copy(update={"state": state or None})
    listing = partial(triage.list_incidents, lab, query)
    if shown_as == "csv":
        return export("incidents", Incident, Every(listing))
    found = listing(paging)
    return _triage_page(
        request,
        lab,
        "incidents.html",
        [],
        incidents=found.items,
        incident_counts=triage.count(lab, query),
        links=addresses(request, found.next_cursor),
    )


@router.get("/incidents/{incident_id}")
def show_incident(
    request: Request, lab: Lab, _: Viewer, paging: Paging, incident_id: Name, shown_as: Format = "html"
) -> Response:
    incident = triage.one_incident(lab, incident_id)
    query = AlertQuery(incident=incident.id)
    listing = partial(triage.list_alerts, lab, query)
    if shown_as == "csv":
        return export(f"incident-{incident.id}", Alert, Every(listing))
    found = listing(paging)
    return _triage_page(
        request,
        lab,
        "incident.html",
        found.items,
        incident,
        alert_counts=triage.count(lab, query),
        links=addresses(request, found.next_cursor),
    )


@router.post("/incidents/{incident_id}")
def change_incident(lab: Lab, caller: Submitter, incident_id: Name, state: Decided) -> Response:
    decision = triage.decide(lab, caller, state, incident_ids=[incident_id])
    return _back_to(lab, f"/incidents/{incident_id}", decision)
