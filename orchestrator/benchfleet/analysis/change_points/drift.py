"""Finding where a series creeps.

Each stretch that goes one way is fitted, in logarithms, as a ramp between two levels, with those of its steps
that are still needed. The ramp is a drift if it stands out from the noise, and steps would not do as well.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from benchfleet.analysis.change_points.early import SAME_STEP_RESULTS
from benchfleet.analysis.change_points.evidence import QUIETEST, REACH, Floats, middle

Ints: TypeAlias = NDArray[np.int64]

SHORTEST = 30
"""In results. Anything quicker is steps."""

_NEARBY, _CLIP_SIGMAS = 11, 2.5
_SMOOTHED, _TURN_SIGMAS = 21, 2.5
_LONGER, _STARTS_PER_LENGTH = 1.15, 12
# These are squared z-scores.
_BAR, _BAR_ONCE_FOUND = 28.0, 10.0
_STEP_BAR, _STEP_BAR_AT_KNOWN_CHANGE = 18.0, 6.0
_STEP_WORTH, _BENEFIT_ONCE_FOUND = 6.0, 8.0
_SMALL = math.log(1.07)
_MOST_DOUBT = 7.0


@dataclass(frozen=True)
class Drift:
    start: int
    """The last index at the old level."""
    end: int
    """The first at the level that it has reached."""
    before: float
    after: float
    """`before`, and what the drift alone has added."""
    stairs: frozenset[int]
    """The steps that were only a part of it."""
    as_steps: Mapping[int, float]
    """The indexes at which one step would do nearly as well, each with the log likelihood that it lacks."""


def find_drifts(
    values: Sequence[float] | Floats,
    steps: Collection[int],
    *,
    known_changes: Collection[int] = (),
    fixed: Collection[int] = (),
    found_before: Mapping[tuple[int, int], bool] | None = None,
) -> list[Drift]:
    """`steps` are indexes. Those at `known_changes` give way less readily, and the `fixed` ones never.

    `found_before` says whether each earlier drift rose, by its start and end. Less is asked of those, so that
    an alert doesn't come and go.
    """
    logs = np.log(np.asarray(values, dtype=float))
    if len(logs) <= SHORTEST:
        return []
    points = sorted(steps)
    bars = {
        point: -math.inf
        if point in fixed
        else _STEP_BAR_AT_KNOWN_CHANGE
        if point in known_changes
        else _STEP_BAR
        for point in points
    }
    tamed, noise = tame(logs, points)
    drifts, spans = [], list(pairwise([0, *_turns(tamed, noise, points), len(logs)]))
    while spans:
        first, last = spans.pop()
        if last - first <= SHORTEST:
            continue
        stretch = _Stretch(tamed, first, last, noise)
        within = [point for point in points if first < point < last]
        if drift := stretch.drift(within, bars, found_before or {}):
            drifts.append(drift)
            spans += [(first, drift.start), (drift.end, last)]
    return sorted(drifts, key=lambda drift: drift.start)


def tame(logs: Floats, points: list[int]) -> tuple[Floats, float]:
    """The values with their spikes clipped, and the noise that is left."""
    edges = [0, *points, len(logs)]
    levels = np.repeat([middle(logs[start:end]) for start, end in pairwise(edges)], np.diff(edges))
    padded = np.pad(logs - levels, _NEARBY // 2, mode="reflect")
    nearby = levels + np.sort(np.lib.stride_tricks.sliding_window_view(padded, _NEARBY))[:, _NEARBY // 2]
    # Four fifths of normal noise lie within 1.28 sigmas.
    limit = _CLIP_SIGMAS * max(np.sort(np.abs(logs - nearby))[len(logs) * 4 // 5] / 1.28, QUIETEST)
    left = np.clip(logs - nearby, -limit, limit)
    return nearby + left, max(float(left.std()), QUIETEST)


def _turns(logs: Floats, noise: float, points: list[int]) -> Iterator[int]:
    """Where the series turns back, by well over its noise."""
    smooth = np.convolve(logs, np.full(_SMOOTHED, 1 / _SMOOTHED), mode="valid").tolist()
    if max(smooth) - min(smooth) <= _TURN_SIGMAS * noise:
        return
    low = high = way = 0
    for index, level in enumerate(smooth):
        low, high = index if level <= smooth[low] else low, index if level >= smooth[high] else high
        if smooth[high] - smooth[low] > _TURN_SIGMAS * noise:
            if way and way != (1 if high > low else -1):
                turn = min(low, high) + _SMOOTHED // 2
                # Better still at the step that took it back.
                yield next((point for point in points if turn <= point <= turn + _SMOOTHED), turn)
            way, low, high = 1 if high > low else -1, index, index
        elif way:
            low, high = (index, index) if index == (high if way > 0 else low) else (low, high)


class _Stretch:
    """Indexes are the whole series'. A ramp is the index, clipped to its start and end."""

    def __init__(self, logs: Floats, first: int, last: int, noise: float) -> None:
        self._first, self._last, self._noise = first, last, noise
        self._logs, self._at = logs[first:last], np.arange(first, last)

    def drift(
        self, steps: list[int], bars: Mapping[int, float], found_before: Mapping[tuple[int, int], bool]
    ) -> Drift | None:
        # With every step, a faint ramp is lost. With none, a real step passes for one.
        fits = [self._fit(cuts, steps, bars) for cuts in ([steps, []] if steps else [steps])]
        _, start, end, kept = min(fits)
        ramp = np.clip(self._at, start, end) - start
        flat, centred = self._centred(self._logs, kept), self._centred(ramp, kept)
        slope = float(centred @ flat) / max(float(centred @ centred), 1)
        left = flat - slope * centred
        reach = max(REACH, end - start)
        variance = _lasting_variance(left[(self._at >= start - reach) & (self._at <= end + reach)])
        held = any(rose == (slope > 0) and a < end and start < b for (a, b), rose in found_before.items())
        if (flat @ flat - left @ left) / variance < (_BAR_ONCE_FOUND if held else _BAR):
            return None

        stairs = sorted({*steps} - {*kept})
        gains = self._gains(flat, kept, start, end)
        rival = min(self._misfit(steps), self._misfit([*kept, start + 1 + int(gains.argmax())]))
        # A step has its place to choose, and so flatters noise. But a short or a small ramp is much like one.
        size = slope * (end - start)
        doubt = max(-1, min(1, (end - start) / SHORTEST - 2)) if abs(size) >= _SMALL else -1
        allowed = _STEP_WORTH * (max(len(stairs) - 1, 0) + doubt) + _BENEFIT_ONCE_FOUND * held
        lead = (rival - left @ left) / (variance if allowed < 0 else min(variance, self._noise**2 * 1.2))
        if lead + allowed < 0:
            return None
        before = float((self._logs - left)[start - self._first])
        doubts = (flat @ flat - gains - left @ left) / variance / 2
        as_steps = {at: each for at, each in enumerate(doubts.tolist(), start + 1) if each < _MOST_DOUBT}
        return Drift(start, end, math.exp(before), math.exp(before + size), frozenset(stairs), as_steps)

    def _fit(
        self, cuts: list[int], steps: list[int], bars: Mapping[int, float]
    ) -> tuple[float, int, int, list[int]]:
        """A ramp and the steps that it leaves, each fitted to the other in turn; and first their cost."""
        for _ in range(3):
            start, end = self._best_ramp(cuts)
            kept, ramp = list(steps), np.clip(self._at, start, end) - start
            while near := [at for at in kept if start - SAME_STEP_RESULTS <= at <= end + SAME_STEP_RESULTS]:
                whole = self._misfit(kept, ramp)
                margin, weakest = min(
                    (
                        (self._misfit([other for other in kept if other != at], ramp) - whole)
                        / self._noise**2
                        - bars[at],
                        at,
                    )
                    for at in near
                )
                if margin > 0:
                    break
                kept.remove(weakest)
            if kept == cuts:
                break
            cuts = kept
        return self._misfit(kept, ramp) / self._noise**2 + _STEP_BAR * len(kept), start, end, kept

    def _edges(self, cuts: list[int]) -> Ints:
        return np.array([self._first, *sorted({*cuts}), self._last])

    def _centred(self, values: Floats | Ints, cuts: list[int]) -> Floats:
        edges = self._edges(cuts) - self._first
        lengths = np.diff(edges)
        means: Floats = np.repeat(np.add.reduceat(values, edges[:-1]) / lengths, lengths)
        return np.asarray(values, dtype=np.float64) - means

    def _misfit(self, cuts: list[int], ramp: Ints | None = None) -> float:
        """The sum of squares that levels between the cuts leave, and the ramp."""
        flat = self._centred(self._logs, cuts)
        if ramp is None:
            return float(flat @ flat)
        centred = self._centred(ramp, cuts)
        return float(flat @ flat) - float(centred @ flat) ** 2 / max(float(centred @ centred), 1)

    def _gains(self, flat: Floats, cuts: list[int], start: int, end: int) -> Floats:
        """The sum of squares that one more step would explain, at each index of the ramp."""
        edges, at = self._edges(cuts), np.arange(start + 1, end + 1)
        level = np.searchsorted(edges, at)
        before, after = at - edges[level - 1], np.maximum(edges[level] - at, 1)
        gains: Floats = np.cumsum(flat)[at - 1 - self._first] ** 2 * (1 / before + 1 / after)
        return gains

    def _best_ramp(self, cuts: list[int]) -> tuple[int, int]:
        """Of a grid that is finer for shorter ramps. Running sums make each cost the same."""
        count = len(self._at)
        starts, ends = _ramps(count)
        edges = self._edges(cuts) - self._first
        # A ramp is a sum of unit steps, so its product with the values is one of their running sums.
        sums = np.concatenate([[0], np.cumsum(np.cumsum(self._centred(self._logs, cuts)))])
        low, high = np.searchsorted(edges, starts, "right") - 1, np.searchsorted(edges, ends, "right") - 1

        def squares(level: Ints) -> Floats:
            """The ramp's, about its mean in that level."""
            first, length = edges[level], edges[level + 1] - edges[level]
            last = first + length - 1
            rise = (np.minimum(ends, last) - np.maximum(starts, first)).astype(float)
            plateau = np.maximum(last - ends, 0)
            total = rise * (rise + 1) / 2 + plateau * rise
            spread: Floats = rise * (rise + 1) * (2 * rise + 1) / 6 + plateau * rise**2 - total**2 / length
            return spread

        lengths = np.diff(edges).astype(float)
        whole = np.concatenate([[0], np.cumsum((lengths**3 - lengths) / 12)])
        weights = squares(low) + np.where(high > low, squares(high) + whole[high] - whole[low + 1], 0)
        best = ((sums[ends] - sums[starts]) ** 2 / np.maximum(weights, 1)).argmax()
        return self._first + int(starts[best]), self._first + int(ends[best])


@lru_cache(maxsize=4)
def _ramps(count: int) -> tuple[Ints, Ints]:
    starts, ends, length = [], [], SHORTEST
    while True:
        length = min(length, count - 1)
        latest = count - 1 - length
        starts.append(np.append(np.arange(0, latest, length // _STARTS_PER_LENGTH), latest))
        ends.append(starts[-1] + length)
        if not latest:
            return np.concatenate(starts), np.concatenate(ends)
        length = round(length * _LONGER)


def _lasting_variance(left: Floats) -> float:
    """That of independent noise whose long averages would stray as far as this noise's do."""
    left = left - left.mean()
    squares = max(float(left @ left), len(left) * QUIETEST**2)
    # The fit hides some autocorrelation, and a short series shows it poorly.
    correlation = float(left[1:] @ left[:-1]) / squares
    correlation = min(max(correlation + (4 + 12 * max(correlation, 0)) / len(left), 0), 0.9)
    return squares / (len(left) - 4) * (1 + correlation) / (1 - correlation)
