"""Queueing the jobs of a confirmation, and reading what they found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchfleet.analysis.blame import against_old_level
from benchfleet.coordinator.alerts.experiments import Experiments
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.planning import Placement
from benchfleet.coordinator.placement.targets import Target, absence
from benchfleet.coordinator.queue.queueing import case_columns, enqueue
from benchfleet.coordinator.revoked_code import CONFIRMING_SHARE_PREFIX
from benchfleet.store import (
    alerts,
    confirmations,
    devices,
    jobs,
    metrics,
    result_queries,
    stale_series,
)
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.paging import PageRequest
from benchfleet.store.tables.alerts import AlertRow
from benchfleet_contract.alerts import Cause, Check
from benchfleet_contract.analysis.verdict import validity_of
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.sweeps import PlacedCase

DEVICE_RUNS = 5
_BELOW_EVERY_USER = -1_000_001
_LEVEL_RESULTS = 30


def queue(
    coordinator: Coordinator, tx: Transaction, alert: AlertRow, plan: Experiments, cases: Mapping[Cause, Case]
) -> tuple[str, list[Check]]:
    """One sweep on the alert's device. Returns its id, and the checks that wait for it."""
    now, latest = coordinator.now(), plan.after
    fleet = devices.everything(tx, now)
    device = next((each for each in fleet if each.id == latest.device_id), None)
    if device is None or not coordinator.broker_scope.includes(device.worker, device.worker_built_in):
        raise InputError("its device is held by no worker of this lab")
    target = Target(
        runtime=latest.runtime,
        backend=latest.backend,
        runs_code=any(case.runs_submitted_code for case in cases.values()),
        # The two sides may come from two people, and neither's code may borrow the other's trust.
        from_owner=plan.before.from_owner and latest.from_owner,
        device_id=device.id,
    )
    away = absence(replace(device, worker_alive=True)) if coordinator.embedded else None
    if reason := away or (device.offers and target.obstacle(device)):
        raise InputError(reason)

    runs = [what for what, case in cases.items() for _ in range(1 if case.against else DEVICE_RUNS)]
    placed = [
        (
            case_columns(PlacedCase(case=cases[what], labels={"alert": alert.uid, "check": what}))
            | {"priority": _BELOW_EVERY_USER},
            Placement(target, device, cases[what].backend),
        )
        for what in runs
    ]
    # A share of its own: it costs no user a turn, and no embedded run takes it for its own work.
    share = CONFIRMING_SHARE_PREFIX + alert.uid
    origin = {"project": latest.project, "submitter": latest.submitter, "from_owner": target.from_owner}
    sweep = enqueue(
        tx, "confirmation", placed, fleet, now, share=share, name=f"confirm {alert.uid}", **origin
    )
    return sweep.uid, [
        Check(
            what=what, jobs=[job_id(sweep.uid, number) for number, run in enumerate(runs, 1) if run == what]
        )
        for what in cases
    ]


def read(tx: Transaction, alert: AlertRow, check: Check) -> Check:
    """The check with its verdict, once its jobs have ended."""
    ran = [jobs.get(tx, public_id) for public_id in check.jobs]
    if all(job.state != "succeeded" for job in ran):
        return check.model_copy(update={"verdict": "failed", "note": ran[0].error or ran[0].state})
    metric = metrics.get(tx, alert.metric)
    doubts = metric.follows_speed(alert.metric)
    if found := jobs.verdict_of(tx, ran[0].id):
        estimate = found.model_dump(include={"verdict", "ratio", "low", "high"})
        if found.difference is not None:
            estimate = {"verdict": "unsure", "note": "a run's value is not positive"}
        suspect = doubts and validity_of(found.caveats, None) == "suspect"
        return check.model_copy(update={**estimate, "before_ms": found.a_ms, "suspect": suspect})
    query = ResultQuery(sweep=ran[0].sweep, every_try=True)
    runs = [
        each
        for each in result_queries.listing(tx, query, None, PageRequest(MAX_PAGE_ROWS)).items
        if each.final
    ]
    was = confirmations.origin(tx, alert.before_result)
    if was is None or any(run.runtime_version != was.runtime_version for run in runs):
        return check.model_copy(update={"verdict": "unsure", "note": "the runtime has changed since"})
    values = (run.value(alert.statistic) for run in runs if not (doubts and run.validity == "suspect"))
    levels = [value for value in values if value is not None]
    return against_old_level(check, _old_level(tx, alert, doubts), levels, alert.after / alert.before, metric)


def _old_level(tx: Transaction, alert: AlertRow, doubts: bool) -> Sequence[float]:
    """The results since the step before. If this step only ends one that was noise, those before both."""
    steps = [
        each
        for each in alerts.of_series(tx, alert.series_id)
        if each.supported and each.metric == alert.metric
    ]
    end = alert
    start = _step_before(end, steps)
    if start and start.rerun == "noise" and start.worse != alert.worse and not alert.changes:
        end, start = start, _step_before(start, steps)
    history = stale_series.results_before(tx, alert.series_id, end.changed_at)
    same_device = {stale_series.replaced_at(row) for row in history if row.uid == end.before_result}
    values = [
        value
        for row in history
        if (stale_series.replaced_at(row) in same_device or not same_device)
        and (start is None or row.measured_at >= start.changed_at)
        and not (doubts and row.validity == "suspect")
        and (value := stale_series.value_of(row, alert.statistic))
    ]
    return values[-_LEVEL_RESULTS:]


def _step_before(alert: AlertRow, steps: Sequence[AlertRow]) -> AlertRow | None:
    earlier = [step for step in steps if step.changed_at < alert.changed_at]
    return max(earlier, key=lambda step: step.changed_at, default=None)
