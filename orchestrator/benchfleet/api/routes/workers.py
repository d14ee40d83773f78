from contextlib import suppress
from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Path, Request
from pydantic import ValidationError

from benchfleet.api.dependencies import Lab, Worker
from benchfleet.coordinator.attempts import steps
from benchfleet.coordinator.devices import heartbeats
from benchfleet_contract.attempts import Assignment, Greeting, Heartbeat, HeartbeatReply, Steps
from benchfleet_contract.base import Name
from benchfleet_contract.commands import ProgramOutput
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.transfer import Entry

router = APIRouter(prefix=API_PREFIX, tags=["workers (private)"])

WorkerName = Annotated[str, Path(pattern=r"^[A-Za-z0-9._-]{1,100}$")]


async def _same_protocol(request: Request, _: Worker) -> None:
    """Ahead of validation, since another protocol's heartbeat may have any other fields."""
    with suppress(ValidationError):
        heartbeats.require_protocol(Greeting.model_validate_json(await request.body()))


@router.post("/workers/{name}/heartbeat", dependencies=[Depends(_same_protocol)])
def heartbeat(lab: Lab, caller: Worker, name: WorkerName, beat: Heartbeat) -> HeartbeatReply:
    return heartbeats.beat(lab, caller, name, beat)


@router.post("/attempts/steps")
async def take_steps(request: Request, lab: Lab, caller: Worker, body: Steps) -> list[Assignment]:
    """All are taken, or none. The reply has an assignment for each start."""
    return await run_sync(steps.take_steps, lab, caller, body.steps, limiter=request.app.state.step_threads)


@router.post("/attempts/output")
def read_output(lab: Lab, caller: Worker, attempt: Name, body: ProgramOutput) -> list[Entry]:
    """The benchmarks in what one run of a paired command printed. Nothing is stored."""
    return steps.read_output(lab, caller, attempt, body)
