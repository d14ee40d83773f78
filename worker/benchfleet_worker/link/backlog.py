"""Attempts' steps on their way to the coordinator: a few requests at a time, however many devices report."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from itertools import islice

from pydantic import JsonValue

from benchfleet_contract.attempts import MAX_STEPS_AT_ONCE, Step
from benchfleet_contract.errors import UnavailableError

# More would only queue on the coordinator, time out and be sent again.
_REQUESTS_AT_ONCE = 4
_FEWEST_TOGETHER = 8

Answers = dict[int, JsonValue]


class Backlog:
    """Whoever gets a turn sends its own step. If many wait behind it, theirs go in the same request."""

    def __init__(
        self, send_one: Callable[[Step], JsonValue], send_many: Callable[[list[Step]], Answers]
    ) -> None:
        """`send_many` gives the answers of the steps that were taken, by their place."""
        self._send_one, self._send_many = send_one, send_many
        self._turns = threading.Semaphore(_REQUESTS_AT_ONCE)
        self._lock = threading.Lock()
        self._waiting: dict[Future[JsonValue], Callable[[], Step]] = {}

    def send(self, step: Callable[[], Step], patience_s: float) -> JsonValue:
        """The step is asked for at the last moment, since an outcome holds ages."""
        answer: Future[JsonValue] = Future()
        with self._lock:
            self._waiting[answer] = step
        has_turn = self._turns.acquire(timeout=patience_s)
        try:
            with self._lock:
                if answer not in self._waiting:
                    carried = {}
                else:
                    carried = {answer: self._waiting.pop(answer)}
                    if has_turn and len(self._waiting) >= _FEWEST_TOGETHER:
                        others = list(islice(self._waiting, MAX_STEPS_AT_ONCE - 1))
                        carried |= {other: self._waiting.pop(other) for other in others}
            if carried and not has_turn:
                raise UnavailableError("The coordinator has not answered earlier requests")
            if len(carried) == 1:
                return self._send_one(step())
            if carried:
                self._carry(carried)
        finally:
            if has_turn:
                self._turns.release()
        try:
            return answer.result()
        except CancelledError:
            return self._send_one(step())

    def _carry(self, steps: dict[Future[JsonValue], Callable[[], Step]]) -> None:
        """An answer is cancelled if its step must be sent alone, which also tells why it is refused."""
        answers = list(steps)
        try:
            for place, value in self._send_many([step() for step in steps.values()]).items():
                answers[place].set_result(value)
        except UnavailableError as error:
            for answer in answers:
                answer.set_exception(error)
        finally:
            for answer in answers:
                answer.cancel()
