"""What a team wants to know in the morning."""

from collections import Counter
from datetime import timedelta
from functools import partial
from itertools import takewhile
from typing import get_args

from fastapi import APIRouter, Request, Response

from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.alerts import triage
from benchfleet.coordinator.devices import fleet
from benchfleet.coordinator.results import reports, upcoming
from benchfleet.coordinator.schedules import management
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Viewer
from benchfleet.web.exports import Every, csv_reply
from benchfleet.web.rendering import page
from benchfleet_contract.alerts import AlertQuery, IncidentQuery
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.sweeps import JobState

router = APIRouter()
_DAY = timedelta(days=1)
_FIRST = PageRequest(50)
_NEXT_JOBS = 8
_LATEST_INCIDENTS = PageRequest(8)
_IN_SERVICE = ("idle", "busy", "reserved")
_STATES = get_args(JobState)


@router.get("/")
def overview(request: Request, lab: Lab, _: Viewer, format: str = "") -> Response:
    since = lab.now() - _DAY
    if format == "csv":
        recent = takewhile(lambda sweep: sweep.created_at >= since, Every(partial(reports.list_sweeps, lab)))
        rows = (
            [s.id, s.name, s.submitter, s.created_at.isoformat(), *map(s.counts.get, _STATES)] for s in recent
        )
        return csv_reply("overview", ["id", "name", "submitter", "created_at", *_STATES], rows)
    latest = reports.list_sweeps(lab, _FIRST)
    sweeps = [sweep for sweep in latest.items if sweep.created_at >= since]
    devices = fleet.list_devices(lab, [])
    faults = Counter(fault.device for fault in fleet.recent_faults(lab, _DAY, 1000))
    return page(
        request,
        "overview.html",
        is_empty=not latest.items and not reports.list_results(lab, ResultQuery(), PageRequest(1)).items,
        sweeps=sweeps,
        more_sweeps=latest.next_cursor is not None and len(sweeps) == len(latest.items),
        incidents=triage.list_incidents(lab, IncidentQuery(state="open"), _LATEST_INCIDENTS).items,
        open_incidents=triage.count(lab, IncidentQuery(state="open")).get("open", 0),
        open_alerts=triage.count(lab, AlertQuery(state="open")).get("open", 0),
        running=reports.list_jobs(lab, None, "running", _FIRST),
        queued=reports.list_jobs(lab, None, "queued", _FIRST, with_reasons=False),
        upcoming=upcoming.next_jobs(lab, _NEXT_JOBS),
        schedules=management.listing(lab),
        devices=devices,
        in_service=sum(each.shown_state in _IN_SERVICE for each in devices),
        troubled=[
            each
            for each in devices
            if each.shown_state not in _IN_SERVICE or each.health_warning or faults[each.name]
        ],
        faults=faults,
    )
