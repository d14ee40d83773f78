from collections.abc import Sequence

from fastapi import APIRouter, Response

from benchfleet.api.dependencies import Lab, Paging, Reader, Submitter, paged
from benchfleet.coordinator.schedules import management
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.schedules import Firing, Schedule, ScheduleChange, ScheduleRequest
from benchfleet_contract.sweeps import Sweep

router = APIRouter(prefix=API_PREFIX, tags=["schedules"])


@router.get("/model-folders")
def model_folders(lab: Lab, _: Submitter) -> list[str]:
    """The folders whose files the coordinator reads for anyone's schedule."""
    return lab.sources.folder_spellings()


@router.post("/schedules")
def add_schedule(lab: Lab, caller: Submitter, request: ScheduleRequest) -> Schedule:
    return management.add(lab, caller, request)


@router.get("/schedules")
def list_schedules(lab: Lab, _: Reader) -> list[Schedule]:
    return management.listing(lab)


@router.get("/schedules/{name}")
def get_schedule(lab: Lab, _: Reader, name: str) -> Schedule:
    return management.one(lab, name)


@router.patch("/schedules/{name}")
def change_schedule(lab: Lab, caller: Submitter, name: str, change: ScheduleChange) -> Schedule:
    return management.change(lab, caller, name, change)


@router.delete("/schedules/{name}", status_code=204)
def remove_schedule(lab: Lab, caller: Submitter, name: str) -> None:
    """Its sweeps and results stay."""
    management.remove(lab, caller, name)


@router.post("/schedules/{name}/run")
def run_schedule(lab: Lab, caller: Submitter, name: str) -> Sweep:
    """Fire it now. The reply comes once its sources have been fetched."""
    return management.run(lab, caller, name)


@router.get("/schedules/{name}/firings")
def list_firings(lab: Lab, _: Reader, name: str, page: Paging, response: Response) -> Sequence[Firing]:
    return paged(response, management.firings(lab, name, page))
