"""Reads the sides of a comparison, as users write them, and finds their results."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchfleet.analysis.comparison import ranking
from benchfleet.analysis.comparison.gaps import jobs_for
from benchfleet.analysis.comparison.runs import FIELDS, axes_of, by_series
from benchfleet.analysis.comparison.sides import compare as compare_sides
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.coordinator.results import reports
from benchfleet.store import job_queries, metrics, result_queries
from benchfleet.store.database import Transaction
from benchfleet.store.result_search import Search, label_is_used
from benchfleet.store.series_queries import pairs
from benchfleet_contract.comparisons import CompareQuery, Comparison, RankQuery, Standing
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result, ResultQuery
from benchfleet_contract.sweeps import Job

RUNS_PER_SERIES = 20
_MOST_COLUMNS = 100
_BETWEEN_FILTERS = re.compile(r",(?=[^,=]+=)")
_FIELDS = {name: name for name in ("name", "project", "runtime", "runtime_version", "backend", "sweep")} | {
    "import": "import_id"
}
_DEVICE_KEYS = ("kind", "model", "worker", "state")


@dataclass(frozen=True)
class _Side:
    text: str
    query: ResultQuery
    device_ids: Sequence[int] | None
    axes: set[tuple[str, str]]
    """Its own filters on what tells series apart."""


def compare(coordinator: Coordinator, query: CompareQuery) -> list[Comparison]:
    with coordinator.database.read() as tx:
        metric = _metric(tx, query)
        base, head = (_side(coordinator, tx, text, query) for text in (query.base, query.head))
        base_results, head_results = _results(tx, base), _results(tx, head)
        same_cases = all(axis in ("branch", "project") for axis, _ in base.axes ^ head.axes)
        base_jobs = _jobs(tx, base, base_results)
        head_jobs = _jobs(tx, head, [*head_results, *(base_results if same_cases else ())])
        _require(base, base_results or base_jobs)
        _require(head, head_results or head_jobs)
        history = _history(tx, base_results, head_results)
    of_base, of_head = ({axis for axis, _ in axes} for axes in (base.axes - head.axes, head.axes - base.axes))
    # A parameter that only one side names narrows that side, and is no reason to pair across its values.
    named = (of_base & of_head) | ((of_base | of_head) & {*FIELDS})
    rows = compare_sides(
        base_results,
        head_results,
        history,
        metric=metric,
        named=named,
        base_jobs=base_jobs,
        head_jobs=head_jobs,
    )
    if query.fail_above is not None:
        rows = [row.gated(query.fail_above, allow_missing=query.allow_missing) for row in rows]
    if all(row.verdict.endswith("only") and not row.gate for row in rows):
        raise InputError(
            f"The two sides have no case in common. BASE has {_some(rows, 'base')}; "
            f"HEAD has {_some(rows, 'head')}."
        )
    return rows


def rank(coordinator: Coordinator, query: RankQuery) -> list[Standing]:
    by = list(dict.fromkeys(axis.strip() for axes in query.by for axis in axes.split(",")))
    if len(by) not in (1, 2):
        raise InputError("Compare by one or two keys, such as name,device.")
    with coordinator.database.read() as tx:
        metric, side = _metric(tx, query), _side(coordinator, tx, query.of, query)
        results = _results(tx, side)
        _require(side, results)
        own = {*FIELDS, *(axis for each in results for axis in axes_of({}, each.params))}
        labels = {
            axis: axis.removeprefix("label.")
            for axis in by
            if axis not in own and not axis.startswith(ranking.DEVICE_LABEL)
        }
        results = _of_each_value(tx, side, list(labels.values())) or results
        history = _history(tx, results)
    return ranking.rank(results, by, history, labels, metric)


def _metric(tx: Transaction, query: ResultQuery) -> KnownMetric | None:
    name = query.metric
    return None if name is None else KnownMetric(name=name, **dict(metrics.get(tx, name)))


def _of_each_value(tx: Transaction, side: _Side, keys: Sequence[str]) -> list[Result]:
    """A search for each value of these labels, since an old release lies far behind a series' newest runs."""
    sides = [side] if keys else []
    for key in keys:
        values = Search.of(tx, side.query, side.device_ids).label_values(key, _MOST_COLUMNS + 1)
        if len(sides) * len(values) > _MOST_COLUMNS:
            raise InputError(
                f"{' and '.join(keys)} makes over {_MOST_COLUMNS} columns. Narrow it, as with --since 30d."
            )
        sides = [
            replace(
                each, query=each.query.model_copy(update={"label": [*each.query.label, f"{key}={value}"]})
            )
            for each in sides
            for value in values
        ]
    return [result for each in sides for result in _results(tx, each)]


