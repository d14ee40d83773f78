"""One result's samples."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil, isqrt

from benchfleet.analysis.levels import rates_of
from benchfleet.cells import significant
from benchfleet.web.charts import Figure, Trace, axis, figure
from benchfleet_contract.conditions import RunConditions
from benchfleet_contract.metrics import BUILT_IN, leading
from benchfleet_contract.results import Result

MOST_POINTS = 2000
_MOST_BINS = 60


def charts_of(result: Result) -> list[tuple[str, Figure]]:
    """A sustained run's course, then the samples of each rate or of the time."""
    charts = list(_courses(result.conditions)) if result.conditions else []
    sampled = result.metric_samples or {}
    for rate in rates_of([result]):
        if samples := sampled.get(rate.name):
            trace, y_axis = _run("samples", "main", samples, first=1), axis(rate.unit, rangemode="tozero")
            charts.append((f"{rate.name}, in order", figure([trace], axis("sample"), y_axis)))
    if result.samples_ms and not leading(sampled):
        charts += [samples_in_order(result.samples_ms, result.warmup_ms or ()), histogram(result.samples_ms)]
    return charts


def _courses(run: RunConditions) -> Iterator[tuple[str, Figure]]:
    readings = [each for each in (run.before, *run.during, run.after) if each]
    heat = [each for each in readings if each.temperature_c is not None]
    temperature: Trace = {
        "name": "temperature",
        "meta": "alert",
        "mode": "lines+markers",
        "yaxis": "y2",
        "line": {"dash": "dot"},
        "marker": {"symbol": ["x" if each.throttled else "circle" for each in heat]},
        "x": [each.elapsed_s or 0 for each in heat],
        "y": [each.temperature_c for each in heat],
    }
    degrees = axis("°C", overlaying="y", side="right", tickmode="auto", showgrid=False, automargin=True)
    note = "with the temperature" if heat else "on a device that gave no temperature"
    note += "; a cross is a throttled reading" * any(each.throttled for each in heat)
    for name in [each for each in BUILT_IN if run.timeline and each in run.timeline[0].values]:
        course: Trace = {
            "name": name,
            "meta": "main",
            "mode": "lines+markers",
            "x": [each.elapsed_s for each in run.timeline],
            "y": [each.values.get(name) for each in run.timeline],
        }
        axes = axis("seconds", rangemode="tozero"), axis(BUILT_IN[name].unit, rangemode="tozero")
        traces = [course, temperature] if heat else [course]
        yield f"{name} over the whole run, {note}", figure(traces, *axes, yaxis2=degrees)


def samples_in_order(samples: Sequence[float], warmup: Sequence[float]) -> tuple[str, Figure]:
    label = f"{len(samples):,} samples in order"
    if len(samples) > MOST_POINTS:
        label += f", thinned to the fastest and slowest of every {_stretch(samples):,}"
    traces = [_run("samples", "main", samples, first=1)]
    if warmup:
        # A first run can be a hundred times slower, which would flatten the samples.
        traces.append(_run("warm-up", "muted", warmup, first=1 - len(warmup)) | {"visible": "legendonly"})
    return label, figure(traces, axis("sample"), axis("ms", rangemode="tozero"))


def histogram(samples: Sequence[float]) -> tuple[str, Figure]:
    """Every sample is counted. Far outliers share a bar of their own, so that the rest keep their shape."""
    ordered = sorted(samples)
    low, p90 = ordered[0], ordered[int(0.9 * (len(ordered) - 1))]
    # Nine in ten samples then fill a fifth of the axis or more, however far the others lie.
    high = ordered[bisect_right(ordered, p90 + 4 * (p90 - low)) - 1] if p90 > low else ordered[-1]
    bins = min(_MOST_BINS, 2 * isqrt(len(ordered))) if high > low else 1
    width = (high - low) / bins or low / 100 or 1
    counts = Counter(min(int((ms - low) / width), bins - 1) for ms in ordered if ms <= high)
    bars: Trace = {
        "name": "samples",
        "type": "bar",
        "width": width * 0.92,
        "meta": "main",
        "x": [low + (index + 0.5) * width for index in counts],
        "y": list(counts.values()),
        "hovertext": [
            f"{count:,} from {low + index * width:.5g} to {low + (index + 1) * width:.5g} ms"
            for index, count in counts.items()
        ],
    }
    label, y_axis = f"Histogram of all {len(ordered):,} samples", axis("samples")
    if not (beyond := ordered[counts.total() :]):
        return label, figure([bars], axis("ms"), y_axis)
    # They have an axis of their own: on the other, their bar would stand at a time that none of them took.
    span = dict.fromkeys(map(significant, (beyond[0], beyond[-1])))
    outliers: Trace = {
        "type": "bar",
        "meta": "muted",
        "xaxis": "x2",
        "x": ["<br>to ".join(span)],
        "y": [len(beyond)],
        "text": [f"{len(beyond):,}"],
        "textposition": "outside",
        "hovertext": [f"{len(beyond):,} of {' to '.join(span)} ms"],
        "width": 0.5,
    }
    apart = axis("outliers", type="category", domain=[0.84, 1], fixedrange=True, automargin=True)
    return label, figure(
        [bars, outliers], axis("ms", domain=[0, 0.8]), y_axis, xaxis2=apart, showlegend=False
    )


def _run(name: str, role: str, values: Sequence[float], first: int) -> Trace:
    kept: Sequence[int] = range(len(values))
    if len(values) > MOST_POINTS:
        stretches = (kept[start : start + _stretch(values)] for start in kept[:: _stretch(values)])
        kept = sorted({pick(stretch, key=values.__getitem__) for stretch in stretches for pick in (min, max)})
    return {
        "name": name,
        "meta": role,
        "mode": "markers",
        "marker": {"size": 6 if len(kept) < 200 else 3},
        "x": [first + index for index in kept],
        "y": [values[index] for index in kept],
    }


def _stretch(values: Sequence[float]) -> int:
    return ceil(2 * len(values) / MOST_POINTS)
