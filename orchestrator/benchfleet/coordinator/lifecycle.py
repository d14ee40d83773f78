"""An attempt from its start to its end. Each step is one transaction, fenced by the attempt's id."""

from dataclasses import asdict
from datetime import datetime, timedelta

from benchfleet.analysis.statistics import summarise
from benchfleet.coordinator import paired
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.program_results import read_results
from benchfleet.store import attempts, jobs, pairs, results
from benchfleet.store.database import Record, Transaction
from benchfleet.store.identifiers import job_id, random_id
from benchfleet_contract.analysis.verdict import judge_measurement, validity_of, with_faults
from benchfleet_contract.attempts import Assignment, Outcome, PhaseReport
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import AccessError, ConflictError, InputError
from benchfleet_contract.pairs import PAIRED_PURPOSE
from benchfleet_contract.results import Measurement, Result
from benchfleet_contract.runtimes import default_backend
from benchfleet_contract.transfer import Entry

MAX_LAB_FAULTS = 3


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
    return Assignment(
        attempt=attempt_id,
        job=job_id(attempt.sweep, attempt.number),
        device_key=attempt.device_key,
        case=_case(attempt),
        from_owner=attempt.from_owner,
    )


def enter_phases(
    coordinator: Coordinator, caller: Caller, attempt_id: str, reports: list[PhaseReport]
) -> None:
    with coordinator.database.write(durable=False) as tx:
        attempt = _own(tx, caller, attempt_id)
        if attempt.abandoned or attempt.ended_at:
            raise ConflictError("This attempt was cancelled or has lost its lease.")
        jobs.change(tx, attempt.job_id, phase=reports[-1].phase)
        for report in reports:
            jobs.log(tx, attempt, report.phase, _storable(report.detail), coordinator.now())


def finish(coordinator: Coordinator, caller: Caller, attempt_id: str, outcome: Outcome) -> None:
    arrived = coordinator.now()
    printed: list[Entry] = []
    if (output := outcome.output) and outcome.status == "succeeded":
        with coordinator.database.read() as tx:
            attempt = _own(tx, caller, attempt_id)
        try:  # Outside the writer's lock, since a long report takes seconds to read.
            printed = read_results(_case(attempt), output)
        except InputError as error:
            outcome = outcome.model_copy(update={"status": "job_fault", "error": str(error)})
        else:
            printed = _of_attempt(attempt, printed, output.age_s, arrived)
    with coordinator.database.write() as tx:
        attempt, now = _own(tx, caller, attempt_id), coordinator.now()
        if attempt.status == "lost" or attempt.started_at is None:
            raise ConflictError("This attempt holds no lease, so its outcome is not taken.")
        if attempt.ended_at:
            return
        attempts.change(tx, attempt_id, ended_at=now, status=outcome.status, log=_storable(outcome.log))
        if not attempt.abandoned:
            _settle(tx, attempt, outcome, printed, now)
    coordinator.work_changed.set()


def reap(coordinator: Coordinator, tx: Transaction, now: datetime) -> None:
    """End the attempts whose lease has run out."""
    for attempt in attempts.expired(tx, now):
        attempts.change(tx, attempt.id, ended_at=now, status="lost")
        what = "stopped answering" if attempt.started_at else "never started the job; check its broker"
        if not attempt.abandoned:
            _after_lab_fault(tx, attempt, f"worker {attempt.worker} {what}", now)


def _settle(tx: Transaction, attempt: Record, outcome: Outcome, printed: list[Entry], now: datetime) -> None:
    error = _storable(outcome.error) or "the worker stopped the job"
    strays = {measurement.backend for measurement in outcome.measurements} - {attempt.backend}
    if outcome.status == "job_fault":
        _end_job(tx, attempt, "failed", error, now)
    elif outcome.status == "returned":
        _queue_again(tx, attempt, f"handed back: {error}", attempt.lab_faults, now)
    elif outcome.status != "succeeded":
        _after_lab_fault(tx, attempt, error, now)
    elif printed:
        results.add_many(tx, printed, [attempt.device_id] * len(printed), now)
        _end_job(tx, attempt, "succeeded", None, now)
    elif not outcome.measurements:
        _end_job(tx, attempt, "failed", "the worker reported no measurement", now)
    elif attempt.spec.get("against"):
        _settle_pairs(tx, attempt, outcome.measurements, now)
    elif strays:
        _end_job(tx, attempt, "failed", f"{attempt.backend} was asked for, but {strays.pop()} ran", now)
    else:
        for measurement in outcome.measurements:
            results.add(tx, _result(attempt, measurement, now), attempt.device_id, now)
        _end_job(tx, attempt, "succeeded", None, now)


