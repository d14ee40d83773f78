from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchfleet.api.dependencies import Admin, Lab, Paging, Reader, Submitter, paged
from benchfleet.coordinator.devices import fleet, reservations, retiring
from benchfleet.coordinator.health import checks
from benchfleet_contract.base import Name
from benchfleet_contract.devices import (
    MAX_USAGE_DAYS,
    USAGE_DAYS,
    Device,
    DeviceChange,
    DeviceDay,
    HealthCheck,
    Replacement,
    Reservation,
    Retirement,
)
from benchfleet_contract.http import API_PREFIX

router = APIRouter(prefix=f"{API_PREFIX}/devices", tags=["devices"])

Selectors = Annotated[
    list[str] | None, Query(description="Such as `kind=android,model=Pixel*`. One must match.")
]


@router.get("")
def list_devices(
    lab: Lab,
    _: Reader,
    selector: Selectors = None,
    usage_days: Annotated[
        int | None, Query(ge=1, le=MAX_USAGE_DAYS, description="Fill in `usage`, over this many days.")
    ] = None,
) -> list[Device]:
    return fleet.list_devices(lab, selector or [], usage_days)


@router.get("/usage")
def list_usage(
    lab: Lab,
    _: Reader,
    selector: Selectors = None,
    days: Annotated[int, Query(ge=1, le=MAX_USAGE_DAYS, description="Today is one of them.")] = USAGE_DAYS,
) -> list[DeviceDay]:
    """Each device's busy time, and its failed and suspect runs, day by day."""
    return fleet.list_usage(lab, selector or [], days)


@router.get("/checks")
def list_checks(
    lab: Lab, _: Reader, page: Paging, response: Response, device: Name | None = None
) -> Sequence[HealthCheck]:
    """Health checks, newest first."""
    return paged(response, checks.list_checks(lab, device, page))


@router.patch("/{name}")
def change_device(lab: Lab, caller: Admin, name: str, change: DeviceChange) -> Device:
    """Rename, label, drain or resume it."""
    return fleet.change_device(lab, caller, name, change)


@router.post("/{name}/retire")
def retire_device(lab: Lab, caller: Admin, name: str, wanted: Retirement) -> Device:
    """It gets no more jobs or checks, and keeps its history. Resuming it brings it back."""
    return retiring.retire(lab, caller, name, wanted)


@router.post("/{name}/replace")
def replace_device(lab: Lab, caller: Admin, name: str, wanted: Replacement) -> Device:
    """Retire it, and give its name, labels, history and queued jobs to `new`, which is returned."""
    return retiring.replace(lab, caller, name, wanted)


@router.post("/{name}/checks")
def check_device(lab: Lab, _: Submitter, name: str) -> HealthCheck:
    """Queue a health check ahead of the device's other jobs, unless one is pending."""
    return checks.check_now(lab, name)


@router.put("/{name}/reservation")
def reserve_device(lab: Lab, caller: Submitter, name: str, wanted: Reservation) -> Device:
    """Keep it for one submitter's jobs. Only an admin may name someone else, or replace their reservation."""
    return reservations.reserve(lab, caller, name, wanted)


@router.delete("/{name}/reservation")
def release_device(lab: Lab, caller: Submitter, name: str) -> Device:
    """Only an admin may end someone else's reservation."""
    return reservations.release(lab, caller, name)
