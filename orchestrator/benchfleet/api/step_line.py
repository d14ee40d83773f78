"""Attempts' steps wait here, to be taken in groups. A thousand of them then hold up no heartbeat."""

from collections import deque
from collections.abc import Sequence

from anyio import Lock
from anyio.lowlevel import RunVar
from starlette.concurrency import run_in_threadpool

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.steps import Asked, read_report, take_together
from benchfleet_contract.attempts import MAX_STEPS_AT_ONCE, Assignment, Step

_lines: RunVar[tuple[Lock, deque[Asked]]] = RunVar("attempt steps")


async def take_one(lab: Coordinator, caller: Caller, step: Step) -> Assignment | None:
    [asked] = await take(lab, caller, [step])
    return asked.answer.result()


async def take(lab: Coordinator, caller: Caller, steps: Sequence[Step]) -> list[Asked]:
    """Returns once each has its answer."""
    own = [Asked(caller, step) for step in steps]
    for asked in own:
        if asked.step.outcome and asked.step.outcome.output:
            await run_in_threadpool(read_report, lab, asked)
    if (line := _lines.get(None)) is None:
        _lines.set(line := (Lock(), deque()))
    turn, waiting = line
    waiting.extend(own)
    async with turn:
        while not all(asked.answer.done() for asked in own):
            group = [waiting.popleft() for _ in range(min(len(waiting), MAX_STEPS_AT_ONCE))]
            await run_in_threadpool(take_together, lab, group)
    return own
