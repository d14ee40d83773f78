"""Any metric as a cost: higher is worse, and a change is a difference of about 0.01 for each 1%.

The statistics of comparisons see only costs, so they need know nothing of directions, signs or decibels.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import exp, log
from statistics import fmean
from typing import Any

from benchfleet_contract.metrics import Metric

_AS_GOOD_AS_ZERO = 1e-30
_WIDEST = 200  # Keeps exp() finite.


@dataclass(frozen=True)
class Scale:
    metric: Metric
    size: float | None = None
    """Of a usual value, where changes are differences. None where they are ratios."""

    @classmethod
    def of(cls, metric: Metric, values: Collection[float]) -> "Scale":
        if not values or (min(values) >= _AS_GOOD_AS_ZERO and not metric.has_no_ratios):
            return cls(metric)
        return cls(metric, fmean(map(abs, values)) or 1)

    @property
    def _sign(self) -> int:
        return 1 if self.metric.better == "lower" else -1

    def cost(self, value: float) -> float:
        return self._sign * (value / self.size if self.size else log(value))

    def value(self, cost: float) -> float:
        return self._sign * cost * self.size if self.size else exp(min(self._sign * cost, _WIDEST))

    def middle(self, values: Collection[float]) -> float:
        """The geometric mean or, where changes are differences, the plain one."""
        return self.value(fmean(map(self.cost, values))) if len(set(values)) > 1 else min(values)

    def step(self, percent: float, base: float) -> float:
        """What it costs to be this much worse than `base`."""
        if self.size:
            return percent / 100 * abs(base) / self.size
        return self.cost(max(1 + self._sign * percent / 100, _AS_GOOD_AS_ZERO))

    def change(self, base: float, head: float, interval: Iterable[float] = ()) -> dict[str, Any]:
        """The figures of a `Change`. `interval` is that of the head's cost less the base's."""
        low, high = sorted(map(self.value, interval)) or (None, None)
        ratio = head / base if abs(base) >= _AS_GOOD_AS_ZERO else None
        if self.size:
            return {"ratio": ratio, "difference": head - base, "difference_low": low, "difference_high": high}
        return {"ratio": ratio, "low": low, "high": high}
