"""Steps that show only in many series together. Each becomes an incident, and no series gets an alert."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from benchfleet.analysis.changes import sole_cause
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.incidents import SAME_OCCASION
from benchfleet.analysis.watched import is_notable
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
    since: datetime,
    steps: Sequence[Sequence[Share]],
    now: datetime,
) -> None:
    """These are all the shared steps of the metric from `since` on. Any other is withdrawn.

    One that was recorded before keeps its incident, though its date or its series have changed.
    """
    meaning = metrics.get(tx, metric)
    # A step's results lie hours apart, so some may be just before `since`.
    earliest = since - SAME_OCCASION if since.year > 1 else since
    left = grouped(incidents.pooled_since(tx, metric, earliest), lambda row: row.series_id)
    new = []
    for shares in steps:
        pool = None
        for share in shares:
            columns = _columns(share) | {
                "worse": meaning.is_worse(share.before, share.after),
                "notable": is_notable(metric, share.before, share.after, noiseless=False),
            }
            known = next(
                (
                    row
                    for row in left.get(share.series_id, ())
                    if row.worse == columns["worse"]
                    and abs(row.changed_at - share.first_after.measured_at) <= SAME_OCCASION
                ),
                None,
            )
            columns["pool"] = pool = pool or (known.pool if known else random_id(8))
            if known is None:
                news = {"found_at": now, "found_by": share.newest_sweep}
                new.append(
                    {"series_id": share.series_id, "metric": metric, "unit": meaning.unit, **news, **columns}
                )
                continue
            left[share.series_id].remove(known)
            if any(getattr(known, column) != value for column, value in columns.items()):
                alerts.change(tx, known.id, **columns)
    alerts.add_all(tx, new)
    rest = [row for rows in left.values() for row in rows]
    standing = {row.pool for row in rest if row.supported and row.changed_at < since}
    for row in rest:
        if row.supported and row.pool not in standing:
            alerts.change(tx, row.id, found=False, supported=False)


def _columns(share: Share) -> dict[str, object]:
    changes = changes_between(share.last_before, share.first_after)
    return {
        "found": True,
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
