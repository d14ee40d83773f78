"""The one number that stands for a result."""

from collections.abc import Iterable, Sequence

from benchfleet.analysis.grouping import grouped
from benchfleet.cells import with_unit
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import BUILT_IN, LANGUAGE_METRICS, KnownMetric, leading
from benchfleet_contract.results import Result

STATISTICS = ("median_ms", "mean_ms", "min_ms", "p90_ms", "p99_ms", "max_ms")


def shared_statistic(results: Sequence[Result]) -> str | None:
    """The best statistic that all of them have."""
    return next(
        (name for name in STATISTICS if all(getattr(each, name) is not None for each in results)), None
    )


def commonest_statistic(results: Sequence[Result]) -> str:
    if all(getattr(each, STATISTICS[0]) is not None for each in results):
        return STATISTICS[0]
    return max(STATISTICS, key=lambda name: sum(getattr(each, name) is not None for each in results))


def metrics_of(results: Sequence[Result]) -> dict[str, KnownMetric]:
    """Those that any of them has, with the user's own and a language model's first."""
    found = {name: value for each in results for name, value in each.metrics.items()}
    return {
        name: KnownMetric(name=name, unit=value.unit, better=value.better)
        for name, value in sorted(
            found.items(), key=lambda item: item[0] in BUILT_IN.keys() - LANGUAGE_METRICS
        )
    }


def rates_of(results: Iterable[Result]) -> list[KnownMetric]:
    """Those that any of them leads with. There are none for results that lead with their time."""
    names = leading({name for each in results for name in each.metrics})
    return [KnownMetric(name=name, **dict(BUILT_IN[name])) for name in names]


def heading(metric: KnownMetric, *, directed: bool = False) -> str:
    """With its unit. A statistic of the time needs no direction."""
    if metric.name in STATISTICS:
        return metric.name.replace("_", " ")
    return with_unit(metric.name, metric.unit) + (f", {metric.better} is better" if directed else "")


def charted(results: Sequence[Result], chosen: str | None = None) -> KnownMetric:
    """What a chart of them shows. By default it is their first rate, their time, or their first metric."""
    if not chosen and (rates := rates_of(results)):
        return rates[0]
    name = chosen or commonest_statistic(results)
    if name in STATISTICS and (chosen or any(each.value(name) is not None for each in results)):
        return KnownMetric(name=name, unit="ms")
    found = metrics_of(results)
    if chosen and chosen not in found:
        raise InputError(f"These results have no metric {chosen!r}, only: {', '.join(found) or 'none'}.")
    return found[chosen] if chosen else next(iter(found.values()), KnownMetric(name=name, unit="ms"))


def all_charted(results: Sequence[Result], chosen: str | None = None) -> list[KnownMetric]:
    """Where there is room for a chart of each rate."""
    return (not chosen and rates_of(results)) or [charted(results, chosen)]


def by_lead(results: Sequence[Result], chosen: str | None = None) -> list[list[Result]]:
    """Groups that one metric can stand for, since a sweep may hold language models beside others."""
    groups = grouped(results, lambda each: chosen or tuple(leading(each.metrics)[:1]))
    return [groups[key] for key in sorted(groups, key=lambda key: (not key, key))] or [[]]


def lines_along(results: Iterable[Result], key: str) -> list[list[Result]]:
    """Results that differ only in this numeric param, in its order."""

    def rest(result: Result) -> str:
        params = sorted((name, value) for name, value in result.params.items() if name != key)
        return repr((result.name, params, result.runtime, result.backend, result.device))

    lines = grouped((each for each in results if type(each.params.get(key)) in (int, float)), rest).values()
    curves = (line for line in lines if len({each.params[key] for each in line}) > 1)
    return [sorted(line, key=lambda each: each.params[key]) for line in curves]
