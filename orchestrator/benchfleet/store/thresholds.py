"""Thresholds, and which of the stored steps they let through."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, insert, select, update

from benchfleet.analysis import watched
from benchfleet.store import stale_series
from benchfleet.store.database import Transaction
from benchfleet.store.series_queries import among, is_named
from benchfleet.store.tables import alert_thresholds, alerts, results, series
from benchfleet_contract.alerts import TIME, Threshold
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.metrics import RATES

_NEWEST_SWEEP = (
    select(results.c.sweep)
    .where(results.c.series_id == alerts.c.series_id, results.c.purpose == "user")
    .order_by(results.c.ordered_at.desc(), results.c.id.desc())
    .limit(1)
    .scalar_subquery()
)


def listing(tx: Transaction) -> list[Threshold]:
    rows = sorted(tx.execute(select(alert_thresholds)), key=lambda row: (row.name, row.metric))
    return [Threshold(**row._asdict()) for row in rows]


def covering(thresholds: Sequence[Threshold], name: str) -> dict[str, float]:
    """By metric. The benchmark's own name wins, and then the longest glob. The time's holds for rates too."""
    ranked = sorted(thresholds, key=lambda each: (each.name != name, -len(each.name)))
    least = {each.metric: each.min_change_pct for each in reversed(ranked) if is_named(name, each.name)}
    return dict.fromkeys(RATES, least[TIME]) | least if TIME in least else least


def admits(threshold: float | None, before: float, after: float, *, notable: bool) -> bool:
    return notable if threshold is None else watched.size_pct(before, after) >= threshold


def put(tx: Transaction, threshold: Threshold, now: datetime) -> None:
    glob, metric = threshold.name, threshold.metric
    is_new = not tx.execute(delete(alert_thresholds).filter_by(name=glob, metric=metric)).rowcount
    tx.execute(insert(alert_thresholds), threshold.model_dump())
    if is_new and not watched.by_default([metric]):
        names = [name for name in tx.scalars(select(series.c.name).distinct()) if is_named(name, glob)]
        tx.execute(stale_series.MARK.where(among(tx, series.c.name, names)))
    _apply(tx, metric, now)


def remove(tx: Transaction, glob: str, metric: str, now: datetime) -> None:
    if not tx.execute(delete(alert_thresholds).filter_by(name=glob, metric=metric)).rowcount:
        raise NotFoundError(
            f"No threshold on {metric} is set for {glob!r}. `benchfleet alerts threshold` lists them."
        )
    _apply(tx, metric, now)


def _apply(tx: Transaction, metric: str, now: datetime) -> None:
    query = select(*alerts.c["id", "before", "after", "notable", "supported", "metric"], series.c.name)
    affected = alerts.c.metric.in_([metric, *RATES] if metric == TIME else [metric])
    steps, every = tx.execute(query.join(series).where(alerts.c.found, affected)).all(), listing(tx)
    least = {name: covering(every, name) for name in {step.name for step in steps}}
    crossed = [
        step.id
        for step in steps
        if admits(least[step.name].get(step.metric), step.before, step.after, notable=step.notable)
        != step.supported
    ]
    these = update(alerts).where(among(tx, alerts.c.id, crossed))
    # Found today, so that they share the reruns that one sweep may have.
    unheard_of = these.where(~alerts.c.supported, ~alerts.c.announced, alerts.c.confirmation.is_(None))
    tx.execute(unheard_of.values(found_at=now, found_by=_NEWEST_SWEEP))
    tx.execute(these.values(supported=~alerts.c.supported, grouped=False))
