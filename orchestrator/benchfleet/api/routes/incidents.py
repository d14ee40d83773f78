from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchfleet.api.dependencies import Lab, Paging, Reader, Submitter, paged
from benchfleet.coordinator.alerts import triage
from benchfleet_contract.alerts import AlertChange, Incident, IncidentQuery
from benchfleet_contract.base import Name
from benchfleet_contract.http import API_PREFIX

router = APIRouter(prefix=f"{API_PREFIX}/incidents", tags=["alerts"])


@router.get("")
def list_incidents(
    lab: Lab, _: Reader, query: Annotated[IncidentQuery, Query()], page: Paging, response: Response
) -> Sequence[Incident]:
    """The latest first. Ten say what they spared."""
    return paged(response, triage.list_incidents(lab, query, page, spared=10))


@router.patch("")
def change_incidents(lab: Lab, caller: Submitter, change: AlertChange) -> list[Incident]:
    """Acknowledge, dismiss or reopen them and their alerts, all or none."""
    return triage.change_incidents(lab, caller, change)


@router.get("/{incident_id}")
def get_incident(lab: Lab, _: Reader, incident_id: Name) -> Incident:
    """With what it spared. The id of one that was merged gives the one that it is part of."""
    return triage.one_incident(lab, incident_id)
