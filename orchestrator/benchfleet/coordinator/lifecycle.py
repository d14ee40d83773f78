"""An attempt from its start to its end. A step that is refused has changed nothing."""

import logging
from collections.abc import Sequence
from datetime import datetime

from benchfleet.coordinator import phase_lines
from benchfleet.coordinator.attempt_results import case_of
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.health import standing
from benchfleet.coordinator.health.verdicts import settle_check
from benchfleet.coordinator.settling import settle, storable
from benchfleet.store import attempts, jobs
from benchfleet.store.database import Record, Transaction
from benchfleet.store.identifiers import job_id
from benchfleet_contract.attempts import Assignment, Outcome, PhaseReport
from benchfleet_contract.errors import ConflictError
from benchfleet_contract.transfer import Entry

log = logging.getLogger(__name__)


def start(coordinator: Coordinator, tx: Transaction, attempt: Record, claim: str | None) -> Assignment:
    asked_again = claim is not None and claim == attempt.claim
    if attempt.ended_at or (attempt.started_at and not asked_again):
        raise ConflictError("This attempt has started or ended already.")
    now = coordinator.now()
    started_at = attempt.started_at or now
    attempts.change(tx, attempt.id, started_at=started_at, claim=claim, lease_until=now + coordinator.lease)
    return Assignment(
        attempt=attempt.id,
        job=job_id(attempt.sweep, attempt.number),
        device_key=attempt.device_key,
        case=case_of(attempt),
        from_owner=attempt.from_owner,
        check=standing.orders(tx, attempt.device_id, now) if attempt.purpose == "health" else None,
    )


def enter_phases(
    coordinator: Coordinator, tx: Transaction, attempt: Record, reports: list[PhaseReport]
) -> None:
    if attempt.abandoned or attempt.ended_at:
        raise ConflictError("This attempt was cancelled or has lost its lease.")
    jobs.change(tx, attempt.job_id, phase=reports[-1].phase)
    kept = phase_lines.within_limit(attempt, reports)
    jobs.log_all(tx, attempt, [(each.phase, storable(each.detail)) for each in kept], coordinator.now())


def finish(
    coordinator: Coordinator, tx: Transaction, attempt: Record, outcome: Outcome, printed: Sequence[Entry]
) -> None:
    if attempt.status == "lost" or attempt.started_at is None:
        raise ConflictError("This attempt holds no lease, so its outcome is not taken.")
    if not attempt.ended_at:
        now = coordinator.now()
        attempts.change(tx, attempt.id, ended_at=now, status=outcome.status, log=storable(outcome.log))
        _conclude(coordinator, tx, attempt, outcome, list(printed), now)


def reap(coordinator: Coordinator, tx: Transaction, now: datetime) -> None:
    """End the attempts whose lease has run out."""
    for attempt in attempts.expired(tx, now):
        attempts.change(tx, attempt.id, ended_at=now, status="lost")
        what = "stopped answering" if attempt.started_at else "never started the job; check its broker"
        if attempt.revoked_at:
            what = "had its token revoked"
        log.info(
            "Job %s lost its lease: worker %s %s", job_id(attempt.sweep, attempt.number), attempt.worker, what
        )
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
