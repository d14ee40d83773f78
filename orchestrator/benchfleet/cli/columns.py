"""What a table shows of each kind of row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import methodcaller

from benchfleet.analysis.levels import shared_statistic
from benchfleet.analysis.work import method_of
from benchfleet.cells import amount, with_unit
from benchfleet.cli.output import Column, cell_text
from benchfleet_contract.budgets import Breach, Budget, Pick
from benchfleet_contract.metrics import (
    ACCURACY_METRICS,
    BUILT_IN,
    COLD_START,
    ENERGY_METRICS,
    LANGUAGE_METRICS,
    MODEL_SIZE,
    leading,
)
from benchfleet_contract.pairs import PairedVerdict
from benchfleet_contract.results import Figures, Result
from benchfleet_contract.sweeps import Job, JobEvent, JobState

BUDGET_HEADINGS = {"fail": "Over budget", "unsure": "Can't tell"}


def telling_params(row: Result | Job | JobEvent | Breach | Pick | PairedVerdict) -> dict[str, object]:
    """Without a model that only repeats the name, and with what a sweep varied of its method."""
    own = {key: value for key, value in row.params.items() if (key, value) != ("model", row.name)}
    return {**own, **method_of(row.labels), **own} if isinstance(row, Result | Job) else {**own}


def counts_text(counts: Mapping[JobState, int] | None) -> str:
    return ", ".join(f"{count} {state}" for state, count in (counts or {}).items() if count)


def _stand_in(statistic: str) -> Column:
    """Another tool's result may have no median."""
    return Column(
        statistic.replace("_", " "),
        lambda result: getattr(result, statistic) if shared_statistic([result]) == statistic else None,
        numeric=True,
    )


def _verdict(result: Result) -> str | None:
    is_judged = result.validity != "unknown" or (result.source == "measured" and result.iterations)
    verdict = result.validity if is_judged else None
    return verdict if result.final else f"{verdict or 'unknown'} (replaced)"


def _budgets(result: Result) -> str | None:
    missed = {
        word: [each.budget for each in result.budgets or () if each.gate == gate]
        for word, gate in (("OVER", "fail"), ("unsure", "unsure"))
    }
    return result.gate and (
        "; ".join(f"{k} {', '.join(own)}" for k, own in missed.items() if own) or "within"
    )


def _metric_column(name: str, unit: str, *, optional: bool = False) -> Column:
    def cell(row: Figures | Pick) -> str | None:
        value = row.value(name) if isinstance(row, Figures) else getattr(row.metrics.get(name), "value", None)
        return None if value is None else amount(value, unit)

    return Column(with_unit(name, unit), cell, numeric=True, optional=optional)


def _deciding(rows: Sequence[Result | Pick], budgeted: Iterable[str]) -> dict[str, str]:
    """The metrics that a choice rests on, with their units."""
    units = {name: each.unit for row in rows for name, each in row.metrics.items()}
    beside_accuracy = (MODEL_SIZE, "peak_memory_mb") if units.keys() & ACCURACY_METRICS else ()
    return {name: units[name] for name in (*beside_accuracy, *ACCURACY_METRICS, *budgeted) if name in units}


