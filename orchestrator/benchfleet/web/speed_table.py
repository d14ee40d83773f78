"""A sweep's results as cases by devices, ranked within each piece of work. See templates/speed_table.html."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf

from benchfleet.analysis.comparison.ranking import rank
from benchfleet.analysis.comparison.runs import judged_for
from benchfleet.analysis.grouping import grouped, shared_params
from benchfleet.analysis.levels import (
    STATISTICS,
    by_lead,
    charted,
    commonest_statistic,
    metrics_of,
    shared_statistic,
)
from benchfleet.analysis.networks import in_races, work_keys
from benchfleet.analysis.work import content, settings, with_method, work_params
from benchfleet_contract.base import Scalar
from benchfleet_contract.comparisons import Standing
from benchfleet_contract.metrics import (
    BUILT_IN,
    COLD_START,
    ENERGY,
    LANGUAGE_METRICS,
    TOKEN_ENERGY,
    KnownMetric,
    leading,
    yardstick,
    yardstick_of,
)
from benchfleet_contract.results import Result

# The most that a time may be over the fastest in each shade but the last.
SHADE_LIMITS = (1.1, 1.5, 2.5, 5.0)
MOST_DEVICES = 50


@dataclass(frozen=True)
class Timing:
    result: Result
    statistic: str | None
    value: float | None
    ratio: float | None
    """Over its work's best value. None for one that is suspect or has nothing to be set against."""
    is_best: bool

    @property
    def shade(self) -> int | None:
        return None if self.ratio is None else bisect_left(SHADE_LIMITS, max(self.ratio, 1 / self.ratio))

    @property
    def own_metrics(self) -> list[tuple[KnownMetric, float | None]]:
        """The user's, a language model's, cold start and energy, but for the one that is ranked."""
        found = metrics_of([self.result]).items()
        return [
            (each, self.result.value(name))
            for name, each in found
            if (name not in BUILT_IN or name in (*LANGUAGE_METRICS, COLD_START, ENERGY, TOKEN_ENERGY))
            and name != self.statistic
        ]

    @property
    def device(self) -> str:
        return _device(self.result)

    @property
    def settings(self) -> dict[str, Scalar]:
        return settings(self.result)


@dataclass(frozen=True)
class Row:
    case: Result
    """Any of the row's results, for its name, runtime and backend."""
    settings: dict[str, Scalar]
    cells: list[list[Timing]]
    """One for each device. A case that ran again has several timings."""


@dataclass(frozen=True)
class Work:
    names: list[str]
    params: dict[str, Scalar]
    """With its files or shapes, where nothing else tells it from another piece of work."""
    rows: list[Row]
    ranked: list[Timing]
    """Those that are not suspect, best first."""
    lowest_suspect: Timing | None
    """Only if no ranked one is as good."""

    @property
    def name(self) -> str:
        return ", ".join(self.names)

    @property
    def is_contested(self) -> bool:
        """Whether there is more than one time to choose from."""
        return len(self.ranked) > 1 or sum(len(cell) for row in self.rows for cell in row.cells) > 1


@dataclass(frozen=True)
class SpeedTable:
    devices: list[str]
    works: list[Work]
    devices_left_out: int
    shared: dict[str, object]
    """Parameters to say once, and not in each row."""
    results: int
    suspects: list[Result]
    """Of the results that are not excluded."""
    excluded: list[Timing]
    metric: KnownMetric | None
    """What is ranked, if it is not the time."""
    choices: list[str]
    lead: str | None
    """What is ranked unless another is chosen, if it is not the time."""
    races: list[list[Standing]]
    """For each network on each device, its runtimes, best first."""
    shade_limits: tuple[float, ...] = SHADE_LIMITS


def speed_tables(
    results: Sequence[Result], rest: Iterable[Result] = (), chosen: str | None = None
) -> list[SpeedTable]:
    """One for each metric that they lead with."""
    groups = by_lead(results, chosen)
    rest = list(rest) if groups[1:] else rest
    return [speed_table(group, rest, chosen) for group in groups]


