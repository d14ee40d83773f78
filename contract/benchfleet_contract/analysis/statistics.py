"""The statistics of one run's samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import COLD_START
from benchfleet_contract.results import SHORTEST_MS, Measurement
from benchfleet_contract.runtimes import installed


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
    # Without NumPy, whose cost for each call would be most of the time of importing a short run.
    ordered, count = sorted(map(float, samples_ms)), len(samples_ms)
    # Rounding can put the mean of equal samples just outside them.
    mean = min(max(math.fsum(ordered) / count, ordered[0]), ordered[-1])
    return Statistics(
        iterations=count,
        mean_ms=mean,
        median_ms=_quantile(ordered, 0.5),
        min_ms=ordered[0],
        max_ms=ordered[-1],
        p90_ms=_quantile(ordered, 0.9),
        p99_ms=_quantile(ordered, 0.99),
        stdev_ms=math.dist(ordered, [mean] * count) / math.sqrt(count - 1) if count > 1 else None,
    )


def metric_samples(case: Case, run: Measurement) -> dict[str, list[float]]:
    """Of the metrics that the run's parts and cold starts give. Each one's value is their median."""
    spec = installed(case.runtime) if run.parts_ms else None
    of_parts = spec.metric_samples(case, run.parts_ms) if spec else {}
    return of_parts | ({COLD_START: run.cold_starts_ms} if run.cold_starts_ms else {})


def items_per_s(case: Case, run: Measurement, time_ms: float) -> float | None:
    """`time_ms` stands for a run. Streams always have a rate: of requests, where their items are unknown."""
    items = ((case.operation or run).items_per_run or 0) * run.requests_per_run
    if run.runs_per_s:
        return (items or run.requests_per_run) * run.runs_per_s
    return items * 1000 / time_ms if items and time_ms > SHORTEST_MS else None


def _quantile(ordered: Sequence[float], share: float) -> float:
    position = share * (len(ordered) - 1)
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return below + (above - below) * (position % 1)
