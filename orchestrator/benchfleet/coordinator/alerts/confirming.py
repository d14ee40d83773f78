"""Confirming an alert: pairs for what changed, then the old case against its old level, then the blame.

Each stage is one transaction with the jobs that it queues, so a restart neither loses nor repeats one.
"""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from benchfleet.analysis import blame
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.operator_changes import moved_most
from benchfleet.coordinator.alerts import reruns
from benchfleet.coordinator.alerts.experiments import Experiments, design
from benchfleet.coordinator.alerts.grouping import RERUNS_FOR_AN_INCIDENT, regroup
from benchfleet.coordinator.alerts.search import refresh_before_reply
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import alerts, confirmations, jobs, lanes, sweeps
from benchfleet.store.alerts import DescribedAlert
from benchfleet.store.database import Transaction
from benchfleet_contract.alerts import Alert, Cause, Check, Confirmation, ConfirmationRequest
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError
from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.runtimes.onnxruntime import CPU_BACKENDS

MOST_FOR_A_SWEEP = 20
LONGEST_CONFIRMATION = timedelta(days=1)


def confirm_alerts(coordinator: Coordinator) -> None:
    """Move every confirmation on, and start those that are due."""
    with coordinator.database.read() as tx:
        if not (confirmations.pending(tx) or confirmations.due(tx)):
            return
    with coordinator.database.write() as tx:
        _advance_all(coordinator, tx)
        _start_due(coordinator, tx)
        regroup(tx)
    coordinator.work_changed.set()


def confirm_asked(coordinator: Coordinator, request: ConfirmationRequest) -> list[Alert]:
    """The alerts that were named, or else those that were or are now being confirmed."""
    refresh_before_reply(coordinator)
    with coordinator.database.write() as tx:
        under_way = [alert.uid for alert in confirmations.pending(tx)]
        _advance_all(coordinator, tx)
        for alert in alerts.named(tx, request.ids):
            if alert.confirmation is None or (request.again and alert.uid not in under_way):
                try:
                    _start(coordinator, tx, alert)
                except InputError as error:
                    raise InputError(f"Alert {alert.uid} can't be rerun: {error}.") from None
        if not request.ids:
            under_way += _start_due(coordinator, tx)
        regroup(tx)
        found = [
            alerts.as_alert(row, coordinator.repository_url)
            for row in alerts.named(tx, request.ids or under_way)
        ]
    coordinator.work_changed.set()
    return found


def _start_due(coordinator: Coordinator, tx: Transaction) -> list[str]:
    taken_up = []
    regroup(tx)
    for alert in _unlike_first(confirmations.due(tx)):
        alike = confirmations.states_in(tx, alert.incident)
        # Noise in one series says little of the next, so it doesn't use up the incident's turns.
        crowded = sum(state != "noise" for state in alike) >= RERUNS_FOR_AN_INCIDENT
        if crowded and "pending" in alike:
            continue
        spent = crowded or confirmations.count_found_by(tx, alert.found_by) >= MOST_FOR_A_SWEEP
        if spent or not all(
            confirmations.origin(tx, uid) for uid in (alert.before_result, alert.after_result)
        ):
            alerts.change(tx, alert.id, rerun=None)
            continue
        taken_up.append(alert.uid)
        try:
            _start(coordinator, tx, alert)
        except InputError as error:
            _store(
                tx, alert, Confirmation(state="inconclusive", started_at=coordinator.now(), reason=str(error))
            )
    return taken_up


def _unlike_first(due: Sequence[DescribedAlert]) -> list[DescribedAlert]:
    """A few reruns say most of an incident if they differ in device and benchmark."""
    firsts: list[tuple[int, DescribedAlert]] = []
    others = []
    for members in grouped(due, lambda alert: alert.incident).values():
        picked: list[DescribedAlert] = []
        while members and len(picked) < RERUNS_FOR_AN_INCIDENT:
            likeness = [
                sum((each.device_id == other.device_id) + (each.name == other.name) for other in picked)
                for each in members
            ]
            picked.append(members.pop(likeness.index(min(likeness))))
        firsts += enumerate(picked)
        others += members
    # Every incident has its first turn before any has its second.
    return [alert for _, alert in sorted(firsts, key=lambda turn: turn[0])] + others


def _start(coordinator: Coordinator, tx: Transaction, alert: DescribedAlert) -> None:
    plan = design(coordinator, tx, alert)
    fresh = Confirmation(state="pending", started_at=coordinator.now())
    _queue(coordinator, tx, alert, fresh, plan, plan.pairs or _device_check(tx, alert, plan))


