from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request
from pydantic import ValidationError

from benchfleet.api.dependencies import Lab, Worker
from benchfleet.api.step_line import take, take_one
from benchfleet.coordinator import heartbeats
from benchfleet_contract.attempts import (
    Assignment,
    Greeting,
    Heartbeat,
    HeartbeatReply,
    Outcome,
    PhaseReports,
    Step,
    Steps,
    StepsTaken,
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


@router.post("/attempts/{attempt}/start", response_model=Assignment)
async def start_attempt(
    lab: Lab, caller: Worker, attempt: Name, claim: Name | None = None
) -> Assignment | None:
    return await take_one(lab, caller, Step(attempt=attempt, claim=claim))


@router.post("/attempts/{attempt}/phases", status_code=204)
async def enter_phases(lab: Lab, caller: Worker, attempt: Name, reports: PhaseReports) -> None:
    await take_one(lab, caller, Step(attempt=attempt, phases=reports))


@router.post("/attempts/{attempt}/finish", status_code=204)
async def finish_attempt(lab: Lab, caller: Worker, attempt: Name, outcome: Outcome) -> None:
    await take_one(lab, caller, Step(attempt=attempt, outcome=outcome))


@router.post("/attempts/steps")
async def take_steps(lab: Lab, caller: Worker, backlog: Steps) -> StepsTaken:
    answers = [asked.answer for asked in await take(lab, caller, backlog.steps)]
    taken = {place: answer.result() for place, answer in enumerate(answers) if not answer.exception()}
    return StepsTaken(
        answers={place: each.model_dump(mode="json") if each else None for place, each in taken.items()}
    )
