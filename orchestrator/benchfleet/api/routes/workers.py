from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request
from pydantic import ValidationError

from benchfleet.api.dependencies import Lab, Worker
from benchfleet.api.steps import in_turn
from benchfleet.coordinator import heartbeats, lifecycle
from benchfleet_contract.attempts import (
    Assignment,
    Greeting,
    Heartbeat,
    HeartbeatReply,
    Outcome,
    PhaseReports,
)
from benchfleet_contract.base import Name

router = APIRouter(tags=["workers (private)"])

WorkerName = Annotated[str, Path(pattern=r"^[A-Za-z0-9._-]{1,100}$")]


async def _same_protocol(request: Request, _: Worker) -> None:
    """Ahead of validation, since another protocol's heartbeat may have any other fields."""
    with suppress(ValidationError):
        heartbeats.require_protocol(Greeting.model_validate_json(await request.body()))


@router.post("/workers/{name}/heartbeat", dependencies=[Depends(_same_protocol)])
def heartbeat(lab: Lab, caller: Worker, name: WorkerName, beat: Heartbeat) -> HeartbeatReply:
    return heartbeats.beat(lab, caller, name, beat)


@router.post("/attempts/{attempt}/start")
async def start_attempt(
    request: Request, lab: Lab, caller: Worker, attempt: str, claim: Name | None = None
) -> Assignment:
    return await in_turn(request, lambda: lifecycle.start(lab, caller, attempt, claim))


@router.post("/attempts/{attempt}/phases", status_code=204)
async def enter_phases(
    request: Request, lab: Lab, caller: Worker, attempt: str, reports: PhaseReports
) -> None:
    await in_turn(request, lambda: lifecycle.enter_phases(lab, caller, attempt, reports.phases))


@router.post("/attempts/{attempt}/finish", status_code=204)
async def finish_attempt(request: Request, lab: Lab, caller: Worker, attempt: str, outcome: Outcome) -> None:
    await in_turn(request, lambda: lifecycle.finish(lab, caller, attempt, outcome))
