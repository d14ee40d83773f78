"""An attempt from its start to its end. Each step is fenced by the attempt's id."""

import logging
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from benchfleet.coordinator.access import REVOKED, Caller
from benchfleet.coordinator.attempts import finishing, paired
from benchfleet.coordinator.attempts.finishing import Ending, read_outcome, storable
from benchfleet.coordinator.attempts.measured_results import case_of
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.health import standing
from benchfleet.store import attempts, jobs, redating
from benchfleet.store.attempts import Attempt
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import job_id
from benchfleet.store.transitions import transition
from benchfleet_contract.attempts import Assignment, Outcome, PhaseReport, Step
from benchfleet_contract.commands import ProgramOutput
from benchfleet_contract.errors import AccessError, ConflictError
from benchfleet_contract.limits import MAX_PHASE_LINES
from benchfleet_contract.results import SAMPLE_FIELDS
from benchfleet_contract.transfer import Entry

log = logging.getLogger(__name__)

_CUT = f"the rest is left out: an attempt's limit is {MAX_PHASE_LINES:,} lines"
# The rest follow in the next upkeeps, so that the loss of a whole rack holds up no other worker.
_MOST_REAPED = 200

_Attempts = Mapping[str, Attempt]


def take_steps(coordinator: Coordinator, caller: Caller, steps: Sequence[Step]) -> list[Assignment]:
    """Take all or none, and return an assignment for each start."""
    ids, arrived = {step.attempt for step in steps}, coordinator.now()
    if len(ids) < len(steps):
        raise ConflictError("An attempt takes one step at a time.")
    claims = {step.attempt: step.claim for step in steps if step.claim}
    phases = {step.attempt: step.phases for step in steps if step.phases}
    endings = []
    # Statistics, verdicts and a long report take up to seconds, so they come before the writer's lock.
    if outcomes := {step.attempt: step.outcome for step in steps if step.outcome}:
        with coordinator.database.read_once() as tx:
            found = _own(tx, caller, outcomes)
        for damaged in filter(None, (outcome.damaged_file for outcome in outcomes.values())):
            coordinator.blobs.doubt(damaged)
        endings = [read_outcome(found[each], outcome, arrived) for each, outcome in outcomes.items()]
    # A power cut that loses an embedded lab's start ends that attempt too.
    with coordinator.database.write(durable=bool(outcomes or (claims and not coordinator.embedded))) as tx:
        found, now = _own(tx, caller, ids), coordinator.now()
        _start(coordinator, tx, found, claims, now)
        _enter_phases(tx, found, phases, now)
        _finish(coordinator, tx, found, endings, now)
        checks = [found[each] for each in claims if found[each].purpose == "health"]
        orders = {check.id: standing.orders(tx, check.device_id, now) for check in checks}
    if outcomes:
        coordinator.work_changed.set()
        coordinator.attempt_ended.set()
    return [
        Assignment(
            attempt=attempt.id,
            job=job_id(attempt.sweep, attempt.number),
            device_key=attempt.device_key,
            case=case_of(attempt),
            from_owner=attempt.from_owner,
            check=orders.get(attempt.id),
        )
        for attempt in map(found.__getitem__, claims)
    ]


def read_output(
    coordinator: Coordinator, caller: Caller, attempt_id: str, output: ProgramOutput
) -> list[Entry]:
    """What one run of a paired command printed, so that its worker can tell when to stop."""
    with coordinator.database.read_once() as tx:
        (attempt,) = _own(tx, caller, [attempt_id]).values()
    return [
        entry.model_copy(update=dict.fromkeys(SAMPLE_FIELDS)) for entry in paired.printed_by(attempt, output)
    ]


