"""What becomes of a job once its attempt has ended."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from benchfleet.analysis.budgets import held_to
from benchfleet.coordinator.attempts import paired
from benchfleet.coordinator.attempts.measured_results import as_printed_by, case_of, result_of
from benchfleet.coordinator.attempts.program_results import read_results
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.health import standing
from benchfleet.coordinator.placement.targets import disconnection
from benchfleet.coordinator.queue.departures import send_elsewhere
from benchfleet.store import attempts, devices, health, jobs, metrics, results
from benchfleet.store.attempts import Attempt
from benchfleet.store.database import Transaction
from benchfleet.store.transitions import transition
from benchfleet_contract.attempts import Outcome
from benchfleet_contract.errors import InputError
from benchfleet_contract.pairs import PairedVerdict, tally
from benchfleet_contract.redaction import redact
from benchfleet_contract.results import Caveat, Result
from benchfleet_contract.sweeps import JobState
from benchfleet_contract.transfer import Entry

MAX_LAB_FAULTS = 3
# A disk that seems sound to its worker and fails every job must not keep one going round for ever.
_MOST_FREE_TRIES = 20


class Ending(NamedTuple):
    """An attempt's outcome, with all that is to be stored of it."""

    attempt: Attempt
    outcome: Outcome
    results: Sequence[Result | Entry] = ()
    verdicts: Sequence[PairedVerdict] = ()


def read_outcome(attempt: Attempt, outcome: Outcome, now: datetime) -> Ending:
    """It needs no database. A success that can't be used becomes the job's fault."""
    try:
        return _success(attempt, outcome, now) if outcome.status == "succeeded" else Ending(attempt, outcome)
    except InputError as error:
        reason = str(error)
    except (ValueError, ArithmeticError) as error:
        # Its worker would offer it again for ever, and keep the job and the device meanwhile.
        reason = f"no result can be made of what it measured: {str(error)[:500]}"
    return Ending(attempt, outcome.model_copy(update={"status": "job_fault", "error": reason}))


def _success(attempt: Attempt, outcome: Outcome, now: datetime) -> Ending:
    case, measured = case_of(attempt), outcome.measurements
    if attempt.purpose == "health":
        measured = measured[-1:]
    elif case.against:
        return Ending(attempt, outcome, *paired.conclude(attempt, outcome, now))
    elif outcome.output:
        printed = read_results(case, attempt.params, outcome.output)
        entries = as_printed_by(attempt, printed, outcome.output.age_s, now)
        return Ending(attempt, outcome, [held_to(each, case.budgets) for each in entries])
    elif not measured:
        raise InputError("the worker reported no measurement")
    if strays := {each.backend for each in measured} - {attempt.backend}:
        raise InputError(f"{attempt.backend} was asked for, but {strays.pop()} ran")
    return Ending(attempt, outcome, [held_to(result_of(attempt, m, now), case.budgets) for m in measured])


def succeed(tx: Transaction, endings: Sequence[Ending], now: datetime) -> None:
    device_ids = [ending.attempt.device_id for ending in endings for _ in ending.results]
    results.add_many(tx, [result for ending in endings for result in _agreed(tx, ending)], device_ids, now)
    for attempt, _, _, verdicts in endings:
        if verdicts:
            jobs.add_verdicts(tx, attempt.job_id, verdicts)
            attempts.log(tx, [(attempt, "measuring", _summary(verdicts))], now)
    transition(tx, ["running"], "succeeded", jobs.with_ids([each.attempt.job_id for each in endings]), now)


def _summary(verdicts: Sequence[PairedVerdict]) -> str:
    first = verdicts[0]
    if len(verdicts) == 1 and first.pairs:
        return f"{first.verdict} at pair {first.pairs}; {first.estimate}"
    return tally(verdicts)


def _agreed(tx: Transaction, ending: Ending) -> Iterator[Result | Entry]:
    """No submission has declared a meter's metrics. One whose name means something else here is left out."""
    metered = {name for run in ending.outcome.measurements for name in run.metered}
    for result in ending.results:
        for name in sorted(metered & result.metrics.keys()):
            try:
                metrics.declare(tx, [(name, result.metrics[name].metric)])
            except InputError as error:
                del result.metrics[name]
                if isinstance(result, Result):
                    result.caveats.append(Caveat(code="metric_missing", message=str(error)))
                    result.warnings.append("metric_missing")
        yield result


def fail_or_requeue(tx: Transaction, attempt: Attempt, outcome: Outcome, now: datetime) -> None:
    error, faults = storable(outcome.error) or "the worker stopped the job", attempt.lab_faults + 1
    if outcome.hindrance == "too large" and send_elsewhere(tx, attempt, now):
        _queue_again(tx, attempt, f"to try elsewhere: {error}", attempt.lab_faults, now)
    elif outcome.status == "job_fault":
        _end_job(tx, attempt, "failed", error, now)
    elif (
        outcome.hindrance == "resting" and attempt.attempts < _MOST_FREE_TRIES
    ) or outcome.status == "returned":
        _queue_again(tx, attempt, f"handed back: {error}", attempt.lab_faults, now)
    elif (
        faults >= MAX_LAB_FAULTS
        and outcome.hindrance == "worker"
        and send_elsewhere(tx, attempt, now, whole_worker=True)
    ):
        _queue_again(tx, attempt, f"to try elsewhere: {error}", faults, now)
    elif faults >= MAX_LAB_FAULTS:
        _end_job(tx, attempt, "failed", f"{error} (gave up after {faults} tries)", now)
    else:
        _queue_again(tx, attempt, f"to try again: {error}", faults, now)


def finish_check(coordinator: Coordinator, tx: Transaction, ending: Ending, now: datetime) -> None:
    """Unlike a user's job, a health check gets one try."""
    attempt, outcome = ending.attempt, ending.outcome
    check, said = health.pending_on(tx, attempt.device_id), storable(outcome.error)
    error = said or "the worker stopped the check"
    (device,) = devices.with_ids(tx, [attempt.device_id], now)
    if check is None or check.job_id != attempt.job_id:
        _end_job(
            tx, attempt, "cancelled", "this check is over; `benchfleet devices check` starts another", now
        )
    elif outcome.status == "succeeded":
        succeed(tx, [ending], now)
        standing.record_pass(coordinator, tx, check, next(iter(ending.results), None), said, now)
    elif outcome.status == "lab_fault" and not outcome.worker_at_fault:
        _end_job(tx, attempt, "failed", error, now)
        standing.record_failure(coordinator, tx, check, error, now)
    elif outcome.status == "returned" or disconnection(device):
        # The same check waits, so it still comes before the device's next job.
        _queue_again(tx, attempt, f"handed back: {error}", 0, now)
    else:
        _end_job(tx, attempt, "failed", error, now)
        standing.leave_open(coordinator, tx, check, error, now)


def _queue_again(tx: Transaction, attempt: Attempt, why: str, lab_faults: int, now: datetime) -> None:
    jobs.requeue(tx, ["running"], jobs.with_ids([attempt.job_id]), now, why, lab_faults)


def _end_job(tx: Transaction, attempt: Attempt, state: JobState, error: str, now: datetime) -> None:
    transition(tx, ["running"], state, jobs.with_ids([attempt.job_id]), now, error)


def storable(text: str | None) -> str | None:
    # A crashing runtime can print NUL, which PostgreSQL refuses. A program can print a signed address.
    return text and redact(text.replace("\0", "\ufffd"))
