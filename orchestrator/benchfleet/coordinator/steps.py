"""Taking the steps that workers ask for, many in one transaction, each fenced by its attempt's id."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from benchfleet.coordinator import lifecycle
from benchfleet.coordinator.access import REVOKED, Caller
from benchfleet.coordinator.attempt_results import as_printed_by, case_of
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.program_results import read_results
from benchfleet.store import attempts
from benchfleet.store.database import Record, Transaction
from benchfleet.store.deferring import deferring
from benchfleet_contract.attempts import Assignment, Step
from benchfleet_contract.errors import (
    AccessError,
    BenchfleetError,
    ConflictError,
    InputError,
    UnavailableError,
)
from benchfleet_contract.transfer import Entry

_Reply = Assignment | BenchfleetError | None


@dataclass(eq=False)
class Asked:
    caller: Caller
    step: Step
    printed: Sequence[Entry] = ()
    answer: Future[Assignment | None] = field(default_factory=Future)


def read_report(coordinator: Coordinator, asked: Asked) -> None:
    """What a program printed. It is read ahead of the writer's lock, since a long report takes seconds."""
    arrived, step = coordinator.now(), asked.step
    if not (step.outcome and step.outcome.output and step.outcome.status == "succeeded"):
        return
    with coordinator.database.read() as tx:
        attempt = _own(asked.caller, attempts.find(tx, [step.attempt]).get(step.attempt))
    try:
        printed = read_results(case_of(attempt), step.outcome.output)
    except InputError as error:
        failed = step.outcome.model_copy(update={"status": "job_fault", "error": str(error)})
        asked.step = step.model_copy(update={"outcome": failed})
    else:
        asked.printed = as_printed_by(attempt, printed, step.outcome.output.age_s, arrived)


def take_together(coordinator: Coordinator, group: Sequence[Asked]) -> None:
    """None is answered before the commit. If one fails, the others are taken without it."""
    try:
        with coordinator.database.write(durable=not all(asked.step.phases for asked in group)) as tx:
            replies = _take_all(coordinator, tx, group)
    except Exception as error:  # noqa: BLE001 - whoever waits for the answer raises it
        for asked in group:
            if len(group) == 1 or isinstance(error, UnavailableError):
                asked.answer.set_exception(error)
            else:
                take_together(coordinator, [asked])
        return
    if any(asked.step.outcome for asked in group):
        coordinator.work_changed.set()
    for asked, reply in replies.items():
        if isinstance(reply, BenchfleetError):
            asked.answer.set_exception(reply)
        else:
            asked.answer.set_result(reply)


def _take_all(coordinator: Coordinator, tx: Transaction, group: Sequence[Asked]) -> dict[Asked, _Reply]:
    untouched = attempts.find(tx, [asked.step.attempt for asked in group])
    replies = {}
    with deferring(tx):
        for asked in group:
            attempt = untouched.pop(asked.step.attempt, None)
            if attempt and _reads_nothing_more(attempt, asked.step):
                replies[asked] = _take(coordinator, tx, asked, attempt)
    for asked in group:
        if asked not in replies:
            attempt = attempts.find(tx, [asked.step.attempt]).get(asked.step.attempt)
            replies[asked] = _take(coordinator, tx, asked, attempt)
    return replies


def _reads_nothing_more(attempt: Record, step: Step) -> bool:
    return attempt.purpose != "health" and (step.outcome is None or step.outcome.status == "succeeded")


def _take(coordinator: Coordinator, tx: Transaction, asked: Asked, found: Record | None) -> _Reply:
    step = asked.step
    try:
        attempt = _own(asked.caller, found)
        if step.outcome:
            lifecycle.finish(coordinator, tx, attempt, step.outcome, asked.printed)
        elif step.phases:
            lifecycle.enter_phases(coordinator, tx, attempt, step.phases.phases)
        else:
            return lifecycle.start(coordinator, tx, attempt, step.claim)
    except (AccessError, ConflictError) as refusal:
        return refusal
    return None


def _own(caller: Caller, attempt: Record | None) -> Record:
    if attempt is None:
        raise ConflictError("There is no such attempt.")
    if attempt.token_id != caller.token_id:
        raise AccessError("This attempt is another worker's.")
    if attempt.revoked_at:
        raise AccessError(REVOKED)
    return attempt
