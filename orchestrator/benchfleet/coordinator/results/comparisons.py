"""Reads the sides of a comparison, as users write them, and finds their results."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from typing import Any

from benchfleet.analysis.comparison import ranking
from benchfleet.analysis.comparison.gaps import OpenJob, jobs_for
from benchfleet.analysis.comparison.outlines import Outline
from benchfleet.analysis.comparison.runs import FIELDS, Axes, axes_of
from benchfleet.analysis.comparison.sides import comparisons, sides_of
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.coordinator.placement.targets import Target
from benchfleet.coordinator.results.large_reads import in_turn
from benchfleet.spool import Spool
from benchfleet.store import devices, job_queries, metrics, traces
from benchfleet.store.database import Transaction
from benchfleet.store.result_search import Search, label_is_used, walking_indexes
from benchfleet.store.series_queries import pairs
from benchfleet_contract.cases import METHOD
from benchfleet_contract.comparisons import CompareQuery, Comparison, RankQuery, Standing
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import ResultQuery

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

    def search(self, tx: Transaction) -> Search:
        return Search.of(tx, self.query, self.device_ids)


def compare(coordinator: Coordinator, query: CompareQuery) -> Spool[Comparison]:
    with in_turn(coordinator, partial(_size, coordinator, query, [query.base, query.head])) as tx:
        metric = _metric(tx, query)
        base, head = (_side(coordinator, tx, text, query) for text in (query.base, query.head))
        with walking_indexes(tx):
            was, now = sides_of(
                partial(traces.traced, tx, [[(each.search(tx), {})] for each in (base, head)])
            )
        of_base, of_head = ([*side.series, *side.ceded] for side in (was, now))
        same_cases = all(axis in ("branch", "project") for axis, _ in base.axes ^ head.axes)
        was.jobs = _jobs(coordinator, tx, base, of_base)
        now.jobs = _jobs(coordinator, tx, head, chain(of_head, of_base if same_cases else ()))
        _require(base, of_base or was.jobs)
        _require(head, of_head or now.jobs)
        with walking_indexes(tx):
            read = partial(traces.lean_results, tx, query.metric)
            found = comparisons(was, now, read, metric, _named(base, head))
            if (percent := query.fail_above) is not None:
                found = (row.gated(percent, allow_missing=query.allow_missing) for row in found)
            rows = Spool(found, held=0)
    if all(row.verdict.endswith("only") and not row.gate for row in rows):
        raise InputError(
            f"The two sides have no case in common. BASE has {_some(rows, 'base')}; "
            f"HEAD has {_some(rows, 'head')}."
        )
    return rows


def rank(coordinator: Coordinator, query: RankQuery) -> Spool[Standing]:
    by = list(dict.fromkeys(axis.strip() for axes in query.by for axis in axes.split(",")))
    if len(by) not in (1, 2):
        raise InputError("Compare by one or two keys, such as name,device.")
    with in_turn(coordinator, partial(_size, coordinator, query, [query.of])) as tx:
        metric, side = _metric(tx, query), _side(coordinator, tx, query.of, query)
        with walking_indexes(tx):
            own = traces.axes_of_matches(tx, side.search(tx))
        _require(side, own)
        labels = {
            axis: axis.removeprefix("label.")
            for axis in by
            if axis not in {*FIELDS, *own} and not axis.startswith(ranking.DEVICE_LABEL)
        }
        methods = [key for key in _methods(tx, side) if key not in labels.values()]
        searches = _of_each_value(tx, side, labels)
        with walking_indexes(tx):
            if not any(traces.traced(tx, [searches])):
                searches = [(side.search(tx), {})]
            traced = traces.traced(tx, [searches], ranking.device_labels(by, labels), methods)
            read = partial(traces.lean_results, tx, query.metric)
            return Spool(ranking.standings(traced, read, by, labels, metric, methods), held=0)


def _size(coordinator: Coordinator, query: ResultQuery, texts: Sequence[str], tx: Transaction) -> int:
    _metric(tx, query)
    with walking_indexes(tx):
        return max(len(_side(coordinator, tx, text, query).search(tx).candidates()) for text in texts)


def _named(base: _Side, head: _Side) -> set[str]:
    of_base, of_head = ({axis for axis, _ in axes} for axes in (base.axes - head.axes, head.axes - base.axes))
    # A parameter that only one side names narrows that side, and is no reason to pair across its values.
    return (of_base & of_head) | ((of_base | of_head) & {*FIELDS})


def _metric(tx: Transaction, query: ResultQuery) -> KnownMetric | None:
    name = query.metric
    return None if name is None else KnownMetric(name=name, **dict(metrics.get(tx, name)))


def _of_each_value(tx: Transaction, side: _Side, labels: Mapping[str, str]) -> list[tuple[Search, Axes]]:
    """A search for each value of these labels, since an old release lies far behind a series' newest runs."""
    whole = side.search(tx)
    searches: list[tuple[Search, Axes]] = [(whole, {})]
    for axis, key in labels.items():
        values = whole.label_values(key, _MOST_COLUMNS + 1)
        if len(searches) * len(values) > _MOST_COLUMNS:
            keys = " and ".join(labels.values())
            raise InputError(f"{keys} makes over {_MOST_COLUMNS} columns. Narrow it, as with --since 30d.")
        searches = [
            (replace(search, labels=[*search.labels, (key, value)]), {**axes, axis: value})
            for search, axes in searches
            for value in values
        ]
    return searches


