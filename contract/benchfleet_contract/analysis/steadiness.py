"""What a run's samples say against it. Without NumPy, which takes longer to import than this to run."""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise
from statistics import median
from typing import NamedTuple

from benchfleet_contract.results import Caveat

_MOST_EXAMINED, _MOST_BLOCKS = 1000, 12
_LEAST_FOR_SPREAD, _LEAST_FOR_DRIFT, _LEAST_FOR_TICK, _LEAST_FOR_TAIL = 4, 6, 10, 20
_TREND, _SHIFT_WITH_TREND, _SLOWDOWN_ALONE = math.log(1.09), math.log(1.05), math.log(1.12)
_STANDARD_ERRORS = 2.5
_MOST_SPREAD, _MOST_TAIL, _MOST_TICK = 0.25, 2.5, 0.05


class _Drift(NamedTuple):
    early_ms: float
    late_ms: float

    @property
    def slowed(self) -> bool:
        return self.late_ms > self.early_ms

    def caveat(self) -> Caveat:
        early, late = self
        figures = f"during the run, from {early:.4g} ms in its first third to {late:.4g} ms in its last"
        if self.slowed:
            message = (
                f"It slowed by {late / early - 1:.0%} {figures}. Let the device cool for longer (--cooldown) "
                "and stop other work on it, or measure the slowdown itself with --sustained."
            )
        else:
            message = (
                f"Its time fell by {1 - late / early:.0%} {figures}. "
                "Warm up for longer (--warmup), and stop other work on the device."
            )
        return Caveat(code="drift", message=message)


def sample_faults(
    samples_ms: Sequence[float], timer_resolution_ms: float | None, *, may_slow: bool = False
) -> list[Caveat]:
    examined = _thinned(samples_ms)
    ordered = sorted(examined)
    middle, tick = median(ordered), timer_resolution_ms or _apparent_tick(ordered)
    faults = []
    drift = _drift(examined)
    if drift and not (may_slow and drift.slowed) and abs(drift.late_ms - drift.early_ms) > 1.5 * tick:
        faults.append(drift.caveat())
    if middle == 0 or tick > _MOST_TICK * middle:
        clock = f"ticks every {tick:.3g} ms" if tick else "seldom ticked during a run"
        message = (
            f"The clock {clock}, too coarse for a median of {middle:.3g} ms. "
            "Time more work in each run, such as a larger batch, or use a finer clock."
        )
        faults.append(Caveat(code="coarse_timer", message=message))
    # Either of those spreads the samples too, which is no second fault.
    if not faults and (noise := _noise(_levelled(examined) if may_slow else ordered)):
        faults.append(noise)
    return faults


def can_show_steadiness(samples_ms: Sequence[float]) -> bool:
    """Too few for any rule to examine say nothing, but for three that agree, as a slow model gives."""
    if len(samples_ms) == _LEAST_FOR_SPREAD - 1:
        return max(samples_ms) - min(samples_ms) <= _MOST_SPREAD * median(samples_ms)
    return len(samples_ms) >= _LEAST_FOR_SPREAD


def recurring_slowdown(earlier_ms: Sequence[float], samples_ms: Sequence[float]) -> Caveat | None:
    """Once a run has slowed, half the evidence is enough, or a real slowdown would pass by luck."""
    earlier, later = (_drift(_thinned(each), strictness=0.5) for each in (earlier_ms, samples_ms))
    return later.caveat() if earlier and later and earlier.slowed and later.slowed else None


def lasting_slowdown(first_ms: Sequence[float], whole_ms: Sequence[float]) -> Caveat | None:
    """Of a run that was extended. A disturbance early on can hide a slowdown that its end still shows."""
    latest = _drift(_thinned(whole_ms[-len(first_ms) :]))
    return recurring_slowdown(first_ms, whole_ms) or (latest.caveat() if latest and latest.slowed else None)


def _thinned(samples_ms: Sequence[float]) -> Sequence[float]:
    # An odd step, so that samples that alternate are seen to.
    return samples_ms[:: len(samples_ms) // _MOST_EXAMINED | 1]


def _apparent_tick(ordered: Sequence[float]) -> float:
    """The power of ten that times were rounded to, if that left them a few neighbouring values; else 0."""
    distinct = sorted(set(ordered))
    if len(ordered) < _LEAST_FOR_TICK or not 1 < len(distinct) <= len(ordered) / 3:
        return 0.0
    step = min(later - earlier for earlier, later in pairwise(distinct))
    on_grid = all(abs(math.remainder(ms, step)) < step / 1000 for ms in distinct)
    return step if on_grid and abs(math.remainder(math.log10(step), 1)) < 1e-6 else 0.0


def _drift(samples_ms: Sequence[float], strictness: float = 1.0) -> _Drift | None:
    times = [ms for ms in samples_ms if ms > 0]
    count, third = len(times), len(times) // 3
    if count < _LEAST_FOR_DRIFT:
        return None
    drift = _Drift(median(times[:third]), median(times[-third:]))
    shift = (math.log(drift.late_ms) - math.log(drift.early_ms)) / strictness
    if abs(shift) < _SHIFT_WITH_TREND:
        return None
    logs = [math.log(ms) for ms in times]
    # For normal noise, the median step between neighbours is 0.954 standard deviations.
    deviation = median(abs(later - earlier) for earlier, later in pairwise(logs)) / 0.954
    chance = _STANDARD_ERRORS * deviation * math.sqrt(12 / count)
    trending = math.copysign(1, shift) * _trend(logs) / strictness > max(_TREND, chance)
    # The line ignores a short stretch at either end. A slow start is over, but a slow end may be heat.
    return drift if trending or shift > max(_SLOWDOWN_ALONE, chance) else None


def _blocks(values: Sequence[float], most: int) -> list[tuple[int, int]]:
    blocks = max(1, min(most, len(values)))
    return list(pairwise(len(values) * index // blocks for index in range(blocks + 1)))


def _trend(logs: Sequence[float]) -> float:
    """The rise over the whole run of Theil and Sen's line through the medians of consecutive blocks."""
    points = [((start + end) / 2, median(logs[start:end])) for start, end in _blocks(logs, _MOST_BLOCKS)]
    return median((y1 - y0) / (x1 - x0) for (x0, y0), (x1, y1) in combinations(points, 2)) * (len(logs) - 1)


def _levelled(samples_ms: Sequence[float]) -> list[float]:
    """In order of size, each over the median of its own stretch of the run."""
    levelled: list[float] = []
    for start, end in _blocks(samples_ms, min(_MOST_BLOCKS, len(samples_ms) // _LEAST_FOR_DRIFT)):
        if level := median(samples_ms[start:end]):
            levelled += (ms / level for ms in samples_ms[start:end])
    return sorted(levelled)


def _noise(ordered: Sequence[float]) -> Caveat | None:
    count = len(ordered)
    if count < _LEAST_FOR_SPREAD:
        return None
    middle = median(ordered)
    spread = (ordered[-1 - count // 4] - ordered[count // 4]) / middle
    tail = ordered[-1 - count // 10] / middle
    if spread > _MOST_SPREAD:
        figures = f"The middle half of the samples spans {spread:.0%} of the median."
    elif count >= _LEAST_FOR_TAIL and tail > _MOST_TAIL:
        figures = f"A tenth of the samples took {tail:.1f} times the median or more."
    else:
        return None
    remedy = "Stop other work on the device, or try fewer --threads or one kind of --cores."
    return Caveat(code="noisy", message=f"{figures} {remedy}")
