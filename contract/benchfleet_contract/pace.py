"""When a transfer is too slow to go on with. A timeout on each read never ends a server that drips."""

import socket
import threading
import time
from contextlib import suppress
from typing import Any, Self

from benchfleet_contract.errors import UnavailableError
from benchfleet_contract.limits import (
    LEAST_BYTES_PER_S,
    LEAST_LONG_RUN_BYTES_PER_S,
    MAX_FETCH_S,
    PACE_WINDOW_S,
)


class Pace:
    """As a context, it also cuts the connections given to `trace`, which ends a drip of headers too."""

    def __init__(self, failed: str) -> None:
        """`failed` starts its error's message."""
        self._failed = failed
        self._began = self._window_began = time.monotonic()
        self._bytes = self._bytes_before = 0
        self._verdict: str | None = None
        self._sockets: list[socket.socket] = []
        self._ended = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="pace", daemon=True)

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._watcher.join()
        for each in self._sockets:
            each.close()
        self._raise_verdict()  # A body of no stated length would seem to have ended.

    def trace(self, event: str, details: dict[str, Any]) -> None:
        """For httpcore's extension of that name. TLS takes the socket over, so a duplicate is kept."""
        if event.endswith("connect_tcp.complete"):
            self._sockets.append(details["return_value"].get_extra_info("socket").dup())

    def count(self, size: int) -> None:
        self._bytes += size
        if not self._watcher.is_alive():
            self._judge()
        self._raise_verdict()

    def _judge(self) -> None:
        now = time.monotonic()
        if now - self._window_began >= PACE_WINDOW_S:
            if (came := self._bytes - self._bytes_before) < LEAST_BYTES_PER_S * PACE_WINDOW_S:
                self._verdict = f"only {came:,} bytes came in {PACE_WINDOW_S:g} s"
            self._window_began, self._bytes_before = now, self._bytes
        if now - self._began > MAX_FETCH_S + self._bytes / LEAST_LONG_RUN_BYTES_PER_S:
            self._verdict = f"it has taken over {MAX_FETCH_S // 60} minutes"

    def _watch(self) -> None:
        while not self._ended.wait(PACE_WINDOW_S / 30):
            self._judge()
            for each in list(self._sockets) if self._verdict else ():
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)

    def _raise_verdict(self) -> None:
        if self._verdict:
            raise UnavailableError(f"{self._failed}: the server is too slow, as {self._verdict}") from None
