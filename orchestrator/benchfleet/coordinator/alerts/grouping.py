"""Keeping incidents true to their alerts. An incident's id stays with most of its alerts."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.incidents import SAME_OCCASION, Step, beats_chance, group, returns, still_holds
from benchfleet.analysis.watched import size_pct
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, decisions, incidents, stale_series
from benchfleet.store.alerts import DescribedAlert
from benchfleet.store.database import Transaction
from benchfleet.store.tables.alerts import AlertRow, IncidentRow

RERUNS_FOR_AN_INCIDENT = 3
_NEIGHBOURHOOD = 2 * SAME_OCCASION
_ALERTS_PER_TURN = 500
_LATEST_RESULTS = 10
_ABOUT = 1.25
_SHARE_BY_CHANCE = 0.05


def regroup_if_due(coordinator: Coordinator) -> None:
    """A long stretch of many alerts goes in parts, the earliest first, as if they had come in turn."""
    database, until = coordinator.database, None
    while True:
        with database.read() as tx:
            if not (first := incidents.first_ungrouped(tx, after=until)):
                return
            crowded_at = incidents.time_of_nth(tx, first, _ALERTS_PER_TURN)
        if not crowded_at:
            break
        until = max(crowded_at, first + 2 * _NEIGHBOURHOOD)
        with database.write_slice(durable=False) as tx:
            regroup(tx, until)
    with database.write(durable=False) as tx:
        regroup(tx)


def regroup(tx: Transaction, until: datetime | None = None) -> None:
    """Bring up to date the incidents near every alert that has changed."""
    if not (changed := incidents.take_ungrouped(tx, until)):
        return
    touched = {alert.incident for alert in changed if alert.incident}
    touched |= _assign(tx, incidents.steps_around(tx, _periods(changed), touched))
    touched |= _note_returns(tx, {alert.series_id for alert in changed})
    touched |= incidents.parts_of(tx, touched)
    rows, members = incidents.rows(tx, touched), incidents.members(tx, touched)
    for uid, row in rows.items():
        _review(tx, row, members.get(uid, []))


def _periods(in_order: Iterable[AlertRow]) -> list[tuple[datetime, datetime]]:
    periods: list[tuple[datetime, datetime]] = []
    for alert in in_order:
        start = alert.changed_at - _NEIGHBOURHOOD
        if periods and start <= periods[-1][1]:
            start = periods.pop()[0]
        periods.append((start, alert.changed_at + _NEIGHBOURHOOD))
    return periods


def _as_step(alert: DescribedAlert) -> Step:
    commits = alerts.commits_of(alert)
    return Step(
        id=alert.id,
        series=alert.series_id,
        metric=alert.metric,
        worse=alert.worse,
        dates=incidents.dates_of(alert),
        project=alert.project,
        name=alert.name,
        device=alert.device_id,
        runtime=alert.runtime,
        kind=alert.kind,
        commits=(commits.from_, commits.to) if commits else None,
        confirmed_cause=alert.cause if alert.rerun == "confirmed" else None,
        pool=alert.pool,
    )


def _assign(tx: Transaction, near: Sequence[DescribedAlert]) -> set[str]:
    """Returns the incidents whose alerts or date it changed. An alert that is no longer found stays put."""
    live = {alert.id: alert for alert in near if alert.supported}
    groups = group(map(_as_step, live.values()))
    had = incidents.rows(tx, {alert.incident for alert in near if alert.incident})
    told = {alert.incident for alert in near if alert.announced}
    shares = Counter(
        (uid, number)
        for number, steps in enumerate(groups)
        for step in steps
        if (uid := live[step.id].incident)
    )
    heirs: dict[str, int] = {}
    for (uid, number), _ in shares.most_common():
        heirs.setdefault(uid, number)
    claims = grouped(heirs, heirs.__getitem__)
    touched, merged = set[str](), dict[str, str]()
    for number, steps in enumerate(groups):
        # Of incidents that turn out to be one, the id that people have seen lives on.
        claimed = sorted(
            claims.get(number, ()), key=lambda uid: (uid not in told, -shares[uid, number], had[uid].id)
        )
        changed_at = min(step.date.until for step in steps) if steps[1:] else live[steps[0].id].changed_at
        uid = claimed[0] if claimed else incidents.ensure(tx, None, changed_at)
        merged |= dict.fromkeys(claimed[1:], uid)
        if joining := [live[step.id] for step in steps if live[step.id].incident != uid]:
            incidents.assign(tx, [alert.id for alert in joining], uid)
            touched |= {uid, *(alert.incident for alert in joining if alert.incident)}
        if claimed and had[uid].changed_at != changed_at:
            incidents.change(tx, uid, changed_at=changed_at)
        if claimed and had[uid].decision:
            _extend_decision(tx, had[uid], joining, [alert for alert in near if alert.incident == uid])
    for other, uid in merged.items():
        incidents.merge(tx, other, uid)
    for alert in near:
        if alert.incident is None and not alert.supported:
            touched.add(uid := incidents.ensure(tx, None, alert.changed_at))
            incidents.assign(tx, [alert.id], uid)
    return touched


def _extend_decision(
    tx: Transaction, incident: IncidentRow, joining: Sequence[DescribedAlert], seen: Sequence[DescribedAlert]
) -> None:
    """A late alert is settled with its incident, unless it is far worse than any that the person saw."""
    largest = max((size_pct(alert.before, alert.after) for alert in seen), default=0)
    known = {(alert.series_id, alert.metric) for alert in seen if not alert.pool}
    covered = [
        alert
        for alert in joining
        if alert.state == "open"
        and not alert.triaged
        and (alert.series_id, alert.metric) not in known
        and (incident.decision != "dismissed" or size_pct(alert.before, alert.after) <= 2 * largest)
    ]
    if covered:
        decisions.extend(tx, incident, covered)


def _note_returns(tx: Transaction, series_ids: Collection[int]) -> set[str]:
    """Returns the incidents that this changed."""
    touched = set()
    histories = grouped(incidents.steps_of_series(tx, series_ids), lambda step: (step.series_id, step.metric))
    for every in histories.values():
        steps = [step for step in every if step.supported and not _is_shown_alone(step, every)]
        steps.sort(key=_ended_at)
        ends = {
            steps[earlier].uid: steps[later]
            for earlier, later in returns([(step.before, step.after) for step in steps]).items()
            # A return that reruns didn't bear out ends only a step that they didn't either.
            if steps[later].rerun != "noise" or steps[earlier].state == "dismissed"
        }
        # Losing a gain is a regression like any other, if the gain was real.
        undone = {
            ends[step.uid].uid: step.uid
            for step in reversed(steps)
            if step.uid in ends and (step.worse or step.rerun == "noise")
        }
        for step in every:
            returned_at, undoes = (
                _ended_at(ends[step.uid]) if step.uid in ends else None,
                undone.get(step.uid),
            )
            if (step.returned_at, step.undoes) != (returned_at, undoes):
                alerts.change(tx, step.id, returned_at=returned_at, undoes=undoes, grouped=True)
                touched.add(str(step.incident))
    return touched


def _ended_at(step: AlertRow) -> datetime:
    return step.reached_at or step.changed_at


def _is_shown_alone(step: AlertRow, of_series: Sequence[AlertRow]) -> bool:
    """Whether a pooled step has an alert of its own too."""
    return step.pool is not None and any(
        other.supported and not other.pool and other.incident == step.incident for other in of_series
    )


def _review(tx: Transaction, incident: IncidentRow, members: Sequence[DescribedAlert]) -> None:
    if not members:
        if incident.state:
            incidents.change(tx, incident.uid, state=None)
        return
    live = [alert for alert in members if alert.supported]
    states = _spread_refutation(tx, live) or {alert.state for alert in members}
    state: str = next(each for each in ("open", "acknowledged", "dismissed") if each in states)
    closed_at = _closed_at(
        tx, [each for each in live if each.rerun != "noise" and not _is_shown_alone(each, live)]
    )
    if closed_at and state != "dismissed":
        state = "closed"
    undone = Counter(incidents.of_alerts(tx, [each.undoes for each in live if each.undoes]).values())
    is_return = 2 * sum(each.undoes is not None for each in live) >= len(live) > 0
    part_of = undone.most_common(1)[0][0] if is_return and undone else None
    if part_of and (part_of == incident.uid or incidents.rows(tx, [part_of])[part_of].part_of):
        part_of = None
    wanted = {"state": None if part_of else state, "part_of": part_of, "closed_at": closed_at}
    if any(getattr(incident, column) != value for column, value in wanted.items()):
        incidents.change(tx, incident.uid, **wanted)


def _spread_refutation(tx: Transaction, live: Sequence[DescribedAlert]) -> set[str]:
    """Reruns that all showed nothing speak for the smaller steps on their devices. Returns the states."""
    rerun = [alert for alert in live if alert.confirmation and alert.rerun != "pending"]
    refuted = len(rerun) >= RERUNS_FOR_AN_INCIDENT and all(alert.rerun == "noise" for alert in rerun)
    states = set()
    for alert in live:
        state = alert.state
        if alert.rerun == "due" and not alert.triaged and state != "acknowledged":
            spoken_for = refuted and any(
                (each.device_id, each.metric) == (alert.device_id, alert.metric)
                and size_pct(each.before, each.after) * _ABOUT >= size_pct(alert.before, alert.after)
                for each in rerun
            )
            state = "dismissed" if spoken_for else "open"
        if state != alert.state:
            alerts.change(tx, alert.id, state=state, grouped=True)
        states.add(state)
    return states


def _closed_at(tx: Transaction, steps: Sequence[DescribedAlert]) -> datetime | None:
    """A noisy series may never show its way back as a step, and one that has stopped running can't."""
    times = [step.returned_at for step in steps if step.returned_at]
    if not times or 2 * len(times) < len(steps):
        return None
    closed_at = sorted(times)[len(times) // 2]
    some_absent, holding = False, 0
    for step in (step for step in steps if not step.returned_at):
        values = _values(tx, step, closed_at)[-_LATEST_RESULTS:]
        if values and still_holds(step.before, step.after, values):
            holding += 1
            if holding > _SHARE_BY_CHANCE * len(steps) or beats_chance(
                step.before, values, _values(tx, step, step.changed_at), len(steps)
            ):
                return None
        some_absent |= not values
    if some_absent:
        later = closed_at + SAME_OCCASION
        return (
            closed_at if any(stale_series.results_from(tx, step.series_id, later) for step in steps) else None
        )
    return closed_at


def _values(tx: Transaction, step: DescribedAlert, since: datetime) -> list[float]:
    rows = stale_series.results_from(tx, step.series_id, since)
    return [value for row in rows if (value := stale_series.value_of(row, step.statistic)) is not None]
