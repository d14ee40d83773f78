"""What the end of a check's attempt means. Unlike a user's job, a check gets one try."""

from datetime import datetime

from benchfleet.coordinator.attempt_results import result_of
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.health import standing
from benchfleet.coordinator.settling import end_job, queue_again, storable
from benchfleet.coordinator.targets import disconnection
from benchfleet.store import devices, health, results
from benchfleet.store.database import Record, Transaction
from benchfleet_contract.attempts import Outcome


def settle_check(
    coordinator: Coordinator, tx: Transaction, attempt: Record, outcome: Outcome, now: datetime
) -> None:
    check, said = health.pending_on(tx, attempt.device_id), storable(outcome.error)
    error = said or "the worker stopped the check"
    measured = outcome.measurements[-1] if outcome.measurements else None
    (device,) = devices.with_ids(tx, [attempt.device_id], now)
    if check is None or check.job_id != attempt.job_id:
        end_job(
            tx, attempt, "cancelled", "this check is over; `benchfleet devices check` starts another", now
        )
    elif outcome.status == "succeeded" and (measured is None or measured.backend == attempt.backend):
        timed = result_of(attempt, measured, now) if measured else None
        if timed:
            results.add(tx, timed, device.id, now)
        end_job(tx, attempt, "succeeded", None, now)
        standing.record_pass(coordinator, tx, check, timed, said, now)
    elif outcome.status == "lab_fault" and not outcome.worker_at_fault:
        end_job(tx, attempt, "failed", error, now)
        standing.record_failure(coordinator, tx, check, error, now)
    elif outcome.status == "returned" or disconnection(device):
        # The same check waits, so it still comes before the device's next job.
        queue_again(tx, attempt, f"handed back: {error}", 0, now)
    else:
        why = f"{attempt.backend} was asked for, but {measured.backend} ran" if measured else error
        end_job(tx, attempt, "failed", why, now)
        standing.leave_open(coordinator, tx, check, why, now)
