"""Steps that show only in many series together. Each becomes an incident, and no series gets an alert."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from benchfleet.analysis.changes import sole_cause
from benchfleet.analysis.incidents import SAME_OCCASION
from benchfleet.store import alerts, incidents, metrics
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import random_id
from benchfleet.store.stale_series import Counted, changes_between


@dataclass(frozen=True)
class Share:
    """One series' part in a shared step."""

    series_id: int
    statistic: str
    last_before: Counted
    first_after: Counted
    before: float
    after: float
    """Its own old level, times the ratio of the pool."""
    newest_sweep: str | None = None
    """That of its newest result. The notification waits for it to end."""


def record_shared_steps(
    tx: Transaction,
    metric: str,
    searched: Collection[int],
    since: datetime,
    steps: Sequence[Sequence[Share]],
    now: datetime,
) -> None:
    """These are all the shared steps of the `searched` series from `since` on. Any other is withdrawn.

    One that was recorded before keeps its incident, though its date or its series have changed.
    """
    meaning, left = metrics.get(tx, metric), list(incidents.pooled_since(tx, searched, metric, since))
    for shares in steps:
        pool = None
        for share in shares:
            columns = _columns(share) | {"worse": meaning.is_worse(share.before, share.after)}
            known = next(
                (
                    row
                    for row in left
                    if (row.series_id, row.worse) == (share.series_id, columns["worse"])
                    and abs(row.changed_at - share.first_after.measured_at) <= SAME_OCCASION
                ),
                None,
            )
            columns["pool"] = pool = pool or (known.pool if known else random_id(8))
            if known is None:
                news = {"found_at": now, "found_by": share.newest_sweep}
                alerts.add(tx, series_id=share.series_id, metric=metric, unit=meaning.unit, **news, **columns)
                continue
            left.remove(known)
            if any(getattr(known, column) != value for column, value in columns.items()):
                alerts.change(tx, known.id, **columns)
    for row in left:
        if row.supported:
            alerts.change(tx, row.id, supported=False)


def _columns(share: Share) -> dict[str, object]:
    changes = changes_between(share.last_before, share.first_after)
    return {
        "supported": True,
        "changed_at": share.first_after.measured_at,
        "statistic": share.statistic,
        "before": share.before,
        "after": share.after,
        "before_result": share.last_before.uid,
        "after_result": share.first_after.uid,
        "changes": [change.model_dump() for change in changes],
        "cause": sole_cause(changes),
        "dates": [incidents.date_between(share.last_before, share.first_after, changes)],
    }