def _some(rows: Sequence[Comparison], side: str) -> str:
    own = [row for row in rows if row.verdict == f"{side} only"]
    if not own:
        return "no result"
    first = " ".join(f"{axis}={value}" for axis, value in axes_of(dict(own[0]), own[0].params).items())
    return first + (f" and {len(own) - 1} more" if len(own) > 1 else "")


def _history(tx: Transaction, *sides: Sequence[Result]) -> list[Result]:
    """Of the series that ran once on a side, and so show no spread of their own."""
    series = (members for side in sides for members in by_series(side).values())
    lone = [members[0].id for members in series if len(members) == 1]
    return result_queries.recent_beside(tx, lone, RUNS_PER_SERIES)


def _jobs(tx: Transaction, side: _Side, like: Sequence[Result]) -> list[Job]:
    """Filters may ask for what only a result has, such as a name that a command printed.

    So a job counts too if it would have given results `like` those that match.
    """

    def found(query: ResultQuery) -> list[Job]:
        return [reports.job_of(row) for row in job_queries.newest_unsuccessful(tx, query, side.device_ids)]

    matching_jobs = found(side.query)
    wider = side.query.model_copy(update={"name": None, "backend": None, "param": []})
    if wider == side.query:
        return matching_jobs
    every = found(wider)
    wanted = {job.id for job in (*matching_jobs, *jobs_for(like, every))}
    return [job for job in every if job.id in wanted]


def _results(tx: Transaction, side: _Side) -> list[Result]:
    return result_queries.recent(tx, side.query, side.device_ids, 1 if side.query.latest else RUNS_PER_SERIES)


def _require(side: _Side, found: Sequence[object]) -> None:
    if not found:
        raise InputError(
            f"No results match {side.text!r}. Give a sweep's id, or filters such as build=old,threads=4."
        )


def _side(coordinator: Coordinator, tx: Transaction, text: str, common: ResultQuery) -> _Side:
    fields: dict[str, object] = {}
    labels, params = list(common.label), list(common.param)
    selectors: list[str] = []
    in_selector = False
    for key, value in _filters(text):
        if in_selector and key.removesuffix("!") in _DEVICE_KEYS:
            selectors[-1] += f",{key}={value}"
            continue
        in_selector = key == "device" and "=" in value
        if key == "device":
            selectors.append(value)
        elif key == "device!" or key.startswith(ranking.DEVICE_LABEL):
            selectors.append(f"{key.partition('.')[2] or 'name!'}={value}")
        elif key.endswith("!"):
            raise InputError(f"{text!r} can't be compared: only devices take !=, as in device!=pixel*.")
        elif field := _FIELDS.get(key):
            if fields.setdefault(field, value) != value or getattr(common, field) not in (None, value):
                raise InputError(f"{text!r} can't be compared: {key} is given twice, with different values.")
        elif key.startswith(("label.", "param.")):
            (labels if key.startswith("label.") else params).append(f"{key.partition('.')[2]}={value}")
        elif label_is_used(tx, key, value) or job_queries.label_is_used(tx, key, value):
            labels.append(f"{key}={value}")
        else:
            params.append(f"{key}={value}")
    device_ids = None
    if narrowings := [each for each in (common.device, *([one] for one in selectors)) if each]:
        selected = [set(selected_ids(tx, each, coordinator.now()) or ()) for each in narrowings]
        device_ids = sorted(set.intersection(*selected))
    axes = {(key, str(value)) for key, value in fields.items() if key not in ("sweep", "import_id")}
    axes |= {("device", selector) for selector in selectors}
    axes |= {(key, value) for key, value in pairs(labels, "label") if key == "branch"}
    axes |= {(f"param.{k}" if k in FIELDS else k, value) for k, value in pairs(params, "parameter")}
    # Results that lack the metric are read too, or older ones would speak for them.
    query = common.model_copy(update={**fields, "label": labels, "param": params, "metric": None})
    return _Side(text, query, device_ids, axes)


def _filters(text: str) -> list[tuple[str, str]]:
    parts = (part.partition("=") for part in _BETWEEN_FILTERS.split(text))
    return [
        (key.strip(), value.strip()) if equals else ("sweep", key.strip()) for key, equals, value in parts
    ]
