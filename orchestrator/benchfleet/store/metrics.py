"""What each metric's name means in this lab, and where a result keeps its value."""

import json
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, insert, or_, select

from benchfleet.store.database import Transaction
from benchfleet.store.tables import jobs, metrics, results
from benchfleet_contract.budgets import Budget
from benchfleet_contract.errors import InputError
from benchfleet_contract.metrics import BUILT_IN, FIELD_METRICS, FIELDS, Metric, MetricValue

_DECLARED = select(metrics).order_by(metrics.c.name)


def known(tx: Transaction) -> dict[str, Metric]:
    declared = {row.name: Metric(unit=row.unit, better=row.better) for row in tx.execute(_DECLARED)}
    return {**BUILT_IN, **declared}


def get(tx: Transaction, name: str, also: Mapping[str, Metric] = {}) -> Metric:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name not in (every := {**known(tx), **also}):
        likely = get_close_matches(name, every, n=1)
        hint = f"Did you mean {likely[0]}?" if likely else "`benchfleet metrics` lists them."
        raise InputError(f"There is no metric {name!r}. {hint}")
    return every[name]


def known_budget(tx: Transaction, text: str, also: Mapping[str, Metric] = {}) -> str:
    """Refuses one on a metric that neither the lab nor `also` knows, or in a unit that doesn't suit it."""
    try:
        budget = Budget.read(text)
        return str(budget.converted(get(tx, budget.metric, also)))
    except ValueError as error:
        raise InputError(f"budgets: {error}") from None


def check_budgets(tx: Transaction, budgets: Iterable[str], declared: Mapping[str, Metric]) -> None:
    for text in budgets:
        known_budget(tx, text, declared)


def declare(tx: Transaction, declared: Iterable[tuple[str, Metric]]) -> None:
    """Refuses a second unit or direction for a name, unless nothing uses the first any more."""
    new = [(name, metric) for name, metric in dict.fromkeys(declared) if BUILT_IN.get(name) != metric]
    every, fresh = known(tx) if new else {}, set()
    for name, metric in new:
        if (first := every.get(name)) and first.agrees_with(metric):
            if name in BUILT_IN or first.unit or not metric.unit:
                fresh.add(name)
                continue
        elif first and (name in BUILT_IN or name in fresh or _is_used(tx, name)):
            raise InputError(
                f"The metric {name} is already known as: {first}. It can't also be: {metric}. "
                "Give it the same unit and direction, or another name."
            )
        tx.execute(delete(metrics).where(metrics.c.name == name))
        tx.execute(insert(metrics), {"name": name, **metric.model_dump()})
        every[name] = metric
        fresh.add(name)


def value(tx: Transaction, name: str) -> ColumnElement[float]:
    """A result's, or NULL."""
    found: ColumnElement[float] = (
        results.c[name] if name in FIELDS else results.c.metrics[_label(tx, name)].as_float()
    )
    return found


def of_row(row: Mapping[str, Any], every: Mapping[str, Metric]) -> dict[str, dict[str, object]]:
    """From a row of `results`, for a `Result` to validate all at once. `every` is `known()`."""
    values = {name: row[name] for name in FIELD_METRICS if row[name] is not None} | (row["metrics"] or {})
    return {
        name: {"value": each, "unit": every[name].unit, "better": every[name].better}
        for name, each in values.items()
    }


def without_columns(given: Mapping[str, MetricValue]) -> dict[str, float]:
    """What a result's row holds as its `metrics`."""
    return {name: each.value for name, each in given.items() if name not in FIELDS}


def _label(tx: Transaction, name: str) -> str:
    # Before 3.45, SQLite matches a path against the stored text, escapes and all.
    return json.dumps(name)[1:-1] if tx.dialect.name == "sqlite" else name


def _is_used(tx: Transaction, name: str) -> bool:
    declares = jobs.c.spec["metrics"][_label(tx, name)].as_string().is_not(None)
    awaited = exists().where(jobs.c.state.in_(("queued", "running", "failed", "cancelled")), declares)
    return bool(tx.scalar(select(or_(exists().where(value(tx, name).is_not(None)), awaited))))
