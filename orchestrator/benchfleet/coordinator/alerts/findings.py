"""The steps in each watched metric of one series, and which of its alerts each one is."""

import math
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from statistics import median
from typing import Any

from benchfleet.analysis import blame, watched
from benchfleet.analysis.change_points.early import (
    LARGE_FACTOR,
    SAME_STEP_RESULTS,
    SearchScale,
    find_fine_steps,
    growth,
    is_noiseless,
    leeway,
    newest_jump,
    split_outgrown,
)
from benchfleet.analysis.change_points.evidence import REACH, SUSTAINED
from benchfleet.analysis.change_points.search import find_steps
from benchfleet.analysis.changes import sole_cause
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.incidents import other_places
from benchfleet.analysis.levels import STATISTICS
from benchfleet.coordinator.alerts.drifts import Creep, DriftSearch
from benchfleet.store.incidents import date_between
from benchfleet.store.stale_series import (
    BEGINNING,
    CONTEXT_RESULTS,
    Counted,
    changes_between,
    replaced_at,
    value_of,
    values_of,
)
from benchfleet.store.tables.alerts import AlertRow
from benchfleet_contract.accuracy import ACCURACY_BASIS
from benchfleet_contract.alerts import TIME, Confirmation
from benchfleet_contract.metrics import ACCURACY_METRICS, BUILT_IN, FIELDS, MODEL_SIZE, RATES, Metric, leading
from benchfleet_contract.results import SHORTEST_MS

_NEARLY_ALL = 0.9
_SAME_POINT_RESULTS, _SAME_STEP_SIZES = 2, 3
_SUSPECT_FACTOR, _SUSPECT_FACTOR_AT_CHANGE = 2, 1.25
_WITNESSES = 3
_conditions = attrgetter("model_sha256", "runtime_version", "environment")


def examine(
    context: Sequence[Counted],
    new: Sequence[Counted],
    alerts: Sequence[AlertRow],
    known: Mapping[str, Metric],
    thresholds: Mapping[str, float],
) -> list["Findings"]:
    """`context` are the last results before the `new` ones, and `alerts` those that the series has so far."""
    # Where a device and its replacement both ran for a time, the old one comes first.
    history = [*context, *new]
    if any(map(attrgetter("environment"), history)):
        history.sort(key=lambda row: (not (at := replaced_at(row)), at))
    bounds = (BEGINNING, BEGINNING)
    if len(context) >= CONTEXT_RESULTS:
        bounds = (context[0].measured_at, context[REACH - CONTEXT_RESULTS].measured_at)

    def search(name: str) -> Findings:
        return Findings(name, known.get(name, Metric()), history, *bounds, alerts, thresholds.get(name))

    of_time = search(TIME)
    names = metrics_in(history)
    names |= {*(thresholds.keys() - RATES), *(alert.metric for alert in alerts if alert.found)}
    # A statistic that stands for the time is watched already.
    names -= {TIME, *(statistic for statistic, _ in comparable(history))}
    return [of_time, *map(search, sorted(names))]


