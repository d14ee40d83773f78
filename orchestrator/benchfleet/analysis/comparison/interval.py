"""How far a step between two sides' costs can be trusted. A time's cost is its logarithm: see `Scale`.

Only whole runs count as evidence: the samples of one run share its process, memory layout and temperature.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import exp, lgamma, sqrt
from statistics import fmean, median

MIN_HISTORY = 5
_OUTSIDE = 0.05
_FARTHEST_MOVE_SIGMAS = 4.5
_LUCK = 0.2


@dataclass(frozen=True)
class Spread:
    """How much one run differs from the next."""

    variance: float
    freedom: float
    source: str


def spread_of_repeats(*sides: Sequence[float]) -> Spread | None:
    """Pooled, for several sides that vary alike."""
    freedom = sum(len(costs) - 1 for costs in sides)
    squares = sum(variance(costs) * (len(costs) - 1) for costs in sides if len(costs) > 1)
    return Spread(squares / freedom, freedom, "repeats") if freedom else None


def variance(values: Sequence[float]) -> float:
    """Exact, as the standard library's is, but in integers, which are far quicker than its fractions."""
    ratios = [value.as_integer_ratio() for value in values]
    unit, count = max(under for _, under in ratios), len(values)
    whole = [over * (unit // under) for over, under in ratios]
    return (count * sum(each * each for each in whole) - sum(whole) ** 2) / (count * (count - 1) * unit**2)


def spread_of_history(*histories: Sequence[float]) -> Spread | None:
    moves = _ordinary_moves(histories)
    if not moves or sum(len(costs[1:]) for costs in histories) < MIN_HISTORY - 1:
        return None
    # Neighbouring differences share a run, so each is worth two thirds of an independent one.
    return Spread(_sigma(moves) ** 2, len(moves) * 2 / 3, "history")


def noise(*histories: Sequence[float]) -> float:
    """The sigma that steps and spikes are judged by. A few runs may agree by luck, so it has a floor."""
    return max(_sigma(_ordinary_moves(histories)), _least_sigma(histories) / 2)


def is_noiseless(*histories: Sequence[float]) -> bool:
    """Runs repeat a value exactly at least as often as they leave one, and none is a lone spike."""
    stays = [before == after for costs in histories for before, after in pairwise(costs)]
    shared = len(set().union(*histories)) < sum(len({*costs}) for costs in histories)
    spiked = any(a == c != b for costs in histories for (a, b), (_, c) in pairwise(pairwise(costs)))
    return sum(stays) + shared >= max(stays.count(False), 1) and not spiked


def _ordinary_moves(histories: Sequence[Sequence[float]]) -> list[float]:
    """The differences between neighbours, without those that a step or a spike made."""
    varied = [costs for costs in histories if len(costs) > 1]
    if not varied:
        return []
    moves = [abs(after - before) for values in varied for before, after in pairwise(values)]
    offsets = [abs(value - middle) for values in varied for middle in [median(values)] for value in values]
    # A step fools the second measure, and a spike among very few runs the first.
    sigma = min(median(moves), 1.5 * median(offsets))
    least = _least_sigma(histories)
    for _ in range(2):
        limit = _FARTHEST_MOVE_SIGMAS * max(sigma, least)
        ordinary = [move for move in moves if move <= limit]
        sigma = _sigma(ordinary)
    return ordinary


def _sigma(moves: Sequence[float]) -> float:
    return sqrt(fmean([move**2 for move in moves]) / 2) if moves else 0


def _least_sigma(histories: Sequence[Sequence[float]]) -> float:
    return _LUCK / max(sum(map(len, histories)), 1)


def interval(step: float, base: Spread, base_runs: int, head: Spread, head_runs: int) -> tuple[float, float]:
    """Welch's 95% interval, or Student's where both sides rest on one estimate of the spread."""
    base_part, head_part = base.variance / base_runs, head.variance / head_runs
    total = base_part + head_part
    if not total:
        return step, step
    welch = total**2 / (base_part**2 / base.freedom + head_part**2 / head.freedom)
    freedom = base.freedom if base is head else welch
    reach = critical_t(freedom) * sqrt(total)
    return step - reach, step + reach


@lru_cache(maxsize=256)
def critical_t(freedom: float) -> float:
    """Student's, for 95%, by Newton's method. Importing SciPy would add a fifth to a coordinator's size."""
    half, t = freedom / 2, 1.95
    beta = exp(lgamma(half) + lgamma(0.5) - lgamma(half + 0.5))
    for _ in range(100):
        x, rest = t * t / (freedom + t * t), freedom / (freedom + t * t)
        front = sqrt(x) * rest**half / beta
        # The incomplete beta function, from the end at which its series converges sooner.
        outside = 1 - front * _beta_series(x, 0.5, half) if x < 0.5 else front * _beta_series(rest, half, 0.5)
        move = (outside - _OUTSIDE) * t / (2 * front)
        t += move
        if abs(move) < 1e-9 * t:
            break
    return t


def _beta_series(x: float, a: float, b: float) -> float:
    total, term, count = 0.0, 1 / a, 0
    while total + term != total:
        total, term, count = total + term, term * x * (a + b + count) / (a + 1 + count), count + 1
    return total
