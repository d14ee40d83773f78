"""What reruns say of a step. A `step` is the ratio of its two levels, after over before."""

from collections.abc import Sequence
from math import exp, expm1, log, prod
from statistics import geometric_mean

from benchfleet.analysis.comparison.interval import interval, spread_of_repeats
from benchfleet_contract.alerts import TIME, Check
from benchfleet_contract.metrics import Metric

CHANGED = ("slower", "faster", "worse", "better")

_LEAST_RUNS = 3
_NARROWEST_MARGIN, _WIDEST_MARGIN = 0.005, 0.1


def margin(step: float) -> float:
    """The fraction within which two sides are the same: half the step, but a tenth is never nothing."""
    return min(max(expm1(abs(log(step)) / 2), _NARROWEST_MARGIN), _WIDEST_MARGIN)


def obstacle(name: str, metric: Metric, before: float, after: float) -> str | None:
    """Why reruns can't test this step, if they can't."""
    if min(before, after) <= 0 or metric.has_no_ratios:
        return f"reruns compare ratios, which say nothing of this step in {name}"
    if name != TIME and abs(log(after / before)) < 2 * _NARROWEST_MARGIN:
        return f"reruns can't tell so small a step in {name} from none"
    return None


def against_old_level(
    check: Check, old: Sequence[float], reruns: Sequence[float], step: float, metric: Metric
) -> Check:
    """The past can't be paired, so each side's own spread from run to run makes the interval."""
    if min([*old, *reruns], default=1) <= 0:
        return check.model_copy(update={"verdict": "unsure", "note": "a run's value is not positive"})
    was, now = (spread_of_repeats([*map(log, values)]) for values in (old, reruns))
    if not was or not now or min(len(old), len(reruns)) < _LEAST_RUNS:
        return check.model_copy(update={"verdict": "unsure", "note": "too few runs were sound"})
    ratio = geometric_mean(reruns) / geometric_mean(old)
    low, high = map(exp, interval(log(ratio), was, len(old), now, len(reruns)))
    bound = 1 + margin(step)
    words = ("faster", "slower") if metric.is_time else ("better", "worse")
    verdict = words[metric.is_worse(1, ratio)] if low > 1 or high < 1 else "unsure"
    if 1 / bound < low and high < bound:
        verdict = "same"
    return check.model_copy(
        update={
            "verdict": verdict,
            "ratio": ratio,
            "low": low,
            "high": high,
            "before_ms": geometric_mean(old) if metric.is_time else None,
        }
    )


def culprit(checks: Sequence[Check], step: float) -> Check | None:
    """The check that showed most of the step, if any showed some."""
    return max(_showing(checks, step), key=lambda check: _share(check, step), default=None)


def explained(checks: Sequence[Check], step: float) -> bool:
    """Together they show at least half of the step."""
    return sum(_share(check, step) for check in _showing(checks, step)) >= 1 / 2


def shown(checks: Sequence[Check], step: float) -> tuple[float | None, float]:
    """The old level as the checks measured it, and the ratio that they show together."""
    showing = _showing(checks, step)
    return next((check.before_ms for check in showing), None), prod(check.ratio or 1 for check in showing)


def to_explain(before: float, after: float, *, suspect: bool) -> float:
    """Suspect runs can make a step many times its true size, so reruns need show no more than a doubling."""
    step = after / before
    return min(max(step, 1 / 2), 2) if suspect else step


def _showing(checks: Sequence[Check], step: float) -> list[Check]:
    return [check for check in checks if check.verdict in CHANGED and _share(check, step) > 0]


def _share(check: Check, step: float) -> float:
    return log(check.ratio or 1) / log(step)
