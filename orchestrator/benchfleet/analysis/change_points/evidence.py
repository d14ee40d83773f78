"""Whether a proposed step is more than noise, a run of spikes, or a stretch of slow drift."""

import math
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

SUSTAINED = 3
"""How many results make a level, where nothing is known to have changed."""
QUIETEST = 0.001
"""The least noise assumed, since a coarse timer may show none."""
REACH = 60
"""How many results either side of a step are its evidence."""

_NEARBY = 11
_CLIP_SIGMAS = 2.5
_MIN_SIGMAS = 1.8
_BORROWED_RESULTS = 20
_BAR, _BAR_PER_LOG_PLACE, _BAR_AT_KNOWN_CHANGE = 10.0, 2.4, 5.5
_LARGE, _GROWN_RESULTS = math.log(1.2), 150
_DRIFT_BAR = 9.0
_RUN_CHANCE = 0.02
_REFUSED = -100.0


def middle(values: Floats) -> float:
    """The median. NumPy's own takes ten times as long on a short array."""
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2)


def _nearby_noise(logs: Floats) -> Floats:
    """A low estimate at each value, lest a noisy stretch of a quiet series pass for spikes and steps."""
    if len(logs) <= _NEARBY:
        return np.full(len(logs), QUIETEST)
    jumps = np.abs(np.diff(logs))
    medians = np.sort(np.lib.stride_tricks.sliding_window_view(jumps, _NEARBY))[:, _NEARBY // 2]
    centred = np.clip(np.arange(len(logs)) - _NEARBY // 2, 0, len(medians) - 1)
    noise: Floats = np.maximum(0.8 * medians[centred], QUIETEST)
    return noise


class Fit:
    """A series as flat levels between `points`, and the noise that is left over."""

    def __init__(self, logs: Floats, points: list[int], known: set[int]) -> None:
        self._logs, self._known = logs, known
        edges = [0, *points, len(logs)]
        starts, lengths = edges[:-1], np.diff(edges)
        levels = np.repeat([middle(logs[start:end]) for start, end in pairwise(edges)], lengths)
        self._residuals = logs - levels
        # Three quarters of normal noise lie within 1.15 sigmas. Each level's own median doesn't count.
        spread = np.sort(np.abs(self._residuals))[(3 * len(logs) + len(starts) - 1) // 4] / 1.15
        # A coarse timer mostly repeats itself, and its flicker by one tick is noise, not a spike.
        off_level = np.abs(self._residuals[self._residuals != 0])
        tick = off_level.min() if len(off_level) > 1 else 0
        limit = np.maximum(_CLIP_SIGMAS * np.maximum(spread, _nearby_noise(logs)), 1.1 * tick)
        self._tamed = levels + np.clip(self._residuals, -limit, limit)

        def centred(values: Floats) -> Floats:
            return values - np.repeat(np.add.reduceat(values, starts) / lengths, lengths)

        noise, position = centred(self._tamed), centred(np.arange(len(logs), dtype=float))
        self._freedom = max(len(logs) - len(starts), 1)
        squares = max(float(noise @ noise), self._freedom * QUIETEST**2)
        self._variance = squares / self._freedom
        # Fitting levels hides some autocorrelation, and a few results can't show it at all.
        correlation = float(noise[1:] @ noise[:-1]) / squares + 2 * len(starts) / len(logs)
        self._correlation = min(max(correlation, 0) * max(1 - 8 / len(logs), 0), 0.9)
        sloped = float(noise @ position) ** 2 / max(float(position @ position), 1) / self._variance
        self._drifting = sloped * (1 - self._correlation) / (1 + self._correlation) > _DRIFT_BAR

    def margin(self, start: int, point: int, end: int, clear_by: float = 0) -> float:
        """By how much the step at `point` clears the bar, on the scale of a squared z-score."""
        start, end = max(start, point - REACH), min(end, point + REACH)
        evidence, size, sigmas = self._evidence(self._tamed[start:end], point - start)
        if point in self._known:
            bar = _BAR_AT_KNOWN_CHANGE + _BAR_PER_LOG_PLACE * math.log(len(self._known))
        else:
            # A young series hasn't shown all of its noise yet, so only a large step gets its lower bar.
            places = self._places if size >= _LARGE else max(self._places, _GROWN_RESULTS)
            bar = _BAR + _BAR_PER_LOG_PLACE * math.log(places)
        bar += clear_by
        if evidence < bar:
            return evidence - bar
        if not self._lasts(start, point, end):
            return _REFUSED
        return evidence - bar if sigmas >= _MIN_SIGMAS else sigmas - _MIN_SIGMAS

    @property
    def _places(self) -> int:
        return max(len(self._logs) - 2 * SUSTAINED + 1, 1)

    def _evidence(self, values: Floats, split: int) -> tuple[float, float, float]:
        """A t-test that allows for autocorrelation and drift; the step's size; and that in sigmas."""
        count = len(values)
        position = np.arange(count, dtype=float)
        columns = np.array([np.ones(count), position, position >= split, values - values[0]])
        # What each value adds to the one before it is independent noise.
        fresh = columns.copy()
        fresh[:, 1:] -= self._correlation * columns[:, :-1]
        fresh[:, 0] *= math.sqrt(1 - self._correlation**2)
        products = _without_first(fresh @ fresh.T)
        line_fits_better = products[0, 2] ** 2 / products[0, 0] > products[1, 2] ** 2 / products[1, 1]
        sloping = count > 2 * SUSTAINED and (self._drifting or line_fits_better)
        (weight, product), (_, total) = _without_first(products) if sloping else products[1:, 1:]
        size, explained = product / weight, product**2 / weight

        own = max(count - 2 - sloping, 0)
        borrowed = min(max(self._freedom - count + 2, 0), _BORROWED_RESULTS)
        freedom, fresh_share = max(own + borrowed, 1), 1 - self._correlation**2
        squares = total - explained + borrowed * self._variance * fresh_share
        variance = max(squares / freedom, QUIETEST**2)
        evidence = (freedom - 0.5) * math.log1p(explained / variance / freedom)
        return evidence, abs(size), abs(size) / math.sqrt(variance / fresh_share)

    def _lasts(self, start: int, point: int, end: int) -> bool:
        """Whether the shorter side stays away for longer than this series' spikes or second mode would."""
        shorter, longer = sorted([slice(point, end), slice(start, point)], key=lambda s: s.stop - s.start)
        away = self._logs[shorter] - middle(self._logs[longer])
        size = middle(away)
        if size == 0:
            return False
        if point in self._known:
            # One result is enough only when it is the newest, and double or half the old level.
            needed = 1 if shorter.start == len(self._logs) - 1 and abs(size) >= math.log(2) else 2
            return int(np.count_nonzero(away / size > 0.5)) >= needed
        first, last = max(shorter.start - 2 * REACH, 0), shorter.stop + 2 * REACH
        others = np.concatenate(
            [self._residuals[first : shorter.start], self._residuals[shorter.stop : last]]
        )
        for share in (0.5, 0.8):
            run = int(np.count_nonzero(away / size > share))
            chance = (int(np.count_nonzero(others / size > share)) + 0.5) / (len(others) + 1)
            by_luck = math.comb(len(away), run) * chance**run * (1 - chance) ** (len(away) - run)
            if run >= SUSTAINED and by_luck * min(self._places, 4 * REACH) < _RUN_CHANCE:
                return True
        return False


def _without_first(products: Floats) -> Floats:
    """The other columns' inner products, once the first column is regressed out of them."""
    left: Floats = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:]) / products[0, 0]
    return left
