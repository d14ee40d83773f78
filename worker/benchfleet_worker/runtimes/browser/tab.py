"""A browser's tab, as the Process that the agent protocol is spoken with."""

import queue
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.browser.server import PageServer

OPEN_WITHIN_S = 45.0
_LEAVE_WITHIN_S = 2.0
_LAST_WORDS_S = 0.5


class Browser(Protocol):
    silence: str
    """What to try when it never asks for the page."""

    def check(self, *, tab_gone: bool) -> None:
        """Raise a fault if it, or the link to it, has failed."""

    def log(self) -> str: ...

    def close(self, *, tab_stuck: bool) -> None:
        """Undo everything. Never raises."""


class Tab:
    def __init__(self, files: Mapping[str, Path], open_browser: Callable[[int, str], Browser]) -> None:
        """`open_browser` is given the server's port and the page's path."""
        self._server = PageServer(files)
        with ExitStack() as on_failure:
            on_failure.callback(self._server.close)
            self._browser = open_browser(self._server.port, self._server.entry)
            on_failure.pop_all()
        self.pid: int | None = getattr(self._browser, "pid", None)  # A phone's Chrome is not ours to count.
        self._deadline = time.monotonic() + OPEN_WITHIN_S
        self._killing = threading.Lock()
        self._killed = False

    def write(self, data: bytes) -> None:
        self._server.commands.put(data)

    def read_line(self, timeout_s: float) -> bytes | None:
        if self._killed:
            return b""
        gone = self._server.gone.is_set()
        try:
            return self._server.events.get(timeout=_LAST_WORDS_S if gone else max(timeout_s, 0))
        except queue.Empty:
            self._browser.check(tab_gone=gone)
        if gone:
            raise JobFault("The browser's tab was closed or crashed. It may have run out of memory.")
        if not self._server.connected.is_set() and time.monotonic() > self._deadline:
            waited = f"The browser did not open the page within {OPEN_WITHIN_S:g} s."
            raise JobFault(f"{waited} {self._browser.silence}")
        return None

    def exit_status(self) -> int | None:
        return None

    def stderr(self) -> str:
        return self._browser.log() + self._server.log

    def kill(self) -> None:
        with self._killing:
            if self._killed:
                return
            self._killed = True
            server = self._server
            is_open = server.connected.is_set() and not server.gone.is_set()
            server.commands.put(None)  # At the end of its commands, the page closes its tab.
            self._browser.close(tab_stuck=is_open and not server.left.wait(_LEAVE_WITHIN_S))
            server.close()
