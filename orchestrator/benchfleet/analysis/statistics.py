"""The statistics of one run's samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Statistics:
    iterations: int
    mean_ms: float
    median_ms: float
    min_ms: float
    max_ms: float
    p90_ms: float
    p99_ms: float
    stdev_ms: float | None
    """Of the sample (n - 1), so one sample has none."""


def summarise(samples_ms: Sequence[float]) -> Statistics:
    # Imported here: a command that only lists results shouldn't pay for NumPy.
    import numpy as np

    samples = np.asarray(samples_ms, dtype=np.float64)
    low, median, p90, p99, high = np.percentile(samples, [0, 50, 90, 99, 100]).tolist()
    return Statistics(
        iterations=len(samples),
        # Rounding can put the mean of equal samples just outside them.
        mean_ms=min(max(math.fsum(samples_ms) / len(samples), low), high),
        median_ms=median,
        min_ms=low,
        max_ms=high,
        p90_ms=p90,
        p99_ms=p99,
        stdev_ms=float(samples.std(ddof=1)) if len(samples) > 1 else None,
    )
