"""Reads the sides of a comparison, as users write them, and finds their results."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from benchfleet.analysis import comparison
from benchfleet.analysis.comparison_runs import by_series
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.selectors import matching
from benchfleet.store import devices, result_queries
from benchfleet.store.database import Transaction
from benchfleet.store.result_search import label_is_used
from benchfleet_contract.comparisons import CompareQuery, Comparison, RankQuery, Standing
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import Result, ResultQuery

RUNS_PER_SERIES = 20
_BETWEEN_FILTERS = re.compile(r",(?=[^,=]+=)")
_FIELDS = {name: name for name in ("name", "runtime", "runtime_version", "backend", "sweep")} | {
    "import": "import_id"
}
_DEVICE_KEYS = ("kind", "model", "worker")


@dataclass(frozen=True)
class _Side:
    query: ResultQuery
    selectors: Sequence[str]
    """All must match."""


def compare(coordinator: Coordinator, query: CompareQuery) -> list[Comparison]:
    with coordinator.database.read() as tx:
        base, head = (_results(coordinator, tx, text, query) for text in (query.base, query.head))
        history = _history(tx, base, head)
    named = any(key == "name" for text in (query.base, query.head) for key, _ in _filters(text))
    return comparison.compare(base, head, history, across_names=named)


def rank(coordinator: Coordinator, query: RankQuery) -> list[Standing]:
    by = list(dict.fromkeys(axis.strip() for axes in query.by for axis in axes.split(",")))
    if len(by) not in (1, 2):
        raise InputError("Compare by one or two keys, such as name,device.")
    with coordinator.database.read() as tx:
        results = _results(coordinator, tx, query.of, query)
        history = _history(tx, results)
    return comparison.rank(results, by, history)


def _history(tx: Transaction, *sides: Sequence[Result]) -> list[Result]:
    """Of the series that ran once on a side, and so show no spread of their own."""
    series = (members for side in sides for members in by_series(side).values())
    lone = [members[0].id for members in series if len(members) == 1]
    return result_queries.recent_beside(tx, lone, RUNS_PER_SERIES)


def _results(coordinator: Coordinator, tx: Transaction, text: str, common: ResultQuery) -> list[Result]:
    side, device_ids = _side(tx, text, common), None
    if narrowings := [each for each in (common.device, *([one] for one in side.selectors)) if each]:
        selected = devices.with_history_only(tx, coordinator.now())
        for selectors in narrowings:
            selected = matching(selectors, selected)
        device_ids = [device.id for device in selected]
    found = result_queries.recent(tx, side.query, device_ids, 1 if common.latest else RUNS_PER_SERIES)
    if not found:
        raise InputError(
            f"No results match {text!r}. Give a sweep's id, or filters such as build=old,threads=4."
        )
    return found


def _side(tx: Transaction, text: str, common: ResultQuery) -> _Side:
    fields: dict[str, object] = {}
    labels, params = list(common.label), list(common.param)
    selectors: list[str] = []
    in_selector = False
    for key, value in _filters(text):
        if in_selector and key in _DEVICE_KEYS:
            selectors[-1] += f",{key}={value}"
            continue
        in_selector = key == "device" and "=" in value
        if key == "device":
            selectors.append(value)
        elif field := _FIELDS.get(key):
            if fields.setdefault(field, value) != value or getattr(common, field) not in (None, value):
                raise InputError(f"{text!r} can't be compared: {key} is given twice, with different values.")
        elif key.startswith(("label.", "param.")):
            (labels if key.startswith("label.") else params).append(f"{key.partition('.')[2]}={value}")
        else:
            (labels if label_is_used(tx, key, value) else params).append(f"{key}={value}")
    return _Side(common.model_copy(update={**fields, "label": labels, "param": params}), selectors)


def _filters(text: str) -> list[tuple[str, str]]:
    parts = (part.partition("=") for part in _BETWEEN_FILTERS.split(text))
    return [
        (key.strip(), value.strip()) if equals else ("sweep", key.strip()) for key, equals, value in parts
    ]
