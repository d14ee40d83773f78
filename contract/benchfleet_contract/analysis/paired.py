"""An interval on the change from A to B that stays valid however often it is looked at.

A coin orders each pair, so its step, B's cost less A's, is as likely to fall some way above the truth as that
far below, whatever the drift and noise. A gambler who bets on "above `level`" by a bounded odd function of
the distance therefore expects no gain where `level` is the truth, and by Ville's inequality ever multiplies
the stake by 40 with a chance of at most 2.5%. The interval is the levels where neither direction has won so.
In a suite of n comparisons a change takes 40 n, so that the 2.5% holds for them all together.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count, pairwise
from math import ceil, exp, log, log1p, tanh
from statistics import fmean, median

from benchfleet_contract.analysis.scale import Scale
from benchfleet_contract.analysis.statistics import items_per_s, metric_samples, summarise
from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import ACCURACY_METRICS, BUILT_IN, FIELDS, MODEL_SIZE, NOISY, Metric
from benchfleet_contract.pairs import MAX_PAIRS, PairedVerdict, Pairing, Verdict
from benchfleet_contract.results import SHORTEST_MS, Measurement

_FEWEST_EQUAL_PAIRS = 4
_DECISIVE, _DECISIVE_IN_A_SUITE = log(40), log(100)
_ENOUGH_TO_PASS = 20
"""After this many pairs, a suite's case that is clear of the gate needn't also prove to be the same."""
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


def run_value(case: Case, run: Measurement, metric: str) -> float | None:
    """What one process of a side counts for, if it has the metric."""
    if samples := metric_samples(case, run).get(metric):
        return median(samples)
    if metric in run.metered and metric not in case.metrics:
        return run.metered[metric].value
    if metric not in FIELDS:
        return run.metrics.get(metric, case.model_size_mb if metric == MODEL_SIZE else None)
    time_ms = max(run_time_ms(run.samples_ms), SHORTEST_MS)
    if metric == "median_ms":
        return time_ms
    fields = dict(run, items_per_s=items_per_s(case, run, time_ms))
    value: float | None = (fields | summarise(run.samples_ms)._asdict())[metric]
    return value


def paired_metric(case: Case) -> Metric:
    declared = {**(case.against or case).declared_metrics, **case.declared_metrics, **BUILT_IN}
    return declared.get(case.pairing.metric, Metric())


def fewest_pairs(pairing: Pairing) -> int:
    """That can show a change: a size or an accuracy has no noise, and the user's own may show none."""
    if pairing.metric == MODEL_SIZE or pairing.metric in ACCURACY_METRICS:
        return 1
    if pairing.metric not in NOISY:
        # Each pair makes it at least four times less likely that both sides are constant by chance.
        return _FEWEST_EQUAL_PAIRS + ceil(log(pairing.cases or 1, 4))
    return next(pairs for pairs in count(1) if _above([_SATURATED] * pairs, 0) >= _proof(pairing))


def _proof(pairing: Pairing) -> float:
    return _DECISIVE_IN_A_SUITE + log(pairing.cases) if pairing.cases else _DECISIVE


