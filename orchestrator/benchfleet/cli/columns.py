"""What a table shows of each kind of row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import methodcaller

from benchfleet.analysis.levels import shared_statistic
from benchfleet.cells import with_unit
from benchfleet.cli.output import Column, cell_text
from benchfleet_contract.metrics import BUILT_IN, COLD_START, ENERGY_METRICS, LANGUAGE_METRICS, leading
from benchfleet_contract.results import Figures, Result
from benchfleet_contract.sweeps import Job, JobEvent, JobState


def telling_params(row: Result | Job | JobEvent) -> dict[str, object]:
    """Without a model that only repeats the name."""
    return {key: value for key, value in row.params.items() if (key, value) != ("model", row.name)}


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
        Column(with_unit(name, unit), methodcaller("value", name), numeric=True, optional=index >= 3)
        for index, (name, unit) in enumerate(units.items())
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
    return [
        Column("name"),
        Column("params", telling_params),
        Column("device"),
        *([Column("runtime")] if len({row.runtime for row in rows}) > 1 else []),
        Column("backend"),
        *(rate_columns() if rows else ()),
        *(each for field, each in times.items() if field != metric),
        *metric_columns(rows, metric),
        *(each for field, each in details.items() if field != metric),
        Column("verdict", _verdict),
        Column("warnings"),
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
    Column("state"),
    Column("model"),
    Column("worker", optional=True),
    Column("backends", lambda device: sorted(set().union(*device.backends.values())), optional=True),
    Column("temp C", lambda device: _rounded(device.temperature_c), numeric=True),
    Column("battery %", lambda device: _rounded(device.battery_pct), numeric=True, optional=True),
    Column("labels"),
    Column("reserved for", "reserved_for"),
    Column("until (UTC)", "reserved_until"),
    Column("health", lambda device: device.quarantine or device.health_warning),
    Column("remedy"),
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
