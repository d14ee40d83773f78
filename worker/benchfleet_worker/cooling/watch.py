"""A device's conditions over one run."""

import time
from collections.abc import Callable
from contextlib import suppress

from benchfleet_contract.conditions import Conditions, RunConditions, competing_load, stolen_load
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.results import Caveat
from benchfleet_worker.faults import LabFault

INTERVAL_S, _LEAST_REMOTE_INTERVAL_S = 1.0, 10.0
MAX_READINGS = 32


def interval_for(reads_quietly: bool, kind: DeviceKind, sustained_s: float | None) -> float | None:
    """A reading is work for a phone or a board, so only a sustained run gets any, and then few.

    A remote GPU gets none: its reading would take the agent's work for a rival's.
    """
    if reads_quietly:
        return INTERVAL_S
    if not sustained_s or kind == "gpu":
        return None
    return max(_LEAST_REMOTE_INTERVAL_S, sustained_s / MAX_READINGS)


class Watch:
    """It begins as the cool-down ends."""

    def __init__(
        self,
        read: Callable[[], Conditions],
        interval_s: float | None,
        start: RunConditions,
        cooldown_s: float,
        caveats: list[Caveat],
        *,
        is_sustained: bool = False,
    ) -> None:
        """With no `interval_s`, the device is left alone until the run is over."""
        self.cooldown_s, self.caveats = cooldown_s, caveats
        self._sense, self._interval_s, self._start, self._is_sustained = read, interval_s, start, is_sustained
        self._began = self._read_at = time.monotonic()
        self._during: list[Conditions] = []
        self._taken = 0
        self._stride = 1

    def meanwhile(self) -> None:
        """To be called often during the run."""
        if self._interval_s is not None and time.monotonic() - self._read_at >= self._interval_s:
            with suppress(LabFault):  # If the link is lost, the run will say so.
                self._keep(self._read().model_copy(update={"cpu": None}))
            self._read_at = time.monotonic()

    def finish(self) -> RunConditions:
        """To be called while the agent still lives, so that its CPU time can be told from others'."""
        found: dict[str, object] = {"during": tuple(self._during)}
        with suppress(LabFault):  # The samples are in, and worth keeping.
            found["after"] = after = self._read()
            if before := self._start.before:
                found["competing_load"] = competing_load(before, after)
                found["stolen_load"] = stolen_load(before, after)
        return self._start.model_copy(update=found)

    def _read(self) -> Conditions:
        elapsed_s = round(time.monotonic() - self._began, 3) if self._is_sustained else None
        return self._sense().model_copy(update={"elapsed_s": elapsed_s})

    def _keep(self, reading: Conditions) -> None:
        """A long run keeps the worst reading of each equal stretch, so no throttling is thinned away."""
        kept = self._during
        if self._taken == self._stride * MAX_READINGS:
            kept[:] = [max(pair, key=_strain) for pair in zip(kept[::2], kept[1::2], strict=True)]
            self._stride *= 2
        if self._taken % self._stride:
            kept[-1] = max(kept[-1], reading, key=_strain)
        else:
            kept.append(reading)
        self._taken += 1


def _strain(reading: Conditions) -> tuple[bool, bool, int, float]:
    others = bool(reading.others_computing), reading.other_processes or 0
    return bool(reading.throttled), *others, reading.temperature_c or 0.0
