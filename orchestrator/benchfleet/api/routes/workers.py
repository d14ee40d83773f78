from typing import Annotated

from fastapi import APIRouter, Path

from benchfleet.api.dependencies import Lab, Worker
from benchfleet.coordinator import heartbeats, lifecycle
from benchfleet_contract.attempts import Assignment, Heartbeat, HeartbeatReply, Outcome, PhaseReports

router = APIRouter(tags=["workers (private)"])

WorkerName = Annotated[str, Path(pattern=r"^[A-Za-z0-9._-]{1,100}$")]


@router.post("/workers/{name}/heartbeat")
def heartbeat(lab: Lab, caller: Worker, name: WorkerName, beat: Heartbeat) -> HeartbeatReply:
    return heartbeats.beat(lab, caller, name, beat)


@router.post("/attempts/{attempt}/start")
def start_attempt(lab: Lab, caller: Worker, attempt: str) -> Assignment:
    return lifecycle.start(lab, caller, attempt)


@router.post("/attempts/{attempt}/phases", status_code=204)
def enter_phases(lab: Lab, caller: Worker, attempt: str, reports: PhaseReports) -> None:
    lifecycle.enter_phases(lab, caller, attempt, reports.phases)


@router.post("/attempts/{attempt}/finish", status_code=204)
def finish_attempt(lab: Lab, caller: Worker, attempt: str, outcome: Outcome) -> None:
    lifecycle.finish(lab, caller, attempt, outcome)
