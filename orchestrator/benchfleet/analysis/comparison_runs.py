"""The runs of one series on one side of a comparison, and the ratio between two such."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean
from typing import Any, TypeAlias

from benchfleet.analysis.changes import what_changed
from benchfleet.analysis.comparison_interval import Spread, interval, spread_of_history, spread_of_repeats
from benchfleet.analysis.levels import shared_statistic
from benchfleet_contract.base import Scalar
from benchfleet_contract.results import SHORTEST_MS, Result

FIELDS = ("name", "device", "runtime", "backend", "branch")
Axes: TypeAlias = Mapping[str, Scalar]


def axes_of(fields: Mapping[str, Any], params: Axes) -> dict[str, Scalar]:
    """What tells a series from others, flat."""
    own = {field: fields[field] for field in FIELDS if fields[field] is not None}
    return own | {f"param.{key}" if key in FIELDS else key: value for key, value in params.items()}


@dataclass(frozen=True)
class Runs:
    used: Sequence[Result]
    """Newest first."""
    history: Sequence[Result]
    suspect: bool
    notes: Sequence[str]

    @property
    def newest(self) -> Result:
        return self.used[0]

    @cached_property
    def identity(self) -> dict[str, Any]:
        fields = self.newest.model_dump(include={*FIELDS, "params"})
        return fields | {"branch": self.newest.labels.get("branch")}

    @cached_property
    def axes(self) -> Axes:
        return axes_of(self.identity, self.newest.params)

    def apart_from(self, ignored: Iterable[str]) -> frozenset[tuple[str, Scalar]]:
        return frozenset((axis, self.axes[axis]) for axis in self.axes.keys() - ignored)

    def times(self, statistic: str | None) -> list[float]:
        return _times(self.used, statistic)

    def level(self, statistic: str | None) -> float | None:
        times = self.times(statistic)
        return geometric_mean(times) if len(set(times)) > 1 else next(iter(times), None)

    def spread(self, statistic: str | None) -> Spread | None:
        return spread_of_repeats(self.times(statistic)) or spread_of_history(_times(self.history, statistic))


def by_series(results: Iterable[Result]) -> dict[str | None, list[Result]]:
    grouped = defaultdict(list)
    for result in results:
        grouped[result.series].append(result)
    return grouped


def gather(results: Iterable[Result], history: Iterable[Result]) -> list[Runs]:
    """Both come newest first."""
    past = by_series(result for result in history if result.validity != "suspect")
    return [_runs(members, past.get(series, [])) for series, members in by_series(results).items()]


def _runs(results: Sequence[Result], history: Sequence[Result]) -> Runs:
    alike = [result for result in results if not what_changed(result, results[0])]
    trusted = [result for result in alike if result.validity != "suspect"]
    notes = []
    if len(alike) < len(results):
        notes.append(f"left out {len(results) - len(alike)} with another model, runtime, driver or OS")
    if len(trusted) < len(alike):
        notes.append(f"left out {len(alike) - len(trusted)} suspect" if trusted else "every run is suspect")
    return Runs(trusted or alike, history, len(trusted) < len(alike), notes)


def _times(results: Iterable[Result], statistic: str | None) -> list[float]:
    """A time of zero is below its timer's resolution, and has no ratio."""
    return [time for each in results if statistic and (time := getattr(each, statistic) or 0) > SHORTEST_MS]


def statistic_of(sides: Sequence[Runs]) -> str | None:
    every = [result for side in sides for result in side.used]
    return shared_statistic(every) or shared_statistic([side.newest for side in sides])


def ratio_fields(base: Runs, head: Runs, statistic: str | None) -> dict[str, Any]:
    """`ratio`, and its interval if there is one."""
    base_ms, head_ms = base.level(statistic), head.level(statistic)
    if not base_ms or not head_ms:
        return {}
    ratio = head_ms / base_ms
    base_spread, head_spread = base.spread(statistic), head.spread(statistic)
    # The same case on the same device varies alike on any branch. Another device or backend need not.
    if base.apart_from(["branch"]) == head.apart_from(["branch"]):
        base_spread, head_spread = base_spread or head_spread, head_spread or base_spread
        if base_spread == head_spread and base_spread and base_spread.source == "history":
            head_spread = base_spread
    if base_spread is None or head_spread is None:
        return {"ratio": ratio}
    low, high = interval(
        ratio, base_spread, len(base.times(statistic)), head_spread, len(head.times(statistic))
    )
    source = "repeats" if base_spread.source == head_spread.source == "repeats" else "history"
    return {"ratio": ratio, "low": low, "high": high, "interval_from": source}
