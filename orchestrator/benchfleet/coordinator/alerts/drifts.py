"""The drifts in one metric of one series, and which of its alerts each one is."""

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from benchfleet.analysis import watched
from benchfleet.analysis.change_points.drift import SHORTEST, Drift, find_drifts
from benchfleet.analysis.change_points.early import SAME_STEP_RESULTS, SearchScale
from benchfleet.store.incidents import date_between
from benchfleet.store.stale_series import Counted
from benchfleet.store.tables.alerts import AlertRow
from benchfleet.store.thresholds import admits
from benchfleet_contract.metrics import Metric

_STAIRCASE = 3
_SHARE_ONCE_RAISED = 0.6
_START = ("changed_at", "before", "before_result", "dates")


@dataclass(frozen=True)
class Creep:
    columns: dict[str, Any]
    alert: AlertRow | None
    """The one that it already has."""
    stairs: list[dict[str, Any]]
    """The steps that give way to it."""


@dataclass(frozen=True)
class DriftSearch:
    metric: str
    meaning: Metric
    scale: SearchScale
    alerts: Sequence[AlertRow]
    """All those of the metric, however old."""
    threshold: float | None
    is_whole: bool
    """Whether the results that were read begin with the series' first."""

    def among(
        self,
        statistic: str,
        rows: Sequence[Counted],
        values: Sequence[float],
        steps: dict[int, dict[str, Any]],
        known_changes: Collection[int],
    ) -> list[Creep]:
        """`values` are on the search's scale, and `steps` are the columns of each, by its index."""
        times = [row.measured_at for row in rows]
        spans = {
            alert.id: (bisect_left(times, alert.changed_at), bisect_left(times, alert.reached_at))
            for alert in self.alerts
            if alert.reached_at and alert.statistic == statistic
        }
        earlier = [alert for alert in self.alerts if alert.id in spans]
        proven = {alert.after_result for alert in self.alerts if alert.rerun in ("pending", "confirmed")}
        small = {
            index
            for index, step in steps.items()
            if not admits(self.threshold, step["before"], step["after"], notable=step["notable"])
        }
        # However sharp they are, steps that are each too small to tell add up to a drift.
        small = small if len(small) >= _STAIRCASE else set()
        rose = {spans[alert.id]: alert.after > alert.before for alert in earlier if alert.found}
        fixed = {index for index in steps if rows[index].uid in proven}
        creeps = []
        for drift in find_drifts(
            values, steps.keys() - small, known_changes=known_changes, fixed=fixed, found_before=rose
        ):
            inside = drift.stairs | {index for index in small if drift.start < index <= drift.end}
            stairs, columns = [steps[index] for index in inside], self._columns(statistic, rows, drift)
            overlapping = [
                alert
                for alert in earlier
                if alert.worse == columns["worse"]
                and alert.reached_at
                and alert.reached_at >= times[0]
                and spans[alert.id][0] < drift.end
                and drift.start < spans[alert.id][1] + SHORTEST
            ]
            alert = min(overlapping, key=lambda each: (not each.found, not each.triaged), default=None)
            if alert:
                earlier.remove(alert)
                if not self.is_whole and spans[alert.id][0] <= min(SAME_STEP_RESULTS, drift.start + 1):
                    columns |= self._continued(alert, drift, times[drift.start])
            columns["notable"] = self._is_notable(columns["before"], columns["after"], alert, stairs)
            creeps.append(Creep(columns, alert, stairs))
        return creeps

    def _columns(self, statistic: str, rows: Sequence[Counted], drift: Drift) -> dict[str, Any]:
        before, after = (float(f"{self.scale.value(level):.6g}") for level in (drift.before, drift.after))
        # Its start is vague, so series that creep together can agree on any of these.
        near = range(max(drift.start - SHORTEST, 0), drift.start + SHORTEST)
        return {
            "kind": "drift",
            "changed_at": rows[drift.start + 1].measured_at,
            "reached_at": rows[drift.end].measured_at,
            "metric": self.metric,
            "statistic": statistic,
            "unit": self.meaning.unit,
            "before": before,
            "after": after,
            "worse": self.meaning.is_worse(before, after),
            "before_result": rows[drift.start].uid,
            "after_result": rows[drift.end].uid,
            "changes": [],
            "dates": [
                date_between(rows[index], rows[index + 1], [])
                for index in sorted(near, key=lambda index: abs(index - drift.start))
            ]
            + [
                date_between(rows[index - 1], rows[index], [], doubt) | {"as_step": True}
                for index, doubt in drift.as_steps.items()
            ],
        }

    def _continued(self, alert: AlertRow, drift: Drift, seen_from: datetime) -> dict[str, Any]:
        """It began before the results that were read. The steps since then are no part of it."""
        stepped = math.prod(
            self.scale.ratio(step.before, step.after)
            for step in self.alerts
            if step.kind == "step" and step.supported and alert.changed_at < step.changed_at <= seen_from
        )
        after = float(f"{self.scale.value(drift.after / stepped):.6g}")
        return {column: getattr(alert, column) for column in _START} | {"after": after}

    def _is_notable(
        self, before: float, after: float, alert: AlertRow | None, stairs: Sequence[dict[str, Any]]
    ) -> bool:
        least = watched.LEAST_DRIFT_PCT * (_SHARE_ONCE_RAISED if alert and alert.notable else 1)
        is_large = watched.size_pct(before, after) >= least
        return any(step["notable"] for step in stairs) or (
            is_large and watched.is_notable(self.metric, before, after, noiseless=False)
        )
