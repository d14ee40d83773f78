"""Schedules and their latest firings."""

from fastapi import APIRouter, Request, Response

from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.schedules import management
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Submitter, Viewer
from benchfleet.web.exports import export
from benchfleet.web.listings import Format, see
from benchfleet.web.rendering import page
from benchfleet_contract.schedules import Schedule, ScheduleChange

_LAST_FIRINGS = 7

router = APIRouter()


@router.get("/schedules")
def list_schedules(request: Request, lab: Lab, _: Viewer, shown_as: Format = "html") -> Response:
    schedules = management.listing(lab)
    if shown_as == "csv":
        return export("schedules", Schedule, schedules)
    latest = PageRequest(_LAST_FIRINGS)
    return page(
        request,
        "schedules.html",
        schedules=[(each, management.firings(lab, each.name, latest).items) for each in schedules],
    )


@router.post("/schedules/{name}/pause")
def pause_schedule(lab: Lab, caller: Submitter, name: str) -> Response:
    management.change(lab, caller, name, ScheduleChange(paused=True))
    return see("/schedules")


@router.post("/schedules/{name}/resume")
def resume_schedule(lab: Lab, caller: Submitter, name: str) -> Response:
    management.change(lab, caller, name, ScheduleChange(paused=False))
    return see("/schedules")


@router.post("/schedules/{name}/run")
def run_schedule(lab: Lab, caller: Submitter, name: str) -> Response:
    return see(f"/sweeps/{management.run(lab, caller, name).id}")


@router.post("/schedules/{name}/remove")
def remove_schedule(lab: Lab, caller: Submitter, name: str) -> Response:
    management.remove(lab, caller, name)
    return see("/schedules")
