"""A sweep's results as cases by devices, shaded by speed. templates/speed_table.html draws it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from benchfleet.analysis.levels import shared_statistic
from benchfleet.analysis.params import shared_params
from benchfleet_contract.results import Result

# The most that a time may be over the fastest in each shade but the last.
SHADE_LIMITS = (1.1, 1.5, 2.5, 5.0)
MOST_DEVICES = 50


@dataclass(frozen=True)
class Timing:
    result: Result
    statistic: str | None
    time_ms: float | None
    ratio: float | None
    """Over the fastest time. None for one that is suspect or has nothing to be set against."""

    @property
    def shade(self) -> int | None:
        return None if self.ratio is None else bisect_left(SHADE_LIMITS, self.ratio)


@dataclass(frozen=True)
class Row:
    case: Result
    """Any of the row's results, for its name, parameters, runtime and backend."""
    cells: list[list[Timing]]
    """One for each device. A case that ran again has several timings."""


@dataclass(frozen=True)
class SpeedTable:
    devices: list[str]
    rows: list[Row]
    by_row: bool
    """Times are set against their row's fastest, or the table's if no case ran on two devices."""
    devices_left_out: int
    shared: dict[str, object]
    """Parameters to say once, and not in each row."""
    shade_limits: tuple[float, ...] = SHADE_LIMITS


def speed_table(results: Sequence[Result]) -> SpeedTable:
    every_device = sorted({_device(result) for result in results})
    devices = every_device[:MOST_DEVICES]
    cases: dict[object, list[Result]] = defaultdict(list)
    for result in results:
        if _device(result) in devices:
            # As text, since True == 1 == 1.0.
            params = repr(sorted(result.params.items()))
            cases[result.name, params, result.runtime, result.backend].append(result)
    by_row = any(len({result.device for result in runs}) > 1 for runs in cases.values())
    overall = _fastest([result for runs in cases.values() for result in runs])
    rows = []
    for runs in cases.values():
        fastest = _fastest(runs) if by_row else overall
        cells = [[_timing(run, fastest) for run in runs if _device(run) == device] for device in devices]
        rows.append(Row(runs[0], cells))
    shared = shared_params([result.params for result in results])
    return SpeedTable(devices, rows, by_row, len(every_device) - len(devices), shared)


def _device(result: Result) -> str:
    return result.device or "unknown device"


def _trusted_median(result: Result) -> float | None:
    return None if result.validity == "suspect" else result.median_ms


def _fastest(results: Sequence[Result]) -> float | None:
    medians = [median for result in results if (median := _trusted_median(result))]
    return min(medians) if len(medians) > 1 else None


def _timing(result: Result, fastest: float | None) -> Timing:
    statistic, median = shared_statistic([result]), _trusted_median(result)
    time_ms = getattr(result, statistic) if statistic else None
    return Timing(result, statistic, time_ms, median / fastest if median and fastest else None)
