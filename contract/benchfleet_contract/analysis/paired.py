"""An interval on B's time over A's that stays valid however often it is looked at.

A coin orders each pair, so the log of its ratio is as likely to fall some way above the truth as that far
below, whatever the drift and noise. A gambler who bets on "above `level`" by a bounded odd function of the
distance therefore expects no gain where `level` is the truth, and by Ville's inequality ever multiplies the
stake by 40 with a chance of at most 2.5%. The interval is the levels at which neither direction has won so.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import exp, log, log1p, tanh
from statistics import fmean, median

from benchfleet_contract.pairs import PairedVerdict, Pairing, Verdict

FEWEST_PAIRS = 7
"""Fewer can't win enough for a verdict, however they fall."""

_DECISIVE = log(40)
# For normal noise the best scale is the variance over the effect. Neither is known, so the stake is split.
_SCALES = (0.002, 0.006, 0.015, 0.03, 0.06, 0.15)
# The share of wealth that one pair can take, and the part of the stake that is played so.
_BOLD, _CAUTIOUS = (0.9, 0.7), (0.5, 0.3)
_SATURATED = 20 * max(_SCALES)
_PRECISION = 1e-6
_COARSE = 0.01


def run_time_ms(samples_ms: Sequence[float]) -> float:
    """What one process counts for: its median, unless a coarse timer would give both sides the same one."""
    middle, readings = median(samples_ms), sorted({round(sample, 6) for sample in samples_ms})
    tick = min((upper - lower for lower, upper in pairwise(readings)), default=0)
    if tick > _COARSE * middle and len(readings) <= len(samples_ms) / 2:
        return fmean(sample for sample in samples_ms if abs(sample - middle) < 2.5 * tick)
    return middle or fmean(samples_ms)


def decide(log_ratios: Sequence[float], margin_pct: float) -> Verdict:
    """`same` if the interval is within the margin; a difference if it excludes 1 and the ratio is outside."""
    margin = log1p(margin_pct / 100)
    if min(_above(log_ratios, -margin), _below(log_ratios, margin)) >= _DECISIVE:
        return "same"
    if _above(log_ratios, 0) >= _DECISIVE and _lean(log_ratios, margin) > 0:
        return "slower"
    if _below(log_ratios, 0) >= _DECISIVE and _lean(log_ratios, -margin) < 0:
        return "faster"
    return "unsure"


def is_settled(log_ratios: Sequence[float], pairing: Pairing) -> bool:
    """Whether more pairs would change neither the verdict nor the side of the gate that B is on."""
    verdict = decide(log_ratios, pairing.margin_pct)
    if verdict != "slower" or pairing.gate_pct is None:
        return verdict != "unsure"
    gate = log1p(pairing.gate_pct / 100)
    return max(_above(log_ratios, gate), _below(log_ratios, gate)) >= _DECISIVE


def weigh(log_ratios: Sequence[float], margin_pct: float) -> PairedVerdict:
    """The verdict with its ratio and interval. It takes at least one pair."""
    least, most = min(log_ratios) - _SATURATED, max(log_ratios) + _SATURATED
    low = high = None
    if _above(log_ratios, least) >= _DECISIVE:
        low = exp(_root(lambda level: _above(log_ratios, level) - _DECISIVE, least, most))
        high = exp(_root(lambda level: _DECISIVE - _below(log_ratios, level), least, most))
    centre = _root(lambda level: _lean(log_ratios, level), min(log_ratios), max(log_ratios))
    return PairedVerdict(
        verdict=decide(log_ratios, margin_pct),
        ratio=exp(centre),
        low=low,
        high=high,
        pairs=len(log_ratios),
        margin_pct=margin_pct,
    )


def _above(log_ratios: Sequence[float], level: float) -> float:
    """The log of the wealth won by betting that the truth is above `level`. It falls as `level` rises."""
    wealths = []
    for scale in _SCALES:
        signs = [tanh((each - level) / scale) for each in log_ratios]
        for risk, part in (_BOLD, _CAUTIOUS):
            wealths.append(log(part / len(_SCALES)) + sum([log1p(risk * sign) for sign in signs]))
    best = max(wealths)
    return best + log(sum(exp(wealth - best) for wealth in wealths))


def _below(log_ratios: Sequence[float], level: float) -> float:
    return _above([-each for each in log_ratios], -level)


def _lean(log_ratios: Sequence[float], level: float) -> float:
    """Zero at the estimate, which so lies within the interval and is as hard for an outlier to move."""
    return _above(log_ratios, level) - _below(log_ratios, level)


def _root(falling: Callable[[float], float], left: float, right: float) -> float:
    # Not SciPy's, whose import would outlast a clear comparison.
    while right - left > _PRECISION:
        middle = (left + right) / 2
        left, right = (middle, right) if falling(middle) > 0 else (left, middle)
    return (left + right) / 2
