"""The fleet as it is now, its health checks and its recent faults."""

from datetime import timedelta
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.devices import fleet, retiring
from benchfleet.coordinator.health.checks import list_checks
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Admin, Viewer
from benchfleet.web.exports import Every, export
from benchfleet.web.listings import see
from benchfleet.web.rendering import page
from benchfleet_contract.base import Name, Text
from benchfleet_contract.devices import Device, DeviceChange, HealthCheck, Replacement, Retirement

router = APIRouter()
_MOST_FAULTS = 100
_MOST_CHECKS = 50


@router.get("/devices")
def list_devices(
    request: Request,
    lab: Lab,
    _: Viewer,
    format: str = "",
    checks_of: Name | None = None,
    rows: Literal["devices", "checks"] = "devices",
) -> Response:
    if format == "csv" and rows == "checks":
        return export("health-checks", HealthCheck, Every(partial(list_checks, lab, checks_of)))
    devices = fleet.list_devices(lab, [])
    if format == "csv":
        return export("devices", Device, devices)
    faults = fleet.recent_faults(lab, timedelta(days=7), _MOST_FAULTS)
    return page(
        request,
        "devices.html",
        devices=devices,
        retired=fleet.list_devices(lab, ["state=retired"]),
        checks=list_checks(lab, checks_of, PageRequest(_MOST_CHECKS)),
        checks_of=checks_of,
        checks_run=lab.check_interval is not None,
        faults=faults,
        most_faults=_MOST_FAULTS,
    )


@router.post("/devices")
def drain_or_resume(
    lab: Lab, caller: Admin, name: Annotated[str, Form()], drained: Annotated[bool, Form()]
) -> Response:
    fleet.change_device(lab, caller, name, DeviceChange(drained=drained))
    return see("/devices")


@router.post("/devices/retire")
def retire_or_replace(
    lab: Lab,
    caller: Admin,
    name: Annotated[Name, Form()],
    new: Annotated[Name | None, Form()] = None,
    reason: Annotated[Text | None, Form()] = None,
) -> Response:
    if new:
        retiring.replace(lab, caller, name, Replacement(new=new, reason=reason))
    else:
        retiring.retire(lab, caller, name, Retirement(reason=reason))
    return see("/devices")
