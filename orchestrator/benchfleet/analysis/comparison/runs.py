"""The runs of one series on one side of a comparison, and the change between two such."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, product
from typing import Any, TypeAlias

from benchfleet.analysis.changes import what_changed
from benchfleet.analysis.comparison.interval import (
    MIN_HISTORY,
    Spread,
    interval,
    is_noiseless,
    noise,
    spread_of_history,
    spread_of_repeats,
)
from benchfleet.analysis.comparison.level import Level, level_beneath, present_level, stand_apart
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.levels import shared_statistic
from benchfleet.analysis.verdicts import reasons_to_suspect
from benchfleet_contract.analysis.scale import Scale
from benchfleet_contract.analysis.verdict import codes_that_spoil
from benchfleet_contract.base import Scalar
from benchfleet_contract.metrics import ACCURACY_METRICS, BUILT_IN, MODEL_SIZE, NOISY, KnownMetric
from benchfleet_contract.metrics import FIELDS as MEASURED
from benchfleet_contract.results import SHORTEST_MS, Caveat, Result

FIELDS = ("name", "device", "runtime", "backend", "branch", "project")
Axes: TypeAlias = Mapping[str, Scalar]

_ORIGIN = ("branch", "project")
_BUILT = {"model", "weights", "op_library", "files"}
_ENOUGH_RUNS = 3


def axes_of(fields: Mapping[str, Any], params: Axes) -> dict[str, Scalar]:
    """What tells a series from others, flat."""
    own = {field: fields[field] for field in FIELDS if fields.get(field) is not None}
    return own | {f"param.{key}" if key in FIELDS else key: value for key, value in params.items()}


@dataclass(frozen=True)
class Runs:
    results: Sequence[Result]
    """Those that the side matches, newest first."""
    history: Sequence[Result] = ()
    """Others of the series, which only show how its runs vary."""
    is_base: bool = False
    """A base is a level that many builds may share. Any other side is judged by its newest build."""
    remarks: Sequence[str] = ()
    labels: Axes = field(default_factory=dict)
    """The labels and device labels that the series was split by."""

    @property
    def newest(self) -> Result:
        return self.results[0]

    @cached_property
    def identity(self) -> dict[str, Any]:
        fields = {name: getattr(self.newest, name) for name in (*FIELDS, "params") if name != "branch"}
        return fields | {"branch": self.newest.labels.get("branch")}

    @cached_property
    def axes(self) -> Axes:
        return {**axes_of(self.identity, self.newest.params), **self.labels}

    def apart_from(self, ignored: Iterable[str]) -> frozenset[tuple[str, Scalar]]:
        return frozenset((axis, self.axes[axis]) for axis in self.axes.keys() - ignored)

    @cached_property
    def used(self) -> Sequence[Result]:
        trusted = _trusted(self._alike)
        if self.is_base:
            return trusted or self._alike
        # Labels tell one push from the next. Older pushes help a new one out, but can't speak for it.
        newest_push = [each for each in self._alike if each.labels == self.newest.labels]
        own = _trusted(newest_push)
        return own if len(own) >= _ENOUGH_RUNS else trusted if own else newest_push

    @property
    def suspect(self) -> bool:
        return any(each.validity == "suspect" for each in self._alike)

    @property
    def reasons(self) -> list[Caveat]:
        """Those of the newest suspect run."""
        return next((reasons_to_suspect(each) for each in self._alike if each.validity == "suspect"), [])

    @property
    def only_suspect(self) -> bool:
        return not _trusted(self.used)

    @property
    def notes(self) -> list[str]:
        notes = list(self.remarks)
        if others := [what for what in self._changes if what - self._overlooked]:
            notes.append(f"left out {len(others)} with other {', '.join(sorted(set.union(*others)))}")
        if self.only_suspect:
            notes.append("every run is suspect")
        elif self.suspect:
            notes.append(f"left out {len(self._alike) - len(_trusted(self._alike))} suspect")
        if not self.only_suspect and (older := len(_trusted(self._alike)) - len(self.used)):
            notes.append(f"left out {older} of older pushes")
        return notes

    @cached_property
    def _changes(self) -> list[set[str]]:
        return [{change.what for change in what_changed(each, self.newest)} for each in self.results]

    @cached_property
    def _overlooked(self) -> set[str]:
        """Where nearly every run has a build of its own, only a step in the values ends a level."""
        if not self.is_base or len(self.results) < MIN_HISTORY or self._changes.count(set()) >= _ENOUGH_RUNS:
            return set()
        rebuilds = sum(bool(what_changed(*neighbours)) for neighbours in pairwise(self.results))
        return _BUILT if 2 * rebuilds > len(self.results) else set()

    @cached_property
    def _alike(self) -> list[Result]:
        changed = zip(self.results, self._changes, strict=True)
        return [each for each, what in changed if what <= self._overlooked]


@dataclass(frozen=True)
class Estimate:
    """One side's value."""

    value: float | None = None
    runs: int = 0
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Contrast:
    base: Estimate
    head: Estimate
    figures: dict[str, Any] = field(default_factory=dict)
    """Those of a `Change`, and the least if a lone run leaves it open."""
    interval: tuple[float, float] | None = None
    """In cost."""


