"""Asking for leave at the last moment before a message goes out, when its receiver has been reached.

Apprise has no such step, but Python's HTTP and SMTP clients raise an audit event before each write.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from benchfleet_contract.errors import UnavailableError


class Gate:
    def __init__(self, may_send: Callable[[], bool]) -> None:
        self._may_send = may_send
        self.is_open = self.is_shut = False
        self.fault: UnavailableError | None = None

    def ask(self) -> bool:
        """The first answer stands."""
        if not (self.is_open or self.is_shut):
            self.is_shut = True  # Also if asking fails.
            self.is_open = self._may_send()
            self.is_shut = not self.is_open
        return self.is_open


_gate: ContextVar[Gate | None] = ContextVar("gate", default=None)


@contextmanager
def gated(plugin: object, may_send: Callable[[], bool]) -> Iterator[Gate]:
    """Within it, this thread's message leaves only if `may_send` agrees."""
    gate = Gate(may_send)
    if not {"requests", "smtplib"} & vars(sys.modules[type(plugin).__module__]).keys():
        gate.ask()  # Its writes may raise no event.
    _listen()
    token = _gate.set(gate)
    try:
        yield gate
    finally:
        _gate.reset(token)
    if gate.fault:
        raise gate.fault


@cache
def _listen() -> None:
    sys.addaudithook(_before_writing)


def _before_writing(event: str, arguments: tuple[Any, ...]) -> None:
    is_message = event == "http.client.send" or (
        event == "smtplib.send" and arguments[1].lower() == b"data\r\n"
    )
    if is_message and (gate := _gate.get()):
        try:
            gate.ask()
        except UnavailableError as error:  # Apprise would swallow it.
            gate.fault = error
        if gate.is_shut:
            raise ConnectionAbortedError("The message is left to another sender")
