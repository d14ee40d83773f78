"""The steps that alerts need before the search can prove them: a jump tonight, and one on top of an alert."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median
from typing import Self

import numpy as np

from benchfleet.analysis.blame import margin
from benchfleet.analysis.change_points.evidence import QUIETEST, SUSTAINED, Floats, middle
from benchfleet.analysis.change_points.search import LEVEL_RESULTS, ChangePoint, find_steps, noise_of
from benchfleet_contract.results import SHORTEST_MS

LARGE_FACTOR, _LARGE_FACTOR_AT_CHANGE = 2, 1.5
SAME_STEP_RESULTS = 10
"""How far a step's point may move as its series grows."""

_LONGEST_JUMP = 5
_SPIKES_SHARE = 0.1
_GROWTH_SIGMAS = 2.5
_MAGNIFICATION, _LARGEST_LOG = 30, 300


@dataclass(frozen=True)
class SearchScale:
    """The search takes ratios. Values that reach zero get them from asinh, which is straight there."""

    typical: float | None
    """The values' usual size. None if they are all positive, and so are searched as they are."""

    @classmethod
    def of(cls, values: Sequence[float]) -> Self:
        if min(values, default=1) > SHORTEST_MS:
            return cls(None)
        sizes = [abs(value) for value in values if abs(value) > SHORTEST_MS]
        stretches = [(abs(value), len(list(repeats))) for value, repeats in groupby(values)]
        held = [size for size, length in stretches if size > SHORTEST_MS and length >= SUSTAINED]
        # With no noise to magnify, the least level sets the scale, or a rise to 1,000 would hide 0 to 1.
        return cls(min(held) if held and SUSTAINED * len(stretches) <= len(values) else median(sizes or [1]))

    def positive(self, value: float) -> float:
        return value if self.typical is None else math.exp(math.asinh(value / self.typical))

    def positives(self, values: list[float]) -> list[float]:
        return values if self.typical is None else [*map(self.positive, values)]

    def value(self, positive: float) -> float:
        if self.typical is None:
            return positive
        return float(f"{self.typical * math.sinh(math.log(positive)):.12g}")

    def ratio(self, before: float, after: float) -> float:
        return self.positive(after) / self.positive(before)


def is_noiseless(values: Sequence[float]) -> bool:
    return noise_of(np.log(values)) <= QUIETEST


def find_fine_steps(values: Sequence[float], changes: Collection[int]) -> list[ChangePoint]:
    """For a score with no noise. The search assumes a timer's least noise, so it is shown them magnified."""
    logs = np.log(values)
    power = min(_MAGNIFICATION, _LARGEST_LOG / float(np.abs(logs).max()))
    magnified = np.exp(logs * power)
    value_of = dict(zip(magnified.tolist(), values, strict=True))
    return [
        ChangePoint(step.index, *(value_of.get(at, at ** (1 / power)) for at in (step.before, step.after)))
        for step in find_steps(magnified, known_changes=changes, min_change_pct=0)
    ]


def newest_jump(
    values: Sequence[float], steps: Sequence[ChangePoint], changes: Collection[int]
) -> ChangePoint | None:
    """The last few values, or the last alone, if they are far from the level since the last step.

    That may be a spike, which only a rerun can tell. `changes` are indexes at which something changed.
    """
    timings, start = np.asarray(values, dtype=float), steps[-1].index if steps else 0
    earliest = max(start + 1 if steps else SUSTAINED, len(timings) - _LONGEST_JUMP)
    for index in range(earliest, len(timings)):
        old = timings[max(start, index - LEVEL_RESULTS) : index]
        if len(old) < SUSTAINED and index not in changes:
            continue
        jump = ChangePoint(index, middle(old), middle(timings[index:]))
        first = math.log(timings[index] / jump.before)
        if abs(first) <= math.log(_LARGE_FACTOR_AT_CHANGE if index in changes else LARGE_FACTOR):
            continue
        lasted = (np.log(timings[index:] / jump.before) / first > 1 / 2).all()
        # A series that often goes half as far has a second mode, and its jumps are no news.
        as_far = np.count_nonzero(np.abs(np.log(old / jump.before)) > abs(first) / 2)
        if lasted and as_far <= max(1, len(old) * _SPIKES_SHARE):
            return jump
    return None


def leeway(values: Sequence[float] | Floats, ratio: float, min_change_pct: float) -> float:
    """By how much a step's logarithm may be revised before it is another step."""
    noise = noise_of(np.log(values))
    return max(math.log1p(min_change_pct / 100), math.log1p(margin(ratio)), _GROWTH_SIGMAS * noise)


def growth(ratio: float, seen: float) -> float:
    """How much further than `seen` a step goes, as a logarithm."""
    return math.log(ratio / seen) * (1 if seen > 1 else -1)


def split_outgrown(
    values: Sequence[float], steps: Sequence[ChangePoint], seen: Mapping[int, float], min_change_pct: float
) -> list[ChangePoint]:
    """`seen` has the ratio of each step found earlier, by its index.

    Its level may be too short for the search, which then takes it and a larger step just after it for one.
    """
    timings = np.asarray(values, dtype=float)
    parted: list[ChangePoint] = []
    for step, end in zip(steps, [*(step.index for step in steps[1:]), len(timings)], strict=False):
        for index, ratio in sorted(seen.items()):
            start = parted[-1].index if parted else 0
            if not max(start, step.index - SAME_STEP_RESULTS - 1) < index <= step.index or end - index < 2:
                continue
            allowed = leeway(timings, ratio, min_change_pct)
            if growth(step.after / step.before, ratio) <= allowed:
                continue
            level = step.before * ratio
            votes = np.clip(np.log(timings[index : end - 1] / level) / math.log(step.after / level), 0, 1)
            point = index + 1 + int(np.cumsum(votes - 1 / 2).argmin())
            first = ChangePoint(index, step.before, middle(timings[index:point]))
            second = ChangePoint(point, first.after, middle(timings[point : min(end, point + LEVEL_RESULTS)]))
            shown = first.after / first.before
            is_there = math.log(shown) / math.log(ratio) >= 1 / 2 and growth(shown, ratio) <= allowed
            goes_on = growth(second.after / first.before, shown) > 0
            if (
                not (is_there and goes_on)
                or min(abs(first.change_pct), abs(second.change_pct)) < min_change_pct
            ):
                continue
            if end - point < SUSTAINED:
                # Too few results to be a step yet, so they must not swell the first.
                step = first
                break
            parted.append(first)
            step = second
        parted.append(step)
    return parted