def _settle_pairs(tx: Transaction, attempt: Record, measurements: list[Measurement], now: datetime) -> None:
    case = _case(attempt)
    if fault := paired.fault_in(case, measurements):
        _end_job(tx, attempt, "failed", fault, now)
        return
    purpose = PAIRED_PURPOSE if attempt.purpose == "user" else attempt.purpose
    runs = [_result(attempt, each, now).model_copy(update={"purpose": purpose}) for each in measurements]
    results.add_many(tx, runs, [attempt.device_id] * len(runs), now)
    verdict = paired.conclude(case, measurements, runs)
    pairs.add(tx, attempt.job_id, verdict)
    jobs.log(tx, attempt, "measuring", f"{verdict.verdict} at pair {verdict.pairs}; {verdict.estimate}", now)
    _end_job(tx, attempt, "succeeded", None, now)


def _after_lab_fault(tx: Transaction, attempt: Record, error: str, now: datetime) -> None:
    faults = attempt.lab_faults + 1
    if faults >= MAX_LAB_FAULTS:
        _end_job(tx, attempt, "failed", f"{error} (gave up after {faults} tries)", now)
    else:
        _queue_again(tx, attempt, f"to try again: {error}", faults, now)


def _queue_again(tx: Transaction, attempt: Record, why: str, lab_faults: int, now: datetime) -> None:
    jobs.change(tx, attempt.job_id, **jobs.back_in_queue(attempt.queue_timeout_s, now), lab_faults=lab_faults)
    jobs.log(tx, attempt, "queued", why, now)


def _end_job(tx: Transaction, attempt: Record, state: str, error: str | None, now: datetime) -> None:
    jobs.change(tx, attempt.job_id, **jobs.ended(state, error, now))
    jobs.log(tx, attempt, state, error, now)


def _own(tx: Transaction, caller: Caller, attempt_id: str) -> Record:
    attempt = attempts.find(tx, attempt_id)
    if attempt is None:
        raise ConflictError("There is no such attempt.")
    if attempt.token_id != caller.token_id:
        raise AccessError("This attempt is another worker's.")
    return attempt


def _case(attempt: Record, side: str | None = None) -> Case:
    case = Case.model_validate({**attempt.spec, "backend": attempt.backend})
    if case.against is None:
        return case
    backend = case.against.backend or default_backend(case.against.runtime, attempt.device_kind)
    against = case.against.model_copy(update={"backend": backend})
    return against if side == "B" else case.model_copy(update={"against": against})


def _storable(text: str | None) -> str | None:
    # A crashing runtime can print NUL, which PostgreSQL refuses.
    return text and text.replace("\0", "\ufffd")


def _dated(attempt: Record, age_s: float, now: datetime) -> datetime:
    return now - timedelta(seconds=min(age_s, (now - (attempt.started_at or now)).total_seconds()))


def _of_attempt(attempt: Record, entries: list[Entry], age_s: float, now: datetime) -> list[Entry]:
    shared = {
        "measured_at": _dated(attempt, age_s, now),
        "sweep": attempt.sweep,
        "job": job_id(attempt.sweep, attempt.number),
        "purpose": attempt.purpose,
    }
    return [each.model_copy(update=shared | {"labels": each.labels | attempt.labels}) for each in entries]


def _result(attempt: Record, measurement: Measurement, now: datetime) -> Result:
    case, statistics = _case(attempt, measurement.side), summarise(measurement.samples_ms)
    counts = case.operation or measurement
    median_ms, inputs, items = statistics.median_ms, counts.inputs_per_run, counts.items_per_run
    caveats = with_faults(measurement.caveats, judge_measurement(measurement, case.threads))
    phase = {"sustained_phase": measurement.sustained_phase} if measurement.sustained_phase else {}
    return Result(
        **dict(measurement, caveats=caveats),
        **asdict(statistics),
        id=random_id(14),
        name=case.name,
        params=case.series_params() | phase,
        device=None,
        runtime=case.runtime,
        source="measured",
        measured_at=_dated(attempt, measurement.age_s, now),
        labels=attempt.labels,
        per_input_ms=median_ms / inputs if inputs else None,
        items_per_s=items * 1000 / median_ms if items and median_ms else None,
        validity=validity_of(caveats, has_samples=True),
        warnings=[caveat.code for caveat in caveats],
        model_source=case.model.source,
        model_sha256=(case.model.beside(case.files) or case.model).digest,
        sweep=attempt.sweep,
        job=job_id(attempt.sweep, attempt.number),
        purpose=attempt.purpose,
    )