def _methods(tx: Transaction, side: _Side) -> list[str]:
    """The ways of measuring that a sweep varied in any case. Pooled, they would pass for repeats."""
    if not side.query.sweep:
        return []
    whole = side.search(tx)
    return [key for key in METHOD if whole.label_values(key, 2)[1:]]


def _some(rows: Iterable[Comparison], side: str) -> str:
    own = (row for row in rows if row.verdict == f"{side} only")
    if (row := next(own, None)) is None:
        return "no result"
    first = " ".join(f"{axis}={value}" for axis, value in axes_of(dict(row), row.params).items())
    return first + (f" and {more} more" if (more := sum(1 for _ in own)) else "")


def _jobs(coordinator: Coordinator, tx: Transaction, side: _Side, like: Iterable[Outline]) -> list[OpenJob]:
    """Filters may ask for what only a result has, such as a name that a command printed.

    So a job counts too if it would have given results `like` those that match.
    """
    fleet, known = cache(partial(devices.everything, tx, coordinator.now())), dict[str, bool]()

    def is_open_to_side(target: dict[str, Any] | None) -> bool:
        """Where it can't be told, the job counts, so that no gate passes for lack of it."""
        if (key := repr(target)) not in known:
            takers = (
                {each.id for each in Target.model_validate(target).candidates(fleet())} if target else set()
            )
            known[key] = not takers or not takers.isdisjoint(side.device_ids or ())
        return known[key]

    matching_jobs = job_queries.newest_unsuccessful(tx, side.query, side.device_ids, is_open_to_side)
    wider = side.query.model_copy(update={"name": None, "backend": None, "param": []})
    if wider == side.query:
        return matching_jobs
    every = job_queries.newest_unsuccessful(tx, wider, side.device_ids, is_open_to_side)
    wanted = {job.id for job in matching_jobs} | jobs_for(like, every)
    return [job for job in every if job.id in wanted]


def _require(side: _Side, found: Collection[object]) -> None:
    if not found:
        raise InputError(
            f"No results match {side.text!r}. Give a sweep's id, or filters such as build=old,threads=4."
        )


def _side(coordinator: Coordinator, tx: Transaction, text: str, common: ResultQuery) -> _Side:
    fields: dict[str, object] = {}
    labels, params = list(common.label), list(common.param)
    selectors: list[str] = []
    in_selector = False
    for key, value in filters_of(text):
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


def filters_of(text: str) -> list[tuple[str, str]]:
    parts = (part.partition("=") for part in _BETWEEN_FILTERS.split(text))
    return [
        (key.strip(), value.strip()) if equals else ("sweep", key.strip()) for key, equals, value in parts
    ]
