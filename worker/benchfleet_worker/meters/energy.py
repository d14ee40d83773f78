"""Which of a power meter's readings count, and the energy that they come to.

A run's energy is the mean power of the timed block times a run's mean time. So no reading at an edge of the
block is needed, where loading, the warm-up or idleness may show.
"""

import math
import threading
import time
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from benchfleet_worker.faults import Stopped
from benchfleet_worker.meters import MeterError, PowerMeter, Reading

SILENCE_S = 20.0
"""How long a meter may take to start, or to catch up."""
IDLE_S, SETTLE_S = 1.0, 4.0
_LEAST_READINGS, _LEAST_COVER = 10, 0.75
_STILL, _CLEARLY = 1.03, 1.1
_MOST_HIDDEN_LAG_S = 2.0
_END_GUARD_S = 0.1  # The agent's word that the block has ended comes late.


def period_s(readings: Sequence[Reading]) -> float:
    """Half the time lies in readings no longer than this."""
    lengths = sorted(each.until - each.since for each in readings)
    return lengths[bisect_left(list(accumulate(lengths)), sum(lengths) / 2)]


def within(readings: Sequence[Reading], since: float, until: float) -> list[Reading]:
    return [each for each in readings if since <= each.since and each.until <= until]


def mean_watts(readings: Sequence[Reading], until: float = math.inf) -> float:
    weights = [max(0, min(each.until, until) - each.since) for each in readings]
    return sum(each.watts * weight for each, weight in zip(readings, weights, strict=True)) / sum(weights)


def _arrival(readings: Sequence[Reading], rest_w: float, level_w: float) -> float | None:
    """When readings that start with the work have caught up with it. None if no delay shows."""
    if max(level_w, rest_w) <= _CLEARLY * min(level_w, rest_w):
        return None
    moves, halfway, nearly = (
        next(each.since for each in readings if (each.watts - rest_w) / (level_w - rest_w) >= share)
        for share in (0.1, 0.5, 0.98)
    )
    # A delay ends as the readings move, and an average within a few times its first half. A slower rise
    # is the device's own.
    return None if halfway == readings[0].since else min(nearly, moves + 4 * (halfway - moves))


class Recording:
    """One meter, from before a model is loaded until its timed block is over. Any step raises MeterError."""

    def __init__(self, meter: PowerMeter, stop: threading.Event) -> None:
        self._meter, self._stop = meter, stop
        self._rests: list[tuple[float, float]] = []
        self._readings: Sequence[Reading] = []
        self._period_s = 0.0

    @property
    def _lag_s(self) -> float:
        given: float | None = self._meter.options.lag
        return self._meter.lag_s if given is None else given

    @property
    def least_s(self) -> float:
        """The shortest block that it can measure."""
        return self._lag_s + max(self._meter.least_s, _LEAST_READINGS * self._period_s)

    @property
    def idle_w(self) -> float:
        """The lowest, since the wake of earlier work can only raise one."""
        return min(self._level_w(*rest) for rest in self._rests)

    def rest(self) -> None:
        """Leave the device idle until its power has stopped falling and is back at any earlier idle level."""
        began = time.monotonic()
        # A meter that has just started may not have settled.
        since = self._await((began if self._rests else self._await(began)) + self._lag_s)
        deadline, middle = since + SETTLE_S, self._await(since + IDLE_S / 2)
        while (until := self._await(middle + IDLE_S / 2)) < deadline:
            earlier_w, later_w = self._level_w(since, middle), self._level_w(middle, until)
            if earlier_w <= _STILL * later_w and not (self._rests and later_w > _CLEARLY * self.idle_w):
                break
            since, middle = middle, until
        self._rests.append((since, until))
        self._period_s = period_s(within(self._readings, began, until))

    def finish(self, woke: float, began: float, ended: float) -> None:
        """Wait for the readings of the block from `began` to `ended`, whose warm-up started at `woke`."""
        self._await(ended)
        self._meter.check()
        self._began, self._ended = began, ended - min(_END_GUARD_S, (ended - began) / 40)
        rest_w = self._level_w(*self._rests[-1])
        if not (block := within(self._readings, began, self._ended)):
            raise MeterError("it gave no reading during the timed loop")
        if self._meter.may_freeze and math.isclose(mean_watts(block), rest_w, rel_tol=0.01):
            raise MeterError("its reading did not move under load. If it is slow, raise its `lag`")
        level_w = mean_watts(block[-math.ceil(len(block) / 4) :])
        arrived = _arrival(within(self._readings, woke, self._ended), rest_w, level_w) or woke
        # A warm-up can leave the device idle for long, as while a GPU's kernels are compiled.
        self._seen_lag_s = min(arrived - woke, max(arrived - began, 0) + _MOST_HIDDEN_LAG_S)

    def watts(self, run_s: float, from_s: float = 0, to_s: float = math.inf) -> float:
        """The mean over a stretch of the block, in which a run takes `run_s`."""
        begins, ends = self._began + from_s, min(self._began + to_s, self._ended)
        since = begins + max(self._seen_lag_s, min(self._lag_s, (ends - begins) / 4))
        until = min(ends + self._seen_lag_s, self._ended)
        if until - since < (ends - begins) / 4:
            raise MeterError(f"its readings lag by {self._seen_lag_s:.1f} s. Set its `lag` above that")
        longest_s = max(1, 3 * self._period_s)
        used = [each for each in within(self._readings, since, until) if each.until - each.since < longest_s]
        if (
            sum(each.until - each.since for each in used)
            < _LEAST_COVER * (until - since) - 2 * self._period_s
        ):
            raise MeterError("it was silent for much of the timed loop")
        if len(used) < 2:
            raise MeterError(f"{ends - begins:.2g} s is too short for a reading every {self._period_s:.2g} s")
        # Power can vary within a slow run, so whole runs count.
        whole = (used[-1].until - used[0].since) // run_s if run_s else 0
        watts = mean_watts(used, used[0].since + whole * run_s if whole else math.inf)
        if not watts > 0 or min(each.watts for each in used) < 0:
            raise MeterError(f"it read {min(each.watts for each in used):.3g} W under load")
        return watts

    def _level_w(self, since: float, until: float) -> float:
        return mean_watts(within(self._readings, since, until))

    def _await(self, moment: float) -> float:
        """When the first reading ends that reaches the moment."""
        deadline, wait_s = moment + SILENCE_S, moment - time.monotonic()
        while not self._stop.wait(max(wait_s, 0)):
            self._readings = self._meter.readings()
            if found := [each.until for each in self._readings if each.until >= moment]:
                return found[0]
            if time.monotonic() > deadline:
                raise MeterError(f"it gave no reading for {SILENCE_S:g} s. {self._meter.why_silent()}")
            wait_s = 0.05
        raise Stopped
