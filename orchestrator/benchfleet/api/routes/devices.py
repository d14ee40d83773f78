from typing import Annotated

from fastapi import APIRouter, Query

from benchfleet.api.dependencies import Admin, Lab, Reader
from benchfleet.coordinator import fleet
from benchfleet_contract.devices import Device, DeviceChange

router = APIRouter(prefix="/devices", tags=["devices"])


@router.get("")
def list_devices(lab: Lab, _: Reader, selector: Annotated[list[str] | None, Query()] = None) -> list[Device]:
    return fleet.list_devices(lab, selector or [])


@router.patch("/{name}")
def change_device(lab: Lab, _: Admin, name: str, change: DeviceChange) -> Device:
    """Rename, label, drain or resume it."""
    return fleet.change_device(lab, name, change)