def _rate(result: Result) -> str | None:
    if result.items_per_s is None:
        return None
    # Rounded first, so that 999,990 becomes 1.000M and not 1000.0k.
    rate = float(f"{result.items_per_s:.4g}")
    for prefix, size in (("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if rate >= size:
            return cell_text(rate / size) + prefix
    return cell_text(rate)


def rate_columns() -> list[Column]:
    """A language model's, which come before any time. A table leaves out those that are empty."""
    return [
        Column(name.replace("_per_", "/").replace("_", " "), methodcaller("value", name), numeric=True)
        for name in LANGUAGE_METRICS
    ]


def metric_columns(rows: Sequence[Figures], chosen: str | None = None) -> list[Column]:
    """The chosen one, then cold start, energy and the user's own. A narrow terminal keeps the first few."""
    is_apart = chosen and chosen not in LANGUAGE_METRICS
    units = {chosen: BUILT_IN[chosen].unit if chosen in BUILT_IN else ""} if chosen and is_apart else {}
    asked_for = (COLD_START, *ENERGY_METRICS)
    units |= {name: BUILT_IN[name].unit for name in asked_for if any(name in r.metrics for r in rows)}
    units |= {name: each.unit for row in rows for name, each in row.metrics.items() if name not in BUILT_IN}
    return [
        _metric_column(name, unit, optional=index >= 3) for index, (name, unit) in enumerate(units.items())
    ]


def of_results(rows: Sequence[Result], metric: str | None = None) -> list[Column]:
    times = {"median_ms": Column("median ms", "median_ms", numeric=True)}
    times |= {name: _stand_in(name) for name in ("mean_ms", "min_ms")}
    if all(leading(row.metrics) for row in rows):
        times = {name: replace(each, optional=True) for name, each in times.items()}
    details = {
        "p90_ms": Column("p90 ms", "p90_ms", numeric=True, optional=True),
        "stdev_ms": Column("stdev ms", "stdev_ms", numeric=True, optional=True),
        "iterations": Column("runs", "iterations", numeric=True, optional=True),
        "items_per_s": Column("items/s", _rate, numeric=True, optional=True),
        "load_ms": Column("load ms", "load_ms", numeric=True, optional=True),
        "peak_memory_mb": Column("peak MB", "peak_memory_mb", numeric=True, optional=True),
    }
    if any("concurrency" in row.params for row in rows):
        details["items_per_s"] = replace(details["items_per_s"], optional=False)
    deciding = _deciding(rows, (each.metric for row in rows for each in row.budgets or ()))
    kept = [
        replace(details.pop(name), optional=False) if name in details else _metric_column(name, unit)
        for name, unit in deciding.items()
        if name not in (metric, *times, *LANGUAGE_METRICS)
    ]
    headers = {each.header for each in kept}
    return [
        Column("name"),
        Column("params", telling_params),
        Column("device"),
        *([Column("runtime")] if len({row.runtime for row in rows}) > 1 else []),
        Column("backend"),
        *(rate_columns() if rows else ()),
        *(each for field, each in times.items() if field != metric),
        *kept,
        *(each for each in metric_columns(rows, metric) if each.header not in headers),
        *(each for field, each in details.items() if field != metric),
        Column("verdict", _verdict),
        Column("budget", _budgets),
        Column("warnings"),
    ]


def of_picks(rows: Sequence[Pick]) -> list[Column]:
    ranked = {
        row.metric: row.metrics[row.metric].unit for row in rows if row.metric and row.metric in row.metrics
    }
    deciding = _deciding(rows, (Budget.read(text).metric for row in rows for text in row.budgets))
    return [
        Column("device"),
        Column("name"),
        Column("params", telling_params),
        *([Column("runtime")] if len({row.runtime for row in rows}) > 1 else []),
        Column("backend", optional=True),
        Column("result"),
        *(_metric_column(name, unit) for name, unit in (ranked | deciding).items()),
    ]


JOBS = (
    Column("id"),
    Column("name"),
    Column("params", telling_params),
    Column("device"),
    Column("backend", optional=True),
    Column("state", lambda job: job.phase if job.state == "running" and job.phase else job.state),
    Column("attempts", lambda job: job.attempts or None, numeric=True, optional=True),
    Column("waiting for", "waiting_for"),
    Column("error"),
)
SWEEPS = (
    Column("id"),
    Column("name"),
    Column("submitter", optional=True),
    Column("created (UTC)", "created_at"),
    Column("jobs", lambda sweep: counts_text(sweep.counts)),
)
DEVICES = (
    Column("name"),
    Column("kind"),
    Column("state", "shown_state"),
    Column("model"),
    Column("worker", optional=True),
    Column("backends", lambda device: sorted(set().union(*device.backends.values())), optional=True),
    Column("temp C", lambda device: _rounded(device.temperature_c), numeric=True),
    Column("battery %", lambda device: _rounded(device.battery_pct), numeric=True, optional=True),
    Column("labels"),
    Column("runs", lambda device: (device.usage and device.usage.runs) or None, numeric=True, optional=True),
    Column("failed %", lambda device: device.usage and device.usage.failed_pct, numeric=True),
    Column("suspect %", lambda device: device.usage and device.usage.suspect_pct, numeric=True),
    Column(
        "busy %", lambda device: (device.usage and device.usage.busy_pct) or None, numeric=True, optional=True
    ),
    Column("reserved for", "reserved_for"),
    Column("until (UTC)", "reserved_until"),
    Column("health", lambda device: device.quarantine or device.health_warning),
    Column("remedy"),
)
DEVICE_DAYS = (
    Column("device"),
    Column("day (UTC)", lambda day: day.day.isoformat()),
    Column("runs", numeric=True),
    Column("failed", numeric=True),
    Column("lab faults", "lab_faults", numeric=True, optional=True),
    Column("suspect", numeric=True),
    Column("busy s", "busy_s", numeric=True, optional=True),
    Column("busy %", "busy_pct", numeric=True),
)
HEALTH_CHECKS = (
    Column("when (UTC)", lambda check: check.ended_at or check.queued_at),
    Column("device"),
    Column("cause"),
    Column("verdict"),
    Column("median ms", "median_ms", numeric=True),
    Column("baseline ms", "baseline_ms", numeric=True),
    Column("job", optional=True),
    Column("detail", lambda check: check.warning or check.detail),
)


def _rounded(reading: float | None) -> int | None:
    return None if reading is None else round(reading)
