"""The present level of a few runs: those since their last step, without spikes.

`change_points` waits until a step is beyond doubt, since it wakes people. A comparison must take the likelier
reading now: a step that it misses biases the answer, while one that it imagines only costs it some runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import fmean

# In squared sigmas. No run counts for more than `_SPIKE`, so one can't pay for a step, and two can.
_SPIKE, _LIKELY_STEP, _SURE_STEP = 16.0, 17.0, 27.0


@dataclass(frozen=True)
class Level:
    costs: Sequence[float]
    """Newest first."""
    before_step: int = 0
    spikes: int = 0
    lone: "Level | None" = None
    """The newest run, if it stands apart: a spike, or the first of a new level."""

    @property
    def cost(self) -> float:
        return fmean(self.costs) if len(set(self.costs)) > 1 else self.costs[0]


def stand_apart(one: float, other: float, sigma: float) -> bool:
    return (one - other) ** 2 > _SPIKE * sigma**2


def level_beneath(head: float, costs: Sequence[float], sigma: float) -> Level:
    """A base's level. A head builds on its base, so a doubtful step is read as the head suggests."""
    likely = present_level(costs, sigma)
    if not likely.before_step:
        return likely
    return min(likely, present_level(costs, sigma, _SURE_STEP), key=lambda level: abs(head - level.cost))


def present_level(costs: Sequence[float], sigma: float, step_cost: float = _LIKELY_STEP) -> Level:
    """`costs` come newest first, and `sigma` is their noise. With none, every change is a step."""
    if not sigma:
        same = list(takewhile(lambda cost: cost == costs[0], costs))
        return Level(same, len(costs) - len(same))
    centre, count = _last_level([cost / sigma for cost in reversed(costs)], step_cost)
    recent = costs[:count]
    near = [cost for cost in recent if not stand_apart(cost, centre * sigma, sigma)]
    # One run alone can stop a gate, and a level of few runs says little of where the next may fall.
    far = stand_apart(recent[0], centre * sigma, sigma * (1 + 1.7 / len(near)))
    settled = recent[far:]
    # Runs that mostly disagree are noisy, not spiked.
    kept = near if 2 * len(near) >= len(settled) > 2 else settled
    return Level(kept, len(costs) - count, len(settled) - len(kept), Level(recent[:1]) if far else None)


def _last_level(values: Sequence[float], step_cost: float) -> tuple[float, int]:
    """The centre and length of the last of the flat levels that fit best. Values come oldest first."""
    centres = [*values, *((before + after) / 2 for before, after in pairwise(values))]
    # For each centre, the cheapest fit so far that ends on it.
    fits, steps = [0.0] * len(centres), []
    for value in values:
        steps.append(stepped := min(fits) + step_cost)
        fits = [
            (fit if fit < stepped else stepped)
            + (miss if (miss := (value - centre) ** 2) < _SPIKE else _SPIKE)
            for fit, centre in zip(fits, centres, strict=True)
        ]

    def last_step(centre: float) -> int:
        fit, start = 0.0, 0
        for index, (value, stepped) in enumerate(zip(values, steps, strict=True)):
            if stepped < fit:
                fit, start = stepped, index
            fit += min((value - centre) ** 2, _SPIKE)
        return start

    least = min(fits)
    best = min((centre for centre, fit in zip(centres, fits, strict=True) if fit == least), key=last_step)
    return best, len(values) - last_step(best)
