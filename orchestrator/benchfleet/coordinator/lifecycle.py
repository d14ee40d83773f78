"""An attempt from its start to its end. Each step is one transaction, fenced by the attempt's id."""

from datetime import datetime

from benchfleet.coordinator import phase_lines
from benchfleet.coordinator.access import REVOKED, Caller
from benchfleet.coordinator.attempt_results import as_printed_by, case_of
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.health import standing
from benchfleet.coordinator.health.verdicts import settle_check
from benchfleet.coordinator.program_results import read_results
from benchfleet.coordinator.settling import settle, storable
from benchfleet.store import attempts, jobs
from benchfleet.store.database import Record, Transaction
from benchfleet.store.identifiers import job_id
from benchfleet_contract.attempts import Assignment, Outcome, PhaseReport
from benchfleet_contract.errors import AccessError, ConflictError, InputError
from benchfleet_contract.transfer import Entry


def start(coordinator: Coordinator, caller: Caller, attempt_id: str, claim: str | None) -> Assignment:
    with coordinator.database.write() as tx:
        attempt, now = _own(tx, caller, attempt_id), coordinator.now()
        asked_again = claim is not None and claim == attempt.claim
        if attempt.ended_at or (attempt.started_at and not asked_again):
            raise ConflictError("This attempt has started or ended already.")
        started_at = attempt.started_at or now
        attempts.change(
            tx, attempt_id, started_at=started_at, claim=claim, lease_until=now + coordinator.lease
        )
        check = standing.orders(tx, attempt.device_id, now) if attempt.purpose == "health" else None
    return Assignment(
        attempt=attempt_id,
        job=job_id(attempt.sweep, attempt.number),
        device_key=attempt.device_key,
        case=case_of(attempt),
        from_owner=attempt.from_owner,
        check=check,
    )


def enter_phases(
    coordinator: Coordinator, caller: Caller, attempt_id: str, reports: list[PhaseReport]
) -> None:
    with coordinator.database.write(durable=False) as tx:
        attempt = _own(tx, caller, attempt_id)
        if attempt.abandoned or attempt.ended_at:
            raise ConflictError("This attempt was cancelled or has lost its lease.")
        jobs.change(tx, attempt.job_id, phase=reports[-1].phase)
        kept = phase_lines.within_limit(tx, attempt, reports)
        jobs.log_all(tx, attempt, [(each.phase, storable(each.detail)) for each in kept], coordinator.now())


def finish(coordinator: Coordinator, caller: Caller, attempt_id: str, outcome: Outcome) -> None:
    arrived = coordinator.now()
    printed: list[Entry] = []
    if (output := outcome.output) and outcome.status == "succeeded":
        with coordinator.database.read() as tx:
            attempt = _own(tx, caller, attempt_id)
        try:  # Outside the writer's lock, since a long report takes seconds to read.
            printed = read_results(case_of(attempt), output)
        except InputError as error:
            outcome = outcome.model_copy(update={"status": "job_fault", "error": str(error)})
        else:
            printed = as_printed_by(attempt, printed, output.age_s, arrived)
    with coordinator.database.write() as tx:
        attempt, now = _own(tx, caller, attempt_id), coordinator.now()
        if attempt.status == "lost" or attempt.started_at is None:
            raise ConflictError("This attempt holds no lease, so its outcome is not taken.")
        if attempt.ended_at:
            return
        attempts.change(tx, attempt_id, ended_at=now, status=outcome.status, log=storable(outcome.log))
        _conclude(coordinator, tx, attempt, outcome, printed, now)
    coordinator.work_changed.set()


def reap(coordinator: Coordinator, tx: Transaction, now: datetime) -> None:
    """End the attempts whose lease has run out."""
    for attempt in attempts.expired(tx, now):
        attempts.change(tx, attempt.id, ended_at=now, status="lost")
        what = "stopped answering" if attempt.started_at else "never started the job; check its broker"
        lost = Outcome(status="lab_fault", error=f"worker {attempt.worker} {what}", worker_at_fault=True)
        _conclude(coordinator, tx, attempt, lost, [], now)


def _conclude(
    coordinator: Coordinator,
    tx: Transaction,
    attempt: Record,
    outcome: Outcome,
    printed: list[Entry],
    now: datetime,
) -> None:
    if attempt.abandoned:
        return
    if attempt.purpose == "health":
        settle_check(coordinator, tx, attempt, outcome, now)
        return
    settle(tx, attempt, outcome, printed, now)
    if outcome.status == "lab_fault" and not outcome.worker_at_fault:
        standing.hold_for_check(coordinator, tx, attempt.device_id, now)


def _own(tx: Transaction, caller: Caller, attempt_id: str) -> Record:
    attempt = attempts.find(tx, attempt_id)
    if attempt is None:
        raise ConflictError("There is no such attempt.")
    if attempt.token_id != caller.token_id:
        raise AccessError("This attempt is another worker's.")
    if attempt.revoked_at:
        raise AccessError(REVOKED)
    return attempt