class Findings:
    """Those of one metric, in the results from `start` on. Its `steps` are each the columns of an alert."""

    def __init__(
        self,
        metric: str,
        meaning: Metric,
        history: Sequence[Counted],
        start: datetime,
        sure_from: datetime,
        alerts: Sequence[AlertRow],
        threshold: float | None,
    ) -> None:
        self.metric, self._meaning = metric, meaning
        self._min_change_pct = watched.DEFAULT_MIN_CHANGE_PCT if threshold is None else threshold
        self._start, self._sure_from = start, sure_from
        if metric != TIME:
            history = [row for row in history if value_of(row, metric) is not None]
        else:
            # The rates tell the same steps, and which part of a request made them.
            history = [row for row in history if not (row.metrics and leading(row.metrics))]
        self._doubts = meaning.follows_speed(metric)
        # A suspect result can still show a large step, but only a rerun can bear that out.
        trusted = self.history = history
        if self._doubts and "suspect" in map(attrgetter("validity"), history):
            self.history = [row for row in history if row.source == "measured" or self._trusts(row)]
            trusted = [row for row in history if self._trusts(row)]
        every, alerts = [alert for alert in alerts if alert.metric == metric], self.own(alerts)
        levels = [level for alert in alerts for level in (alert.before, alert.after)]
        self._scale = SearchScale.of([*levels, *self._values(self.history, metric)])

        drifts = DriftSearch(metric, meaning, self._scale, every, threshold, is_whole=start == BEGINNING)
        self.creeps: list[Creep] = []
        self.steps = self._steps(trusted, alerts, drifts)
        if len(trusted) < len(self.history):
            self.steps += [
                step
                for step in self._steps(self.history, alerts)
                if self._outweighs_suspicion(step) and not any(self._same(step, each) for each in self.steps)
            ]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {row.uid: place for place, row in enumerate(self.history)}

    def own(self, alerts: Sequence[AlertRow]) -> list[AlertRow]:
        """Those of its steps."""
        return [
            alert
            for alert in alerts
            if (alert.metric, alert.kind) == (self.metric, "step") and alert.changed_at >= self._start
        ]

    def gives_way(self, step: dict[str, Any]) -> bool:
        return any(step is stair for creep in self.creeps for stair in creep.stairs)

    def has_context(self, changed_at: datetime) -> bool:
        """If too few of the results before it were read, an earlier search's word on it stands."""
        return changed_at >= self._sure_from

    def can_be_rerun(self, step: dict[str, Any]) -> bool:
        sides = (self.history[self._places[step[side]]] for side in ("before_result", "after_result"))
        barred = blame.obstacle(self.metric, self._meaning, step["before"], step["after"])
        # A size is read from the files, so a rerun could only read it again.
        return not barred and self.metric != MODEL_SIZE and all(row.source == "measured" for row in sides)

    def pair_with(self, alerts: Sequence[AlertRow]) -> dict[int, AlertRow]:
        """The alert that each step already has, by the step's place in `steps`. Nearest pairs come first."""
        candidates = []
        for alert in self.own(alerts):
            was_at = self._places.get(alert.after_result)
            if was_at is None:
                was_at = bisect_left(self.history, alert.changed_at, key=attrgetter("measured_at"))
            for number, step in enumerate(self.steps):
                shift = abs(self._places[step["after_result"]] - was_at)
                if shift <= SAME_STEP_RESULTS and self._may_be(step, alert, shift):
                    candidates.append((shift, alert.id, number, alert))
        paired: dict[int, AlertRow] = {}
        taken = set()
        for _, alert_id, number, alert in sorted(candidates):
            if number not in paired and alert_id not in taken:
                paired[number] = alert
                taken.add(alert_id)
        return paired

    def _may_be(self, step: dict[str, Any], alert: AlertRow, shift: int) -> bool:
        """Whether the step is the alert's, though its point has moved by `shift` results."""
        size = math.log(self._scale.ratio(step["before"], step["after"]))
        seen = math.log(self._scale.ratio(alert.before, alert.after))
        if size * seen <= 0:
            return False
        # A person or a rerun settled one step. A larger or a later one must not hide behind that.
        settled = alert.state != "open" or alert.rerun == "noise"
        if settled and self.growth(step, alert) > 1:
            return False
        if not alert.found and abs(seen) >= math.log(LARGE_FACTOR):
            # It was a spike, and a step soon after it is news.
            return shift == 0
        if shift <= _SAME_POINT_RESULTS:
            return True
        if alert.rerun == "noise" or (settled and step["changes"] not in ([], alert.changes)):
            return False
        return (alert.found or not settled) and max(size / seen, seen / size) < _SAME_STEP_SIZES

    def growth(self, step: dict[str, Any], alert: AlertRow) -> float:
        """How much further the step goes than the alert says. From -1 to 1 it is the same size."""
        ratio, seen = (
            self._scale.ratio(step["before"], step["after"]),
            self._scale.ratio(alert.before, alert.after),
        )
        values = self._scale.positives(self._values(self.history, step["statistic"]))
        return growth(ratio, seen) / leeway(values, seen, self._min_change_pct)

    def outlasts(self, step: dict[str, Any], alert: AlertRow) -> bool:
        """Whether reruns took a jump for a spike, and the results since have made a level of it."""
        if alert.rerun != "noise" or alert.triaged:
            return False
        later = [other["changed_at"] for other in self.steps if other["changed_at"] > step["changed_at"]]
        times = [
            row.measured_at
            for row in self.history
            if row.measured_at >= step["changed_at"] and not (later and row.measured_at >= min(later))
        ]
        rerun_at = Confirmation.model_validate(alert.confirmation).started_at
        return len(times) >= SUSTAINED and times[SUSTAINED - 1] > rerun_at

    def _trusts(self, row: Counted) -> bool:
        return row.validity != "suspect" or not self._doubts

    def _values(self, rows: Sequence[Counted], statistic: str) -> list[float]:
        least = SHORTEST_MS if self.metric == TIME else -math.inf
        return [each for each in values_of(rows, statistic) if each is not None and each > least]

    def _outweighs_suspicion(self, step: dict[str, Any]) -> bool:
        """On a machine that is never quiet, suspect results are all that there is."""
        size = math.log(self._scale.ratio(step["before"], step["after"]))
        if abs(size) < math.log(_SUSPECT_FACTOR_AT_CHANGE if step["changes"] else _SUSPECT_FACTOR):
            return False
        place = self._places[step["after_result"]]
        before, after = (
            self._values([row for row in side if self._trusts(row)], step["statistic"])[:_WITNESSES]
            for side in (reversed(self.history[:place]), self.history[place:])
        )
        if not (before and after):
            return True
        return math.log(self._scale.ratio(median(before), median(after))) / size > 1 / 2

    def _same(self, one: dict[str, Any], other: dict[str, Any]) -> bool:
        start = max(self._places[one["before_result"]], self._places[other["before_result"]])
        end = min(self._places[one["after_result"]], self._places[other["after_result"]])
        return one["worse"] == other["worse"] and start - end < _SAME_POINT_RESULTS

    def _steps(
        self, history: Sequence[Counted], alerts: Sequence[AlertRow], drifts: DriftSearch | None = None
    ) -> list[dict[str, Any]]:
        least, is_time = self._min_change_pct, self.metric == TIME
        is_score = self.metric in ACCURACY_METRICS or (self.metric not in BUILT_IN and not self._doubts)
        ratios = {
            alert.after_result: ratio
            for alert in alerts
            if (alert.supported or alert.triaged)
            and (ratio := self._scale.ratio(alert.before, alert.after)) != 1
        }
        steps: list[dict[str, Any]] = []
        for statistic, rows in comparable(history) if is_time else _by_reference(self.metric, history):
            values = self._scale.positives(self._values(rows, statistic))
            if len(set(values)) < 2:
                continue
            known = {
                index: changes
                for index, (before, after) in enumerate(pairwise(map(_conditions, rows)), 1)
                if before != after and (changes := changes_between(rows[index - 1], rows[index]))
            }
            seen = {index: ratios[row.uid] for index, row in enumerate(rows) if row.uid in ratios}
            if is_score and is_noiseless(values):
                found = find_fine_steps(values, known)
            else:
                found = find_steps(values, known_changes=known, min_change_pct=0)
            found = split_outgrown(values, found, seen, least)
            while (is_time or self.metric in RATES) and (jump := newest_jump(values, found, known)):
                if not _worth_a_rerun(rows, jump.index, known):
                    break
                found = split_outgrown(values, [*found, jump], seen, least)
            noiseless = bool(found) and is_noiseless(values)
            for step in found:
                first, changes = rows[step.index], known.get(step.index, [])
                before, after = self._scale.value(step.before), self._scale.value(step.after)
                worse = self._meaning.is_worse(before, after)
                places = {step.index: 0.0} | other_places(
                    values, step.index, step.before, step.after, worse=worse
                )
                steps.append(
                    {
                        "changed_at": first.measured_at,
                        "metric": self.metric,
                        "statistic": statistic,
                        "unit": self._meaning.unit,
                        "before": before,
                        "after": after,
                        "worse": worse,
                        "notable": watched.is_notable(self.metric, before, after, noiseless=noiseless),
                        "before_result": rows[step.index - 1].uid,
                        "after_result": first.uid,
                        "changes": [change.model_dump() for change in changes],
                        "cause": sole_cause(changes),
                        "dates": [
                            date_between(rows[index - 1], rows[index], known.get(index, []), doubt)
                            for index, doubt in places.items()
                        ],
                    }
                )
            if drifts:
                by_index = dict(zip((step.index for step in reversed(found)), reversed(steps), strict=False))
                self.creeps += drifts.among(statistic, rows, values, by_index, known)
        return steps


