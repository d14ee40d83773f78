"""How far a ratio of times can be trusted. Times are taken as logarithms, where a ratio is a difference.

Only whole runs count as evidence: the samples of one run share its process, memory layout and temperature.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp, log, sqrt
from statistics import fmean, median, variance

MIN_HISTORY = 5
_UPPER_QUANTILE = 0.975
_STEP_OVER_TYPICAL = 8
_WIDEST = 50  # Keeps exp() finite.


@dataclass(frozen=True)
class Spread:
    """How much one run differs from the next."""

    variance: float
    freedom: float
    source: str


def spread_of_repeats(times: Sequence[float]) -> Spread | None:
    return Spread(variance(map(log, times)), len(times) - 1, "repeats") if len(times) > 1 else None


def spread_of_history(times: Sequence[float]) -> Spread | None:
    """From the differences between neighbours, so that a step in the history isn't taken for noise."""
    if len(times) < MIN_HISTORY:
        return None
    moves = [abs(log(after) - log(before)) for before, after in pairwise(times)]
    typical = median(moves)
    noise = [move for move in moves if not typical or move <= _STEP_OVER_TYPICAL * typical]
    # Neighbouring differences share a run, so each is worth two thirds of an independent one.
    return Spread(fmean(move**2 for move in noise) / 2, len(noise) * 2 / 3, "history")


def interval(ratio: float, base: Spread, base_runs: int, head: Spread, head_runs: int) -> tuple[float, float]:
    """Welch's 95% interval, or Student's where both sides rest on one estimate of the spread."""
    from scipy.special import stdtrit

    base_part, head_part = base.variance / base_runs, head.variance / head_runs
    total = base_part + head_part
    if not total:
        return ratio, ratio
    welch = total**2 / (base_part**2 / base.freedom + head_part**2 / head.freedom)
    freedom = base.freedom if base is head else welch
    factor = exp(min(float(stdtrit(freedom, _UPPER_QUANTILE)) * sqrt(total), _WIDEST))
    return ratio / factor, ratio * factor
