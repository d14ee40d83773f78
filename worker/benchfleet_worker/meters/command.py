"""A program that prints watts, one reading a line, as a bench supply's does."""

import os
import re
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

from pydantic import Field, model_validator

from benchfleet_worker.faults import LabFault
from benchfleet_worker.meters import MeterError, PowerMeter, PowerOptions, Reading
from benchfleet_worker.transports.base import Command, Conversation
from benchfleet_worker.transports.pipes import LocalProcess, spawn

_WATTS = re.compile(rb"\s*(\+?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*W?\s*\n")
_MOST_WATTS = 1e6  # An instrument out of range answers 9.9E37.
_TOGETHER_S, _GRACE_S = 0.02, 1.0
# The program's input would not tell it that the worker has died, so a watcher reads it.
_WATCHED = """exec 3<&0
{ trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 1; kill -KILL 0; } >/dev/null 2>&1 &
exec /bin/sh -c "$1" </dev/null 3<&-"""


class PrintedWatts:
    """Lines that arrive together were held in a buffer, so their mean stands for the time since the last."""

    def __init__(self, program: Conversation) -> None:
        self._program = program
        self._readings: list[Reading] = []
        self._junk = b""
        self._reader = threading.Thread(target=self._read, name="meter", daemon=True)
        self._reader.start()

    def readings(self) -> Sequence[Reading]:
        if not self._reader.is_alive():
            said = self._program.stderr().strip().rpartition("\n")[2] or self.junk
            raise MeterError(f"its program ended early{f': {said[-300:]}' if said else ''}")
        return self._readings[:]

    @property
    def junk(self) -> str:
        """The last line that was no reading."""
        return self._junk.decode(errors="replace").strip()

    def _read(self) -> None:
        since, first_at, last_at = None, 0.0, 0.0
        together: list[float] = []
        with suppress(LabFault):
            while (line := self._program.read_line(_TOGETHER_S if together else 1)) != b"":
                now = time.monotonic()
                if together and now - first_at > _TOGETHER_S:
                    if since is not None:
                        self._readings.append(Reading(since, last_at, fmean(together)))
                    since, together = last_at, []
                if line and (found := _WATTS.fullmatch(line)) and (watts := float(found[1])) < _MOST_WATTS:
                    first_at, last_at = first_at if together else now, now
                    together.append(watts)
                elif line and line.strip():
                    self._junk = line[:100]


class _Options(PowerOptions):
    run: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _from_a_line(cls, given: Any) -> Any:
        return {"run": given} if isinstance(given, str) else given


class CommandMeter(PowerMeter):
    """It runs on the worker's host, whatever the device."""

    Options = _Options
    covers = "what the meter's program reads"
    lag_s = 1.0

    def open(self) -> None:
        env = {**os.environ, "TERM": "dumb", "NO_COLOR": "1", "PYTHONUNBUFFERED": "1"}
        # Most programs hold their output back unless it goes to a terminal.
        program = spawn(Command(["/bin/sh", "-c", _WATCHED, "sh", self.options.run], env), on_terminal=True)
        self.held.callback(_end, program)
        self._printed = PrintedWatts(program)

    def readings(self) -> Sequence[Reading]:
        return self._printed.readings()

    def why_silent(self) -> str:
        junk = self._printed.junk
        return f"A line must hold only watts, unlike {junk!r}" if junk else ""


def _end(program: LocalProcess) -> None:
    """TERM comes first, so that it can release its instrument."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(program.pid, signal.SIGTERM)
    deadline = time.monotonic() + _GRACE_S
    while time.monotonic() < deadline and program.read_line(_TOGETHER_S) != b"":
        pass
    program.kill()