class Pairs:
    """Each side's values so far, pair by pair. It takes at least one pair."""

    def __init__(self, a: Sequence[float], b: Sequence[float], pairing: Pairing, metric: Metric) -> None:
        self._pairing, self._scale = pairing, Scale.of(metric, [*a, *b])
        self._a, self._b = median(a), median(b)
        self.steps = [self._scale.cost(new) - self._scale.cost(old) for old, new in zip(a, b, strict=True)]
        is_constant = pairing.metric not in NOISY and len({*a}) == len({*b}) == 1
        self._is_exact = is_constant and len(a) >= fewest_pairs(pairing)
        self._margin = self._scale.step(pairing.margin_pct, self._a)
        self._above, self._below = cache(partial(_above, self.steps)), cache(partial(_below, self.steps))

    @property
    def verdict(self) -> Verdict:
        """`same` if the interval is within the margin; a change if it excludes 0 and the step is outside."""
        steps, margin, proof = self.steps, self._margin, _proof(self._pairing)
        is_time = self._scale.metric.is_time
        worse: Verdict = "slower" if is_time else "worse"
        better: Verdict = "faster" if is_time else "better"
        if self._is_exact:
            return worse if steps[0] > margin else better if steps[0] < -margin else "same"
        if self._below(margin) >= _DECISIVE and self._above(-margin) >= _DECISIVE:
            return "same"
        if self._above(0) >= proof and self._lean(margin) > 0:
            return worse
        if self._below(0) >= proof and self._lean(-margin) < 0:
            return better
        return "unsure"

    @property
    def is_settled(self) -> bool:
        """Whether more pairs would change neither the verdict nor the side of the gate that B is on."""
        verdict, gate = self.verdict, self._gate
        if verdict not in ("slower", "worse") or gate is None or self._is_exact:
            return verdict != "unsure"
        return max(self._above(gate), self._below(gate)) >= _DECISIVE

    @property
    def is_open(self) -> bool:
        """Whether to take another pair."""
        pairing, taken, gate = self._pairing, len(self.steps), self._gate
        if self.is_settled or taken >= min(pairing.max_pairs + pairing.extra_pairs, MAX_PAIRS):
            return False
        passes = gate is not None and taken >= _ENOUGH_TO_PASS and self._below(gate) >= _DECISIVE
        if taken >= pairing.max_pairs:
            return not passes and self._lean((self._margin if gate is None else gate) / 2) > 0
        return not (pairing.cases and passes and self._lean(self._margin) < 0 < self._lean(-self._margin))

    @property
    def _gate(self) -> float | None:
        percent = self._pairing.gate_pct
        return None if percent is None else self._scale.step(percent, self._a)

    def _lean(self, level: float) -> float:
        """Zero at the estimate, which so lies within the interval and is as hard for an outlier to move."""
        return self._above(level) - self._below(level)

    def weigh(self) -> PairedVerdict:
        """The verdict with its figures."""
        steps, scale, a, b = self.steps, self._scale, self._a, self._b
        least, most, interval = min(steps) - _SATURATED, max(steps) + _SATURATED, []
        if self._is_exact:
            interval = steps[:1] * 2
        elif _above(steps, least) >= _DECISIVE:
            low = _root(lambda level: _above(steps, level) - _DECISIVE, least, most)
            interval = [low, _root(lambda level: _DECISIVE - _below(steps, level), least, most)]
        centre = _root(self._lean, min(steps), max(steps))
        return PairedVerdict(
            **scale.change(a, b if len({*steps}) == 1 else scale.value(scale.cost(a) + centre), interval),
            **dict(scale.metric),
            metric=self._pairing.metric,
            verdict=self.verdict,
            pairs=len(steps),
            margin_pct=self._pairing.margin_pct,
            a_value=a,
            b_value=b,
            a_ms=a if scale.metric.is_time else None,
            b_ms=b if scale.metric.is_time else None,
        )


def _above(steps: Sequence[float], level: float) -> float:
    """The log of the wealth won by betting that the truth is above `level`. It falls as `level` rises."""
    wealths = []
    for scale in _SCALES:
        signs = [tanh((each - level) / scale) for each in steps]
        for risk, part in (_BOLD, _CAUTIOUS):
            wealths.append(log(part / len(_SCALES)) + sum([log1p(risk * sign) for sign in signs]))
    best = max(wealths)
    return best + log(sum(exp(wealth - best) for wealth in wealths))


def _below(steps: Sequence[float], level: float) -> float:
    return _above([-each for each in steps], -level)


def _root(falling: Callable[[float], float], left: float, right: float) -> float:
    # Not SciPy's, whose import would outlast a clear comparison.
    while right - left > _PRECISION:
        middle = (left + right) / 2
        left, right = (middle, right) if falling(middle) > 0 else (left, middle)
    return (left + right) / 2