def by_series(results: Iterable[Result]) -> dict[str | None, list[Result]]:
    return grouped(results, lambda result: result.series)


def judged_for(metric: KnownMetric | None, result: Result) -> Result:
    """Suspect only for a reason that bears on the metric."""
    if metric is None or result.validity != "suspect" or metric.follows_speed(metric.name):
        return result
    is_spoilt = codes_that_spoil(metric.name, metric).intersection(result.warnings)
    return result if is_spoilt else result.model_copy(update={"validity": "unknown"})


class Measure:
    """A metric, as some series that are set against each other have it. By default, their best time."""

    def __init__(self, sides: Sequence[Runs], asked: KnownMetric | None) -> None:
        used, newest = [each for side in sides for each in side.used], [side.used[0] for side in sides]
        self.name = asked.name if asked else shared_statistic(used) or shared_statistic(newest)
        self.metric = asked or BUILT_IN["median_ms"]
        self.lack = f"no {self.name}" if asked else "no statistic in common, or a time of zero"
        self._is_asked = asked is not None
        values = self._values(each for side in sides for each in (*side.results, *side.history))
        self.scale = Scale.of(self.metric, values)
        self._value_of = {self.scale.cost(value): value for value in values}

    def fields(self, **values: float | None) -> dict[str, Any]:
        """A row's. Each of the `values` is named by its field for times."""
        own = {
            "metric": self.name,
            "unit": self.metric.unit,
            "better": self.metric.better,
            "statistic": self.name,
        }
        return own | values if self.metric.is_time else own | dict.fromkeys(["statistic", *values])

    def estimate(self, runs: Runs, *, is_head: bool = False) -> Estimate:
        if not self._has(runs, is_head):
            return Estimate(notes=runs.notes)
        level = present_level(self._costs(runs.used), self._noise([runs]))
        return self._estimate(runs, level, level)

    def step(self, base: Runs, head: Runs) -> Contrast:
        """Where a lone newest run can be read two ways, the worse one, with an interval that spans both."""
        if not (self._has(base, False) and self._has(head, True)):
            return Contrast(self.estimate(base), self.estimate(head, is_head=True))
        # The same case on the same device varies alike on any branch. Another device or backend need not.
        alike = base.apart_from(_ORIGIN) == head.apart_from(_ORIGIN)
        base_sigma, head_sigma = (
            [self._noise([base, head])] * 2 if alike else map(self._noise, [[base], [head]])
        )
        now, base_costs = present_level(self._costs(head.used), head_sigma), self._costs(base.used)
        was = (
            level_beneath(now.cost, base_costs, base_sigma)
            if alike
            else present_level(base_costs, base_sigma)
        )
        bases, heads = [was], [now]
        if now.lone:
            heads.append(now.lone)
        elif (
            len(head.used) == len(now.costs) == 2
            and len(_newest_push(head)) == 1
            # Two pushes of one run each take their own difference for noise, so the base's noise judges it.
            and stand_apart(now.costs[0], now.costs[1], self._noise([base]))
        ):
            heads.append(Level(now.costs[:1]))
        if was.lone and _may_be_step(was.cost, was.lone.cost, now.cost, base_sigma):
            bases.append(was.lone)
        bases, heads = (sorted(levels, key=lambda level: level.cost) for levels in (bases, heads))
        if alike:
            base_spread = head_spread = self._spread([was, now], [base, head], base_sigma)
        else:
            base_spread = self._spread([was], [base], base_sigma)
            head_spread = self._spread([now], [head], head_sigma)
        figures, span = {}, None
        if base_spread and head_spread:
            ends = [
                end
                for old, new in product(bases, heads)
                for end in interval(
                    new.cost - old.cost, base_spread, len(old.costs), head_spread, len(new.costs)
                )
            ]
            span = min(ends), max(ends)
            figures["interval_from"] = (
                "repeats" if base_spread.source == head_spread.source == "repeats" else "history"
            )
        figures |= self.scale.change(self._value(bases[0]), self._value(heads[-1]), span or ())
        if len(bases) + len(heads) > 2:
            kind = "difference" if self.scale.size else "ratio"
            figures[f"least_{kind}"] = self.scale.change(self._value(bases[-1]), self._value(heads[0]))[kind]
        return Contrast(
            self._estimate(base, was, bases[0]), self._estimate(head, now, heads[-1]), figures, span
        )

    def _has(self, runs: Runs, is_head: bool) -> bool:
        """An older run doesn't stand in for a head that has stopped giving a value."""
        latest = runs.used[:1] if self._is_asked else _newest_push(runs)
        return bool(self._values(latest if is_head else runs.used))

    def _noise(self, sides: Sequence[Runs]) -> float:
        histories = self._histories(sides)
        if self.name in NOISY or not self.name:
            return noise(*histories)
        if self.name in ACCURACY_METRICS and all(len({*each}) < 2 for each in histories):
            return 0
        in_sweeps = {(r.sweep, r.value(self.name)) for side in sides for r in side.used if r.sweep}
        repeats_agree = len(in_sweeps) == len(dict(in_sweeps))
        return (
            0
            if self.name == MODEL_SIZE or (repeats_agree and is_noiseless(*histories))
            else noise(*histories)
        )

    def _spread(self, levels: Sequence[Level], sides: Sequence[Runs], sigma: float) -> Spread | None:
        repeats = spread_of_repeats(*(level.costs for level in levels)) if sigma else Spread(0, 1, "repeats")
        if not sigma or all(len(level.costs) > 1 for level in levels):
            return repeats
        spreads = filter(None, [repeats, spread_of_history(*self._histories(sides))])
        return max(spreads, key=lambda spread: spread.freedom, default=None)

    def _estimate(self, runs: Runs, level: Level, chosen: Level) -> Estimate:
        notes = runs.notes
        if level.before_step:
            notes.append(f"left out {level.before_step} from before a step")
        if level.spikes:
            notes.append(f"left out {level.spikes} far from the rest")
        if level.lone:
            lone = f"{self._value(level.lone):.4g} {self.metric.unit}".rstrip()
            notes.append(f"the newest run, at {lone} after {self._value(level):.4g}, stands alone")
        return Estimate(self._value(chosen), len(chosen.costs), notes)

    def _histories(self, sides: Sequence[Runs]) -> list[list[float]]:
        others = {side.newest.series: side.history for side in sides if side.history}
        own = [side.used if side.only_suspect else _trusted(side.results) for side in sides]
        return [self._costs(results) for results in (*own, *map(_trusted, others.values()))]

    def _value(self, level: Level) -> float:
        return self.scale.middle([self._value_of[cost] for cost in level.costs])

    def _costs(self, results: Iterable[Result]) -> list[float]:
        return list(map(self.scale.cost, self._values(results)))

    def _values(self, results: Iterable[Result]) -> list[float]:
        """A measured time of zero is below its timer's resolution, and has no ratio."""
        found = [value for each in results if self.name and (value := each.value(self.name)) is not None]
        is_timed = self.name in MEASURED and self.metric.is_time
        return [value for value in found if value > SHORTEST_MS] if is_timed else found


def _may_be_step(base: float, lone: float, head: float, sigma: float) -> bool:
    """A head builds on its base, so it shows which of the base's two readings to doubt."""
    if lone > base:
        return not stand_apart(lone, head, 1.2 * sigma) and 2 * head > lone + base
    return head < base and stand_apart(base, head, sigma)


def _newest_push(runs: Runs) -> list[Result]:
    return [each for each in runs.used if each.labels == runs.used[0].labels]


def _trusted(results: Iterable[Result]) -> list[Result]:
    return [each for each in results if each.validity != "suspect"]
