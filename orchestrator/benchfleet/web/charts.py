"""Plotly figures as plain dicts. static/charts.js colours and draws them."""

from collections.abc import Collection, Mapping, Sequence
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

from benchfleet.analysis.grouping import shared_params
from benchfleet.analysis.levels import STATISTICS, all_charted, by_lead, heading, lines_along
from benchfleet.analysis.work import with_method
from benchfleet_contract.metrics import RATES, KnownMetric, leading
from benchfleet_contract.results import Result

Figure: TypeAlias = dict[str, Any]
Trace: TypeAlias = dict[str, Any]

MOST_CURVES = 12
_MOST_SCALING_CHARTS = 6
_WIDE_RANGE = 16


def plotly_script() -> Path:
    """Found without importing plotly, which is slow."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("Charts need the plotly package: pip install plotly")
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


def text(*lines: object) -> str:
    """Plotly reads tags and entities in every string that it shows."""
    return "<br>".join(escape(str(line), quote=False) for line in lines if line)


def axis(title: str, **settings: object) -> dict[str, object]:
    return {"title": {"text": text(title)}, **settings}


def figure(
    traces: Sequence[Trace], x: Mapping[str, object], y: Mapping[str, object], **layout: object
) -> Figure:
    """A trace's `meta` may name its colour: `main`, `suspect`, `muted`, `spread`, `alert` or `good`."""
    return {"data": list(traces), "layout": {"xaxis": x, "yaxis": y, **layout}}


def result_address(result: Result) -> str:
    return f"/results/{result.id}"


def case_title(result: Result, without: Collection[str] = ()) -> str:
    params = (
        f"{key}={value}" for key, value in sorted(with_method(result).params.items()) if key not in without
    )
    return " ".join(filter(None, (result.name, *params, result.runtime, result.backend)))


def scaling_curves(results: Sequence[Result], chosen: str | None = None) -> list[tuple[str, Figure]]:
    """A label and a figure for each numeric parameter that varies while the rest of a case stays."""
    results = [*map(with_method, results)]
    metrics = {each.name: each for group in by_lead(results, chosen) for each in all_charted(group, chosen)}
    found = []
    for metric in metrics.values():
        # A language model's time is that of a whole request, which its rates say more about.
        is_lead = chosen or metric.name in RATES
        found += _curves([each for each in results if is_lead or not leading(each.metrics)], metric)
    return found


def _curves(results: Sequence[Result], metric: KnownMetric) -> list[tuple[str, Figure]]:
    what = f"{metric.name[:-3].capitalize()} time" if metric.name in STATISTICS else metric.name
    drawn = [result for result in results if result.value(metric.name) is not None]
    found, shared = [], shared_params([result.params for result in results])
    for key in sorted({key for result in drawn for key in result.params}):
        curves = [
            (f"{case_title(line[0], {key, *shared})} on {line[0].device or 'an unknown device'}", line)
            for line in lines_along(drawn, key)
        ]
        if curves:
            cut = f" (the first {MOST_CURVES} of {len(curves):,} lines)" if len(curves) > MOST_CURVES else ""
            doubted = any(r.validity == "suspect" for _, line in curves[:MOST_CURVES] for r in line)
            cut += "; a cross is a suspect run" if doubted else ""
            found.append((f"{what} against {key}{cut}", _scaling(metric, key, curves[:MOST_CURVES])))
    return found[:_MOST_SCALING_CHARTS]


def _scaling(metric: KnownMetric, key: str, curves: Sequence[tuple[str, list[Result]]]) -> Figure:
    traces: list[Trace] = []
    for name, line in curves:
        traces.append(
            {
                "name": text(name),
                "mode": "lines+markers",
                "x": [result.params[key] for result in line],
                "y": [result.value(metric.name) for result in line],
                "marker": {"size": 8, "symbol": ["x" if r.validity == "suspect" else "circle" for r in line]},
                "hovertext": [
                    text(
                        name,
                        f"{key}={r.params[key]}",
                        f"{r.value(metric.name):.4g} {metric.unit}, {r.validity}",
                    )
                    for r in line
                ],
                "customdata": [result_address(result) for result in line],
            }
        )
    xs, ys = (sorted({value for trace in traces for value in trace[side]}) for side in "xy")
    ticks = {"tickvals": xs} if len(xs) <= MOST_CURVES else {}
    # By default a log axis labels both 0.5 and 5 as "5".
    y_axis = axis(
        heading(metric, directed=True), **scale(ys), rangemode="tozero", minorloglabels="complete", nticks=4
    )
    return figure(traces, axis(key, **scale(xs), **ticks), y_axis, showlegend=True)


def scale(ascending: Sequence[float]) -> dict[str, str]:
    is_wide = ascending[0] > 0 and ascending[-1] >= _WIDE_RANGE * ascending[0]
    return {"type": "log" if is_wide else "linear"}