def speed_table(
    results: Sequence[Result], rest: Iterable[Result] = (), chosen: str | None = None
) -> SpeedTable:
    """`rest` is what there is no room to show. It is ranked all the same, so the fastest is the sweep's."""
    kept = [result for result in results if not result.excluded]
    shown = charted(kept, chosen)
    metric = shown if chosen or shown.name not in STATISTICS else None
    every_device = sorted({_device(result) for result in kept})
    devices = every_device[:MOST_DEVICES]
    contest = partial(_contest, metric, work_keys(kept))
    by_work = grouped((judged_for(metric, with_method(result)) for result in kept), contest)
    unshown: dict[Hashable, list[Result]] = {key: [] for key in by_work}
    for result in map(with_method, rest):
        if not result.excluded and (key := contest(result)) in unshown:
            unshown[key] = sorted([*unshown[key], judged_for(metric, result)], key=partial(_merit, metric))[
                :2
            ]
    namesakes = grouped((runs[0] for runs in by_work.values()), _title)
    return SpeedTable(
        devices=devices,
        works=[
            _work(runs, unshown[key], devices, namesakes[_title(runs[0])], metric)
            for key, runs in by_work.items()
        ],
        devices_left_out=len(every_device) - len(devices),
        shared=shared_params([result.params for result in kept]),
        results=len(results),
        suspects=[with_method(result) for result in kept if _is_suspect(result)],
        excluded=[_own(metric, with_method(result)) for result in results if result.excluded],
        metric=metric,
        choices=list(metrics_of(kept)),
        races=_races(kept, metric),
        lead=next(iter(leading(metrics_of(kept))), None),
    )


def _races(results: Sequence[Result], metric: KnownMetric | None) -> list[list[Standing]]:
    raced = in_races([each for each in results if not metric or each.value(metric.name) is not None])
    standings = rank(raced, ["runtime"], metric=metric) if raced else []
    cases = grouped(standings, lambda each: (each.device, each.metric, repr(sorted(each.case.items()))))
    sign = -1 if standings and standings[0].better == "higher" else 1
    return [
        sorted(own, key=lambda each: sign * each.value if each.figure and each.value is not None else inf)
        for own in cases.values()
        if own[1:]
    ]


def _work(
    runs: list[Result],
    unshown: list[Result],
    devices: list[str],
    namesakes: list[Result],
    metric: KnownMetric | None,
) -> Work:
    timed = [run for run in runs + unshown if shared_statistic([run])]
    judged = [run for run in timed if not _is_suspect(run)] or timed
    # Other tools report different statistics, and a mean is not to be set against a median.
    name = metric.name if metric else shared_statistic(judged) or commonest_statistic(judged)
    ranked_by = metric or KnownMetric(name=name, unit="ms")
    # A time of zero is below its clock's resolution.
    valued = (run for run in runs + unshown if run.value(name) or (metric and run.value(name) == 0))
    ordered = sorted(valued, key=lambda run: _merit(ranked_by, run)[1])
    trusted = [run for run in ordered if not _is_suspect(run)]
    best = trusted[0].value(name) if len(trusted) > 1 else None

    def timing(run: Result) -> Timing:
        if (value := run.value(name)) is None or best is None or _is_suspect(run):
            return _own(metric if value is None else ranked_by, run)
        has_ratio = value > 0 and best > 0 and not ranked_by.has_no_ratios
        return Timing(run, name, value, value / best if has_ratio else None, value == best)

    rows = []
    common = {k: v for k, v in work_params(runs[0]).items() if all(k in run.params for run in runs)}
    for case in grouped(runs, _setting).values():
        by_device = grouped(case, _device)
        own = {key: value for key, value in case[0].params.items() if key not in common}
        rows.append(Row(case[0], own, [[*map(timing, by_device.get(d, []))] for d in devices]))
    telling = {
        what: value
        for what, value in _content(metric, runs[0]).items()
        if any(_content(metric, other).get(what) != value for other in namesakes)
    }
    return Work(
        names=list(dict.fromkeys(run.name for run in runs + unshown)),
        params=common | telling,
        rows=rows,
        ranked=[timing(run) for run in trusted],
        lowest_suspect=timing(ordered[0]) if ordered and _is_suspect(ordered[0]) else None,
    )


def _content(metric: KnownMetric | None, result: Result) -> dict[str, str]:
    """Energy is ranked only among the results of one meter, and accuracy among those of one reference."""
    own = metric and yardstick_of(metric.name, result.environment)
    return content(result) | ({str(yardstick(metric.name)): own} if metric and own else {})


def _contest(metric: KnownMetric | None, work_key: Callable[[Result], Hashable], result: Result) -> Hashable:
    return work_key(result), metric and yardstick_of(metric.name, result.environment)


def _own(metric: KnownMetric | None, result: Result) -> Timing:
    """Set against no other."""
    name = metric.name if metric else shared_statistic([result])
    return Timing(result, name, result.value(name) if name else None, ratio=None, is_best=False)


def _title(result: Result) -> Hashable:
    return result.name, repr(sorted(work_params(result).items()))


def _setting(result: Result) -> Hashable:
    return result.name, result.runtime, result.backend, repr(sorted(settings(result).items()))


def _merit(metric: KnownMetric | None, result: Result) -> tuple[bool, float]:
    """Lower is better."""
    value = _own(metric, result).value
    if metric is None or value is None:
        return _is_suspect(result), value or inf
    return _is_suspect(result), value if metric.better == "lower" else -value


def _device(result: Result) -> str:
    return result.device or "unknown device"


def _is_suspect(result: Result) -> bool:
    return result.validity == "suspect"
