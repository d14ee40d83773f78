from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchfleet.api.dependencies import Admin, Lab, Paging, Reader, Submitter, paged
from benchfleet.coordinator.alerts import confirming, triage
from benchfleet.coordinator.alerts.sending import Notifier
from benchfleet_contract.alerts import (
    TIME,
    Alert,
    AlertChange,
    AlertQuery,
    ConfirmationRequest,
    Delivery,
    Threshold,
)
from benchfleet_contract.base import Name
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.metrics import MetricName

router = APIRouter(prefix=f"{API_PREFIX}/alerts", tags=["alerts"])


@router.get("")
def list_alerts(
    lab: Lab, _: Reader, query: Annotated[AlertQuery, Query()], page: Paging, response: Response
) -> Sequence[Alert]:
    """The latest step first. A backlog of new results is searched in the background."""
    return paged(response, triage.list_alerts(lab, query, page))


@router.patch("")
def change_alerts(lab: Lab, caller: Submitter, change: AlertChange) -> list[Alert]:
    """Acknowledge, dismiss or reopen them, all or none."""
    return triage.change_alerts(lab, caller, change)


@router.post("/confirm")
def confirm_alerts(lab: Lab, _: Submitter, request: ConfirmationRequest) -> list[Alert]:
    """Queue their reruns, or take in those that have ended. It doesn't wait."""
    return confirming.confirm_asked(lab, request)


@router.get("/thresholds")
def list_thresholds(lab: Lab, _: Reader) -> list[Threshold]:
    return triage.list_thresholds(lab)


@router.put("/thresholds", status_code=204)
def set_threshold(lab: Lab, _: Submitter, threshold: Threshold) -> None:
    triage.set_threshold(lab, threshold)


@router.delete("/thresholds", status_code=204)
def remove_threshold(lab: Lab, _: Submitter, name: Name, metric: MetricName = TIME) -> None:
    triage.remove_threshold(lab, name, metric)


@router.post("/notify-test")
def test_notifications(lab: Lab, _: Admin) -> list[Delivery]:
    """Send a message to each address that the coordinator is configured with."""
    return Notifier(lab.notify_urls).test()


@router.get("/{alert_id}")
def get_alert(lab: Lab, _: Reader, alert_id: Name) -> Alert:
    return triage.one_alert(lab, alert_id)
