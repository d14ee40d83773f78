"""Where attempts' steps wait their turn, so that a thousand of them hold up no heartbeat and no user."""

from collections.abc import Callable
from typing import TypeVar

from anyio import Semaphore
from anyio.lowlevel import RunVar
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

T = TypeVar("T")

# They all need the one writer's lock. A few at once keep it in use while one reads a long report.
_AT_ONCE = 3
_slots: RunVar[Semaphore] = RunVar("attempt steps")


async def in_turn(request: Request, step: Callable[[], T]) -> T:
    if (slots := _slots.get(None)) is None:
        _slots.set(slots := Semaphore(_AT_ONCE))
    has_to_wait = not slots.value
    async with slots:
        # A worker that has given up will ask again, and serving both would only deepen an overload.
        if has_to_wait and await request.is_disconnected():
            raise ClientDisconnect
        return await run_in_threadpool(step)
