"""Attempts' steps on their way to the coordinator: one request at a time, however many devices report."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Literal, NamedTuple, get_args

from pydantic import JsonValue

from benchfleet_contract.attempts import MAX_STEPS_AT_ONCE, Step
from benchfleet_contract.errors import AccessError, ConflictError, InputError

# A request that takes longer may be huge or lost, so the next one doesn't wait for it.
_LONGEST_WAIT_S = 1.0
# Unless the last was slow too: more requests would only slow a busy coordinator further.
_WAIT_OVER_LAST = 3

Answers = dict[str, JsonValue]
Kind = Literal["outcome", "phases", "start"]
"""In the order that they are sent: work in hand comes before new work."""


class _Waiting(NamedTuple):
    step: Callable[[], Step | None]
    timeout_s: float
    answer: Future[JsonValue]


class Backlog:
    def __init__(self, post: Callable[[list[Step], float], Answers]) -> None:
        """`post` takes steps and a timeout, and gives each start's assignment by its attempt."""
        self._post = post
        self._changing = threading.Lock()
        self._is_sending, self._last_took_s = False, 0.0
        self._waiting: dict[Kind, deque[_Waiting]] = {kind: deque() for kind in get_args(Kind)}

    def send(self, kind: Kind, step: Callable[[], Step | None], timeout_s: float) -> JsonValue:
        """The step is asked for at the last moment: an outcome holds ages, and a start may be called off."""
        waiting = _Waiting(step, timeout_s, Future())
        with self._changing:
            self._waiting[kind].append(waiting)
            if not self._is_sending:
                threading.Thread(target=self._send_all, name="backlog", daemon=True).start()
                self._is_sending = True
        return waiting.answer.result()

    def _send_all(self) -> None:
        while batch := self._next_batch():
            request = threading.Thread(target=self._carry, args=[batch], name="steps", daemon=True)
            request.start()
            request.join(max(_LONGEST_WAIT_S, _WAIT_OVER_LAST * self._last_took_s))

    def _next_batch(self) -> list[_Waiting]:
        batch: list[_Waiting] = []
        with self._changing:
            for line in self._waiting.values():
                batch += (line.popleft() for _ in range(min(len(line), MAX_STEPS_AT_ONCE - len(batch))))
            self._is_sending = bool(batch)
        return batch

    def _carry(self, batch: list[_Waiting]) -> None:
        """One step's refusal is that of all, so a refused batch is halved until each has its own answer."""
        began = time.monotonic()
        try:
            steps = [each.step() for each in batch]
            wanted = [step for step in steps if step]
            given = self._post(wanted, max(each.timeout_s for each in batch)) if wanted else {}
        except Exception as error:  # noqa: BLE001 - it is raised again in each attempt's own thread
            if batch[1:] and isinstance(error, InputError | AccessError | ConflictError):
                self._carry(batch[: len(batch) // 2])
                self._carry(batch[len(batch) // 2 :])
            else:
                for each in batch:
                    each.answer.set_exception(error)
        else:
            self._last_took_s = time.monotonic() - began
            for each, step in zip(batch, steps, strict=True):
                each.answer.set_result(given.get(step.attempt) if step else None)