def _device_check(tx: Transaction, alert: DescribedAlert, plan: Experiments) -> dict[Cause, Case]:
    if plan.as_it_was is None:
        raise InputError(str(plan.doubt))
    if any(
        step.supported
        and step.kind == "step"
        and step.metric == alert.metric
        and step.changed_at > alert.changed_at
        for step in alerts.of_series(tx, alert.series_id)
    ):
        raise InputError("the series has stepped again, so the device as it was then can't be tested")
    return {"device": plan.as_it_was}


def _queue(
    coordinator: Coordinator,
    tx: Transaction,
    alert: DescribedAlert,
    so_far: Confirmation,
    plan: Experiments,
    cases: Mapping[Cause, Case],
) -> None:
    sweep, checks = reruns.queue(coordinator, tx, alert, plan, cases)
    _store(tx, alert, so_far.model_copy(update={"sweep": sweep, "checks": [*so_far.checks, *checks]}))


def _advance_all(coordinator: Coordinator, tx: Transaction) -> None:
    now = coordinator.now()
    for alert in confirmations.pending(tx):
        so_far = Confirmation.model_validate(alert.confirmation)
        sweep = sweeps.get(tx, str(so_far.sweep))
        counts = sweeps.summary(tx, sweep).counts
        if not (counts["queued"] or counts["running"]):
            checks = [check if check.verdict else reruns.read(tx, alert, check) for check in so_far.checks]
            _go_on(
                coordinator, tx, alert, so_far.model_copy(update={"checks": checks}), counts["cancelled"] > 0
            )
        elif not coordinator.embedded and now - sweep.created_at >= LONGEST_CONFIRMATION:
            jobs.cancel(tx, lanes.jobs_of_sweep(sweep.id), now)
            _end(tx, alert, so_far, "its device had no time for the reruns within a day")


def _go_on(
    coordinator: Coordinator, tx: Transaction, alert: DescribedAlert, so_far: Confirmation, cancelled: bool
) -> None:
    if cancelled:
        return _end(tx, alert, so_far, "its reruns were cancelled")
    if blame.explained(so_far.checks, _step(alert)):
        return _end(tx, alert, so_far, None)
    try:
        plan = design(coordinator, tx, alert)
        if so_far.checks[-1].what == "device":
            return _end(tx, alert, so_far, plan.doubt)
        apart = [check for check in so_far.checks if check.what != "runtime"]
        if plan.together and [check.verdict for check in apart] == ["failed", "failed"]:
            others = so_far.model_copy(update={"checks": so_far.checks[len(apart) :]})
            return _queue(coordinator, tx, alert, others, plan, {"model": plan.together})
        return _queue(coordinator, tx, alert, so_far, plan, _device_check(tx, alert, plan))
    except InputError as error:
        return _end(tx, alert, so_far, str(error))


def _end(tx: Transaction, alert: DescribedAlert, so_far: Confirmation, doubt: str | None) -> None:
    step, checks = _step(alert), so_far.checks
    culprit = blame.culprit(checks, step)
    undecided = [check for check in checks if check.verdict not in (*blame.CHANGED, "same")]
    # A small share names the cause only once everything else is ruled out.
    if culprit and (blame.explained(checks, step) or not (doubt or undecided)):
        blamed = {"cause": culprit.what, "operators": _operators(tx, culprit, slower=step > 1)}
        _store(tx, alert, so_far.model_copy(update={"state": "confirmed"}), **blamed)
    elif doubt or undecided:
        whys = [f"the {each.what} check: {each.note or each.verdict}" for each in undecided if each.verdict]
        reason = "; ".join([*whys, *filter(None, [doubt])])
        _store(tx, alert, so_far.model_copy(update={"state": "inconclusive", "reason": reason}))
    else:
        state = alert.state if alert.triaged else "dismissed"
        _store(tx, alert, so_far.model_copy(update={"state": "noise"}), state=state)


def _step(alert: DescribedAlert) -> float:
    return blame.to_explain(alert.before, alert.after, suspect=alerts.is_suspect(alert))


def _operators(tx: Transaction, check: Check, *, slower: bool) -> list[dict[str, object]]:
    job = jobs.get(tx, check.jobs[0])
    found = jobs.verdict_of(tx, job.id)
    if job.backend not in CPU_BACKENDS or not (found and found.profile_a and found.profile_b):
        return []
    before, after = (
        [OperatorTime.model_validate(node) for node in side] for side in (found.profile_a, found.profile_b)
    )
    return [change.model_dump() for change in moved_most(before, after, slower=slower)]


def _store(tx: Transaction, alert: DescribedAlert, confirmation: Confirmation, **more: object) -> None:
    columns = {"rerun": confirmation.state, "confirmation": confirmation.model_dump(mode="json")}
    alerts.change(tx, alert.id, **{**columns, "operators": [], **more})
