"""Which metrics alerts watch, and how large a step must be."""

import math
from collections.abc import Iterable

from benchfleet_contract.alerts import TIME
from benchfleet_contract.metrics import BUILT_IN, COLD_START, COSINE, ENERGY, MODEL_SIZE, RATES, SNR, TOP1

DEFAULT_MIN_CHANGE_PCT = 2.0
FEWEST_POOLED = 8
"""How many series it takes to share a step."""
LEAST_DRIFT_PCT = 5.0
"""Machines wander by less with the seasons."""
_NOISELESS_PCT = 0.1
# In percent, and in the metric's unit. An allocator's wobble can last for weeks.
_LEAST_STEPS = {
    **dict.fromkeys((TIME, *RATES), (DEFAULT_MIN_CHANGE_PCT, 0)),
    "peak_memory_mb": (5, 2),  # It includes the agent, which can gain a megabyte in an upgrade.
    "peak_gpu_memory_mb": (5, 1),
    MODEL_SIZE: (1, 1 / 1024),
    ENERGY: (5, 0),
    COSINE: (0, 0.0005),
    SNR: (0, 1),
    TOP1: (0, 0.005),
    COLD_START: (5, 0),
}
_ONLY_ROUNDING_DB = 90
_ZERO = 1e-30


def by_default(metrics: Iterable[str]) -> set[str]:
    """The other built-in ones only repeat the time or a rate, or are measured once in a run."""
    return {name for name in metrics if name in _LEAST_STEPS or name not in BUILT_IN}


def change_pct(before: float, after: float) -> float | None:
    """A rise is positive. No percentage tells a step from zero."""
    return round((after - before) / abs(before) * 100, 4) if abs(before) >= _ZERO else None


def size_pct(before: float, after: float) -> float:
    change = change_pct(before, after)
    return math.inf if change is None else abs(change)


def is_notable(metric: str, before: float, after: float, *, noiseless: bool) -> bool:
    """Whether the step raises an alert where no threshold is set."""
    if metric == SNR and min(before, after) > _ONLY_ROUNDING_DB:
        return False
    # A point of accuracy is well under 2%, and in a score that repeats exactly it is no chance.
    percent, amount = _LEAST_STEPS.get(metric, (_NOISELESS_PCT if noiseless else DEFAULT_MIN_CHANGE_PCT, 0))
    return bool(by_default([metric])) and size_pct(before, after) >= percent and abs(after - before) >= amount
