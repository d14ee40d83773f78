"""One series over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from textwrap import wrap

from benchfleet.analysis.changes import changes_along
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.levels import STATISTICS, heading, metrics_of
from benchfleet.analysis.verdicts import reasons_to_suspect
from benchfleet.web.charts import Figure, Trace, axis, case_title, figure, result_address, text
from benchfleet_contract.alerts import Alert, Difference
from benchfleet_contract.cases import METHOD
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result

_MOST_LINES = 30
_HOVER_WIDTH = 44


@dataclass(frozen=True)
class Point:
    result: Result
    value: float
    changes: Sequence[Difference]
    alert: Alert | None
    """The one whose step starts here."""
    drift: Alert | None = None
    """The one that has come this far."""

    @property
    def notes(self) -> list[str]:
        step = (
            [f"step of {self.alert.change}, {self.alert.direction} ({self.alert.state})"]
            if self.alert
            else []
        )
        doubt = [f"suspect: {each.message}" for each in reasons_to_suspect(self.result)]
        if self.drift:
            step.append(
                f"drift of {self.drift.change} since {self.drift.changed_at:%Y-%m-%d} ({self.drift.state})"
            )
        return [*step, *map(str, self.changes), *doubt]


@dataclass(frozen=True)
class Trend:
    title: str
    metric: KnownMetric
    points: Sequence[Point]
    unplotted: int
    """Results that lack the metric. Another in its place would draw a step that never was."""
    newest: Result

    @classmethod
    def of(cls, results: Sequence[Result], metric: KnownMetric, alerts: Sequence[Alert]) -> "Trend":
        """`results` are one series', oldest first. `alerts` may hold other series' too."""
        steps, drifts = (
            {each.after_result: each for each in alerts if each.kind == kind} for kind in ("step", "drift")
        )
        last = results[-1]
        drawn = [(result, value) for result in results if (value := result.value(metric.name)) is not None]
        changes = changes_along([result for result, _ in drawn], metric.name)
        points = [
            Point(result, value, changes.get(index, ()), steps.get(result.id), drifts.get(result.id))
            for index, (result, value) in enumerate(drawn)
        ]
        branch = f", branch {last.labels['branch']}" if "branch" in last.labels else ""
        title = case_title(last, without={*METHOD} - last.params.keys())
        title += f" on {last.device or 'an unknown device'}{branch}"
        title += f", in {last.project}" if last.project else ""
        title += "" if metric.name in STATISTICS else f": {metric.name}"
        return cls(title, metric, points, len(results) - len(drawn), last)

    @property
    def what(self) -> str:
        return self.metric.name.removesuffix("_ms") if self.metric.name in STATISTICS else self.metric.name

    @property
    def choices(self) -> list[str]:
        return list(dict.fromkeys([*metrics_of([self.newest]), self.metric.name]))

    @property
    def alerts(self) -> list[Alert]:
        """Newest first."""
        found = (each for point in self.points[::-1] for each in (point.drift, point.alert))
        return [each for each in found if each and each.state != "dismissed"]

    @property
    def suspects(self) -> list[Result]:
        return [point.result for point in self.points if point.result.validity == "suspect"]

    def figure(self) -> Figure:
        times = [point.result.measured_at for point in self.points]
        dated = [_place(at) for at in times if at]
        is_dated = len(dated) == len(times)
        places: Sequence[object] = dated if is_dated else range(1, len(times) + 1)
        placed = list(zip(places, self.points, strict=True))
        sound = [(x, point) for x, point in placed if point.result.validity != "suspect"]
        suspect = [(x, point) for x, point in placed if point.result.validity == "suspect"]
        changed = [(x, point) for x, point in placed if point.changes]
        steps = [(x, p, p.alert) for x, p in placed if p.alert and p.alert.state != "dismissed"]
        ways = grouped(steps, lambda step: (f"step, {step[2].direction}", _role(step[2])))
        traces = [
            *(_spread(sound) if self.metric.name in STATISTICS else ()),
            self._marks(text(self.what), sound, "main", "circle", 5) | {"mode": "lines+markers"},
            self._marks("suspect", suspect, "suspect", "x", 8),
            self._marks("model, runtime or OS changed", changed, "muted", "diamond-open", 13),
            *(
                self._marks(name, [step[:2] for step in own], role, "circle-open", 17)
                for (name, role), own in ways.items()
            ),
            *(
                self._slope(point.drift)
                for point in self.points
                if is_dated and point.drift and point.drift.state != "dismissed"
            ),
        ]
        lines = [_line(x, "muted", "dot") for x, _ in changed[-_MOST_LINES:]]
        lines += [_line(x, _role(alert), "dash") for x, _, alert in steps[-_MOST_LINES:]]
        x_axis: dict[str, object] = {"type": "date"} if is_dated else axis("in order (some have no date)")
        if len(set(dated)) == 1 and is_dated:
            # Plotly would label fractions of a millisecond around a lone time.
            x_axis |= {"tickvals": dated[:1], "tickformat": "%Y-%m-%d %H:%M"}
        y_axis = axis(heading(self.metric, directed=True), rangemode="tozero")
        return figure(
            [trace for trace in traces if trace["x"]], x_axis, y_axis, shapes=lines, showlegend=True
        )

    def _slope(self, drift: Alert) -> Trace:
        """From its start, or from the chart's if that is later."""
        end = drift.reached_at or drift.changed_at
        start = max(drift.changed_at, self.points[0].result.measured_at or end)
        hidden = (start - drift.changed_at) / (end - drift.changed_at) if end > drift.changed_at else 0
        return {
            "name": f"drift of {drift.change}",
            "meta": _role(drift),
            "mode": "lines",
            "x": [_place(start), _place(end)],
            "y": [drift.before + (drift.after - drift.before) * hidden, drift.after],
            "hoverinfo": "skip",
        }

    def _marks(
        self, name: str, placed: Sequence[tuple[object, Point]], role: str, symbol: str, size: int
    ) -> Trace:
        return {
            "name": name,
            "meta": role,
            "mode": "markers",
            "marker": {"symbol": symbol, "size": size},
            "x": [x for x, _ in placed],
            "y": [point.value for _, point in placed],
            "hovertext": [
                text(
                    f"{point.value:.4g} {self.metric.unit}",
                    str(x)[:16],
                    *(line for note in point.notes for line in wrap(note, _HOVER_WIDTH)),
                )
                for x, point in placed
            ],
            "customdata": [result_address(point.result) for _, point in placed],
        }


def _role(alert: Alert) -> str:
    return "alert" if alert.worse else "good"


def _place(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}"


def _spread(placed: Sequence[tuple[object, Point]]) -> list[Trace]:
    known = [(x, p.result) for x, p in placed if p.result.min_ms is not None and p.result.p90_ms is not None]
    edge = {"meta": "spread", "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    xs = [x for x, _ in known]
    return [
        {**edge, "x": xs, "y": [result.min_ms for _, result in known], "showlegend": False},
        {
            **edge,
            "x": xs,
            "y": [result.p90_ms for _, result in known],
            "fill": "tonexty",
            "name": "min to p90",
        },
    ]


def _line(x: object, role: str, dash: str) -> dict[str, object]:
    upright = {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    return {**upright, "name": role, "line": {"dash": dash, "width": 1}}
