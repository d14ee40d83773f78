"""A lock that threads get in the order that they asked. Python's own lets its last holder take it again."""

import threading
from collections import deque


class FairLock:
    def __init__(self) -> None:
        self._changing = threading.Lock()
        self._turns: deque[threading.Lock] = deque()
        """The holder's, and then those of the threads that wait."""

    def __enter__(self) -> None:
        turn = threading.Lock()
        try:
            with self._changing:
                if self._turns:
                    turn.acquire()
                self._turns.append(turn)
            turn.acquire()
        except BaseException:  # A signal must not leave a turn that nobody takes.
            self._leave(turn)
            raise

    def __exit__(self, *_: object) -> None:
        self._leave(self._turns[0])

    def _leave(self, turn: threading.Lock) -> None:
        with self._changing:
            if turn in self._turns:
                was_first = turn is self._turns[0]
                self._turns.remove(turn)
                if was_first and self._turns:
                    self._turns[0].release()
