from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchfleet.api.bodies import LargeJsonRoute
from benchfleet.api.dependencies import Lab, LongPaging, Paging, Reader, Submitter, paged
from benchfleet.coordinator import alerts
from benchfleet.coordinator.results import transfer
from benchfleet.coordinator.schedules import carrying
from benchfleet_contract.batches import Batch
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.transfer import (
    CarriedAlert,
    CarriedSchedule,
    Entry,
    LabMetadata,
    ListedImport,
    Receipt,
)

router = APIRouter(prefix=API_PREFIX, tags=["transfer"], route_class=LargeJsonRoute)


@router.post("/imports")
def import_batch(lab: Lab, caller: Submitter, batch: Batch) -> Receipt:
    """Store the results whose ids are new."""
    return transfer.store_batch(lab, batch, caller.name, caller.token_id)


@router.post("/imports/surroundings", status_code=204)
def import_lab_metadata(lab: Lab, caller: Submitter, carried: LabMetadata) -> None:
    """Only an admin's brings devices into the lab."""
    transfer.restore_lab_metadata(lab, caller, carried)


@router.post("/imports/schedule")
def import_schedule(lab: Lab, caller: Submitter, schedule: CarriedSchedule) -> str | None:
    """It arrives paused. The reply says what became of it, or is null if the lab has one of that name."""
    return carrying.restore(lab, caller, schedule)


@router.post("/imports/finish", status_code=204)
def finish_importing(lab: Lab, _: Submitter) -> None:
    """Answers once alerts are up to date."""
    alerts.refresh(lab)


@router.get("/imports")
def list_imports(lab: Lab, _: Reader, page: Paging, response: Response) -> Sequence[ListedImport]:
    return paged(response, transfer.list_imports(lab, page))


@router.get("/export/results", response_model=list[Entry])
def export_results(
    lab: Lab,
    _: Reader,
    query: Annotated[ResultQuery, Query()],
    page: LongPaging,
) -> Response:
    """In the order they were stored, with samples, hidden and excluded ones too. Each has a line."""
    found = transfer.export_results(lab, query, page)
    response = Response(b"[\n%b\n]" % b",\n".join(found.items), media_type="application/json")
    paged(response, found)
    return response


@router.get("/export/surroundings")
def export_lab_metadata(lab: Lab, _: Reader) -> LabMetadata:
    return transfer.export_lab_metadata(lab)


@router.get("/export/alerts")
def export_alerts(lab: Lab, _: Reader, page: Paging, response: Response) -> Sequence[CarriedAlert]:
    return paged(response, transfer.export_alerts(lab, page))


@router.get("/export/schedules")
def export_schedules(lab: Lab, caller: Reader) -> list[CarriedSchedule]:
    """The caller's own, or for an admin all."""
    return carrying.carried(lab, caller)
