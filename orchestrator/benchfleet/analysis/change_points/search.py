"""Finding the steps in a series of timings.

The search works on logarithms, so noise and steps are both relative. It proposes too many points, then drops
the weakest and moves the rest, until each that is left passes the tests in `evidence`.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from benchfleet.analysis.change_points.evidence import QUIETEST, SUSTAINED, Fit, Floats, middle
from benchfleet.analysis.watched import DEFAULT_MIN_CHANGE_PCT

LEVEL_RESULTS = 30

_WINDOWS = np.array([[SUSTAINED], [12], [48]])
_PROPOSAL_SIGMAS = 3.0
# A model that is rebuilt every night says nothing about which night matters.
_TELLING_SHARE = 1 / 3


@dataclass(frozen=True)
class ChangePoint:
    index: int
    """Of the first value at the new level."""
    before: float
    after: float

    @property
    def change_pct(self) -> float:
        return (self.after / self.before - 1) * 100


def find_steps(
    values: Sequence[float] | Floats,
    *,
    known_changes: Collection[int] = (),
    min_change_pct: float = DEFAULT_MIN_CHANGE_PCT,
) -> list[ChangePoint]:
    """`values` are positive, oldest first. Less evidence is asked for at the indexes in `known_changes`."""
    timings = np.asarray(values, dtype=float)
    if len(timings) <= SUSTAINED:
        return []
    logs = np.log(timings)
    known = {index for index in known_changes if 0 < index < len(logs)}
    if len(known) > len(logs) * _TELLING_SHARE:
        known = set()
    points = _prune(logs, sorted({*_propose(logs), *known}), known)
    steps = [
        ChangePoint(
            point,
            middle(timings[max(start, point - LEVEL_RESULTS) : point]),
            middle(timings[point : min(end, point + LEVEL_RESULTS)]),
        )
        for start, point, end in with_neighbours(points, len(logs))
    ]
    return [step for step in steps if step.change_pct and round(abs(step.change_pct), 9) >= min_change_pct]


def noise_of(logs: Floats) -> float:
    """A standard deviation that neither steps nor spikes move."""
    return max(middle(np.abs(np.diff(logs))) / 0.954, QUIETEST)


def with_neighbours(points: list[int], length: int) -> list[tuple[int, int, int]]:
    edges = [0, *points, length]
    return list(zip(edges, points, edges[2:], strict=False))


def _propose(logs: Floats) -> list[int]:
    """Binary segmentation, on windows of several widths so that a short excursion isn't averaged away."""
    noise = noise_of(logs)
    mirrored = np.concatenate([logs[2:0:-1], logs, logs[-2:-4:-1]])
    nearby = np.sort(np.lib.stride_tricks.sliding_window_view(mirrored, 5))[:, 2]
    sums = np.concatenate([[0], np.cumsum(np.clip(logs, nearby - 2 * noise, nearby + 2 * noise) - logs[0])])
    points, spans = [], [(0, len(logs))]
    while spans:
        start, end = spans.pop()
        splits = np.arange(start + SUSTAINED, end - SUSTAINED + 1)
        if not len(splits):
            continue
        left, right = np.minimum(splits - start, _WINDOWS), np.minimum(end - splits, _WINDOWS)
        gaps = (sums[splits + right] - sums[splits]) / right - (sums[splits] - sums[splits - left]) / left
        scores = (np.abs(gaps) * np.sqrt(left * right / (left + right))).max(axis=0)
        if scores.max() > _PROPOSAL_SIGMAS * noise:
            point = int(splits[scores.argmax()])
            points.append(point)
            spans += [(start, point), (point, end)]
    return points


def _prune(logs: Floats, points: list[int], known: set[int]) -> list[int]:
    settled = False
    while points:
        fit = Fit(logs, points, known)
        margins = [math.inf, *(fit.margin(*span) for span in with_neighbours(points, len(logs))), math.inf]
        # Of two weak neighbours only the weaker goes: the other may pass once it has the results of both.
        kept = [
            point
            for point, left, own, right in zip(points, margins, margins[1:], margins[2:], strict=False)
            if own >= 0 or own > left or own >= right
        ]
        if settled and kept == points:
            break
        points, settled = _relocate(logs, kept, known), True
    return points


def _relocate(logs: Floats, points: list[int], known: set[int]) -> list[int]:
    """Move each point to where it best parts its two levels. No value has more than one vote."""
    moved = [0]
    for _, point, end in with_neighbours(points, len(logs)):
        start = moved[-1]
        before, after = middle(logs[start:point]), middle(logs[point:end])
        if before != after:
            votes = np.clip((logs[start : end - 1] - before) / (after - before), 0, 1) - 0.5
            misfit = np.cumsum(votes)
            # A known change outweighs one stray value beside it.
            misfit[[index - start - 1 for index in known if start < index < end]] -= 0.55
            point = start + 1 + int(misfit.argmin())
        moved.append(point)
    return moved[1:]
