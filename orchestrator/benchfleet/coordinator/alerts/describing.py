"""An incident as people read it: its size, its cause, what its series share, and what it spared."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any

from benchfleet.analysis.changes import sole_cause
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.incidents import SAME_OCCASION
from benchfleet.analysis.watched import size_pct
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, incidents
from benchfleet.store.alerts import DescribedAlert
from benchfleet.store.database import Transaction
from benchfleet.store.incidents import Reading
from benchfleet.store.tables.alerts import IncidentRow
from benchfleet_contract.alerts import Difference, Incident

_FACETS = ("project", "name", "device", "runtime", "backend", "branch")
_SEVERAL = "several"


def describe(
    coordinator: Coordinator, tx: Transaction, rows: Sequence[IncidentRow], *, spared: int = 0
) -> list[Incident]:
    """Only the first `spared` say what they spared, since each reads two weeks of its project."""
    uids = [row.uid for row in rows]
    members, returns = incidents.members(tx, uids), incidents.returns(tx, uids)
    described = []
    for row in rows:
        every = sorted(members.get(row.uid, ()), key=lambda alert: -size_pct(alert.before, alert.after))
        live = [alert for alert in every if alert.supported] or every
        # Those that reruns took for noise say nothing of the rest.
        steps = [alert for alert in live if alert.rerun != "noise"] or live
        if not steps:
            continue
        metrics = [metric for metric, _ in Counter(alert.metric for alert in steps).most_common()]
        of_metric = [alert for alert in steps if alert.metric == metrics[0]]
        # A drift among steps is a noisy series' reading of the same step.
        leading = [alert for alert in of_metric if alert.kind == "step"] or of_metric
        shown = [alerts.as_alert(alert, coordinator.repository_url) for alert in leading]
        sizes = [alert.change_pct for alert in shown if alert.change_pct is not None]
        ranges = Counter(alert.commits for alert in shown)
        commits = max(ranges, key=lambda each: (each is not None, ranges[each]))
        witness = next(alert for alert in shown if alert.commits == commits)
        facets = [_facets(alert) for alert in steps]
        changes = _shared_changes(steps)
        confirmed = Counter(alert.cause for alert in steps if alert.rerun == "confirmed")
        described.append(
            Incident.model_validate(
                {
                    **row._asdict(),
                    **witness.model_dump(include={"commits", "commits_url", "bisect", "kind", "worse"}),
                    "id": row.uid,
                    "cause": confirmed.most_common(1)[0][0] if confirmed else sole_cause(changes),
                    "alerts": [alert.uid for alert in every if not alert.pool],
                    "metrics": metrics,
                    "change_pct": round(median(sizes), 4) if sizes else None,
                    "series": len({alert.series_id for alert in steps}),
                    "affected": {
                        key: values
                        for key in _FACETS
                        if (values := sorted({f[key] for f in facets if key in f}))
                    },
                    "common": {
                        key: value
                        for key, value in facets[0].items()
                        if all(each.get(key) == value for each in facets)
                    },
                    "changes": changes,
                    "spared": _spared(tx, row, steps, leading) if row.uid in uids[:spared] else None,
                    "confirmations": Counter(alert.rerun for alert in every if alert.confirmation),
                    "returned": len({alert.series_id for alert in steps if alert.returned_at}),
                    "returns": [alert.uid for alert in returns.get(row.uid, ()) if not alert.pool],
                }
            )
        )
    return described


def _facets(series: DescribedAlert | Reading) -> dict[str, str]:
    params = {
        key: str(value) for key, value in series.params.items() if (key, value) != ("model", series.name)
    }
    own = {key: getattr(series, key) for key in _FACETS if getattr(series, key)}
    return own | {key: value for key, value in params.items() if key not in _FACETS}


def _shared_changes(steps: Sequence[DescribedAlert]) -> list[Difference]:
    """A series that dates its step a night off records no change there, so it has no say."""
    recorded = [step.changes for step in steps if step.changes]
    by_what = grouped((change for changes in recorded for change in changes), lambda change: change["what"])
    return [
        Difference(what=what, before=_sole(changes, "before"), after=_sole(changes, "after"))
        for what, changes in by_what.items()
        if 2 * len(changes) > len(recorded) and 4 * len(changes) > len(steps)
    ]


def _sole(changes: Iterable[dict[str, Any]], side: str) -> str:
    (value, most), *others = Counter(change[side] for change in changes).most_common()
    return str(value) if most > 4 * sum(count for _, count in others) else _SEVERAL


def _spared(
    tx: Transaction, incident: IncidentRow, steps: Sequence[DescribedAlert], leading: Sequence[DescribedAlert]
) -> dict[str, list[str]]:
    """Having no alert isn't enough: a series may be too noisy to have one yet, or may not have run."""
    ratios = [math.log(step.after / step.before) for step in leading if min(step.before, step.after) > 0]
    if not ratios or not (size := median(ratios)):
        return {}
    at, hit = incident.changed_at, {step.series_id for step in steps}
    readings = incidents.readings_beside(
        tx, steps, leading[0].statistic, at - SAME_OCCASION, at + SAME_OCCASION
    )
    moves = []
    for series_id, own in grouped(readings, lambda reading: reading.series_id).items():
        before, after = ([each.value for each in own if (each.measured_at >= at) == side] for side in (0, 1))
        if before and after and series_id not in hit:
            moves.append((_facets(own[0]), math.log(median(after) / median(before)) / size))
    affected = [_facets(step) for step in steps]
    spared: dict[str, list[str]] = {}
    covered: set[int] = set()
    # The broadest first, and then only what that leaves unsaid.
    params = sorted({key for facets, _ in moves for key in facets} - {*_FACETS})
    for key in ("project", "runtime", "backend", "branch", "device", "name", *params):
        touched = {facets.get(key) for facets in affected} | {None}
        values = [facets.get(key) for facets, _ in moves]
        for value, numbers in grouped(range(len(moves)), values.__getitem__).items():
            if value in touched or covered.issuperset(numbers):
                continue
            if abs(median(moves[number][1] for number in numbers)) < 1 / 3:
                spared.setdefault(key, []).append(str(value))
                covered.update(numbers)
    return {key: sorted(values) for key, values in spared.items()}