def _worth_a_rerun(rows: Sequence[Counted], index: int, changes: Collection[int]) -> bool:
    """A suspect run is explained by its caveats, unless something changed that can be run in pairs."""
    measured = rows[index - 1].source == rows[index].source == "measured"
    return measured and (index in changes or any(row.validity != "suspect" for row in rows[index:]))


def metrics_in(rows: Sequence[Counted]) -> set[str]:
    """Those that any of them has, of the ones that are watched by default."""
    fields = (name for name in watched.by_default(FIELDS) if {*map(attrgetter(name), rows)} - {None})
    return {*fields, *watched.by_default(set().union(*filter(None, map(attrgetter("metrics"), rows))))}


def comparable(rows: Sequence[Counted]) -> Iterator[tuple[str, list[Counted]]]:
    """Groups of results that share a statistic. Nearly always there is one."""
    medians = [*map(attrgetter("median_ms"), rows)]
    if rows and all(medians) and min(medians) > SHORTEST_MS:
        yield "median_ms", list(rows)
        return
    for _ in STATISTICS:
        # A timer that reads zero gives no ratio.
        having = {
            name: [row for row in rows if (getattr(row, name) or 0) > SHORTEST_MS] for name in STATISTICS
        }
        most = max(map(len, having.values()))
        if not most:
            return
        statistic = next(name for name in STATISTICS if len(having[name]) >= most * _NEARLY_ALL)
        yield statistic, having[statistic]
        rows = [row for row in rows if (getattr(row, statistic) or 0) <= SHORTEST_MS]


def _by_reference(metric: str, rows: Sequence[Counted]) -> list[tuple[str, Sequence[Counted]]]:
    """A score moves with its reference and its inputs, which is no change of the model's."""
    if metric not in ACCURACY_METRICS:
        return [(metric, rows)]
    return [
        (metric, own) for own in grouped(rows, lambda row: str(row.environment.get(ACCURACY_BASIS))).values()
    ]