def reap(coordinator: Coordinator, tx: Transaction, now: datetime) -> None:
    """End the attempts whose lease has run out."""
    for attempt in attempts.expired(tx, now, _MOST_REAPED):
        transition(tx, ["sent", "started"], "ended", {attempt.id: {"status": "lost"}}, now)
        what = "stopped answering" if attempt.started_at else "never started the job; check its broker"
        if attempt.revoked_at:
            what = "had its token revoked"
        log.info(
            "Job %s lost its lease: worker %s %s", job_id(attempt.sweep, attempt.number), attempt.worker, what
        )
        lost = Outcome(status="lab_fault", error=f"worker {attempt.worker} {what}", worker_at_fault=True)
        _conclude(coordinator, tx, [Ending(attempt, lost)], now)


def _own(tx: Transaction, caller: Caller, ids: Collection[str]) -> _Attempts:
    found = attempts.find(tx, ids)
    if len(found) < len(ids):
        raise ConflictError("There is no such attempt.")
    for attempt in found.values():
        if attempt.token_id != caller.token_id:
            raise AccessError("This attempt is another worker's.")
        if attempt.revoked_at:
            raise AccessError(REVOKED)
    return found


def _start(
    coordinator: Coordinator, tx: Transaction, found: _Attempts, claims: Mapping[str, str], now: datetime
) -> None:
    started = {}
    for attempt_id, claim in claims.items():
        attempt = found[attempt_id]
        if attempt.ended_at or (attempt.started_at and attempt.claim != claim):
            raise ConflictError("This attempt has started or ended already.")
        started[attempt_id] = {"started_at": attempt.started_at or now, "claim": claim}
    transition(tx, ["sent", "started"], "started", started, now, lease_until=now + coordinator.lease)


def _enter_phases(
    tx: Transaction, found: _Attempts, phases: Mapping[str, list[PhaseReport]], now: datetime
) -> None:
    lines = []
    for attempt_id, reports in phases.items():
        attempt = found[attempt_id]
        if attempt.abandoned or attempt.ended_at:
            raise ConflictError("This attempt was cancelled or has lost its lease.")
        # A run is not worth losing over its chatter, so lines past the limit are dropped.
        room = max(0, MAX_PHASE_LINES - attempt.lines_logged)
        for number, report in enumerate(reports[:room], 1):
            lines.append((attempt, report.phase, _CUT if number == room else storable(report.detail)))
    jobs.set_phases(tx, {found[each].job_id: reports[-1].phase for each, reports in phases.items()})
    attempts.log(tx, lines, now)


def _finish(
    coordinator: Coordinator, tx: Transaction, found: _Attempts, endings: Sequence[Ending], now: datetime
) -> None:
    new = []
    for ending in endings:
        attempt = found[ending.attempt.id]
        if attempt.status == "lost" or attempt.started_at is None:
            raise ConflictError("This attempt holds no lease, so its outcome is not taken.")
        if not attempt.ended_at:
            # If its series has been renamed or moved since it was read, it must not start the old one again.
            moved = (attempt.name, attempt.project) != (ending.attempt.name, ending.attempt.project)
            new.append(
                read_outcome(attempt, ending.outcome, now) if moved else ending._replace(attempt=attempt)
            )
    ended = {
        each.attempt.id: {"status": each.outcome.status, "log": storable(each.outcome.log)} for each in new
    }
    transition(tx, ["started"], "ended", ended, now)
    _conclude(coordinator, tx, new, now)


def _conclude(coordinator: Coordinator, tx: Transaction, endings: Sequence[Ending], now: datetime) -> None:
    successes = []
    for ending in endings:
        attempt, outcome = ending.attempt, ending.outcome
        if attempt.abandoned:
            continue
        if attempt.purpose == "health":
            finishing.finish_check(coordinator, tx, ending, now)
        elif outcome.status == "succeeded":
            successes.append(ending)
        else:
            finishing.fail_or_requeue(tx, attempt, outcome, now)
            if outcome.status == "lab_fault" and not outcome.worker_at_fault:
                standing.hold_for_check(coordinator, tx, attempt.device_id, now)
    if successes:
        finishing.succeed(tx, successes, now)
        if coordinator.latest_result_at:
            stored = [result.id for ending in successes for result in ending.results if result.id]
            redating.order_last(tx, stored, coordinator.latest_result_at)
