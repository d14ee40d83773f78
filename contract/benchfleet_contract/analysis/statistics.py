"""The statistics of one run's samples."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import COLD_START
from benchfleet_contract.results import SHORTEST_MS, Measurement
from benchfleet_contract.runtimes import installed


class Statistics(NamedTuple):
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
    least, most, mean = ordered[0], ordered[-1], math.fsum(ordered) / count
    if not least <= mean <= most:  # Rounding can put the mean of equal samples just outside them.
        mean = least if mean < least else most
    median, p90, p99 = [ordered[i] + (ordered[j] - ordered[i]) * part for i, j, part in _quantiles(count)]
    stdev = math.dist(ordered, [mean] * count) / math.sqrt(count - 1) if count > 1 else None
    return Statistics(count, mean, median, least, most, p90, p99, stdev)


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


@lru_cache(1024)
def _quantiles(count: int) -> list[tuple[int, int, float]]:
    """The two places that each lies between, and how far it is from the first."""
    positions = [share * (count - 1) for share in (0.5, 0.9, 0.99)]
    return [(math.floor(each), math.ceil(each), each % 1) for each in positions]
