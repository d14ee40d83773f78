"""Turning a due time into a sweep, or into the reason why there is none."""

from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.queue import changes, submissions
from benchfleet.coordinator.queue.drafts import Draft, Needs
from benchfleet.coordinator.schedules.fetching import fetch_sources
from benchfleet.coordinator.schedules.stranded import give_up_stranded
from benchfleet.coordinator.schedules.timetable import Timetable
from benchfleet.store import notices, schedules
from benchfleet.store.database import Transaction
from benchfleet.store.schedules import StoredSchedule
from benchfleet.store.tables.queue import SweepRow
from benchfleet_contract.errors import BenchfleetError, BusyError, ConflictError, InputError
from benchfleet_contract.schedules import Outcome
from benchfleet_contract.sweeps import Sweep, SweepRequest, packed

_MOST_MISSED_KEPT = 1000
_SHORTEST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=1), timedelta(minutes=30)
_MISSED = "No server was free to fire it before the next one was due."


def submitter_of(schedule: StoredSchedule) -> Caller:
    return Caller(schedule.submitter, schedule.role or "admin", schedule.token_id)


def revocation(schedule: StoredSchedule) -> str | None:
    if schedule.disabled_at and not schedule.revoked_at:
        return (
            f"The token of {schedule.submitter} is off since a restore, so the schedule waits. "
            "The lab's owner turns it on with `benchfleet token enable`."
        )
    if not schedule.revoked_at:
        return None
    return (
        f"The token of {schedule.submitter} was revoked, so the schedule has stopped. "
        "To take it over, give `benchfleet schedule update` its sweep file."
    )


def require_sweep(schedule: StoredSchedule, request: object) -> None:
    if not request:
        raise InputError(
            f"The schedule {schedule.name} was imported without its sweep. "
            "Give its sweep file to `benchfleet schedule update`."
        )


def fire_by_hand(coordinator: Coordinator, schedule: StoredSchedule) -> Sweep:
    """The caller hears of a failure directly, so none is recorded."""
    draft = _draft(coordinator, schedule)
    with draft.prepared(), coordinator.database.write() as tx:
        current = schedules.get(tx, schedule.name)
        if (current.id, current.token_id) != (schedule.id, schedule.token_id):
            raise _replaced(schedule)
        summary = draft.summary(_start(coordinator, tx, current, draft, None))
    coordinator.work_changed.set()
    return summary


def fire_due(coordinator: Coordinator, schedule: StoredSchedule) -> datetime | None:
    """Settle every due time up to now in one commit. If that never comes, they are all still due.

    So are they while a source's server is busy and there is time left. Returns when to try again then.
    """
    assert schedule.next_due_at
    timetable, now = Timetable(schedule.cron, schedule.timezone), coordinator.now()
    with coordinator.database.write() as tx:
        if not _unchanged(tx, schedule):
            return None
        # A clock that was behind has made times due again that were settled long ago.
        settled = schedules.last_due_at(tx, schedule.id, now)
        if settled and settled >= schedule.next_due_at:
            due_at = schedules.first_unsettled(tx, schedule.id, settled, timetable.times_after(settled))
            schedules.change(tx, schedule.id, next_due_at=due_at)
            return None
        ending = (
            [] if revocation(schedule) else give_up_stranded(tx, schedule, now, coordinator.workers_heard_by)
        )
    for sweep_id in ending:
        changes.finish(coordinator, sweep_id)
    times = deque([schedule.next_due_at], maxlen=_MOST_MISSED_KEPT + 1)
    times.extend(takewhile(lambda due: due <= now, timetable.times_after(schedule.next_due_at)))
    *missed, due_at = times
    prepared: Draft | BenchfleetError
    preparing = ExitStack()
    try:
        prepared = _draft(coordinator, schedule)
        preparing.enter_context(prepared.prepared())
    except BenchfleetError as error:
        prepared = error
    with preparing, coordinator.database.write() as tx:
        current = _unchanged(tx, schedule)
        # The clock may have come back meanwhile.
        if current is None or coordinator.now() < due_at - _SHORTEST_PAUSE:
            return None
        later = timetable.times_after(due_at)
        next_due_at = (
            None if current.revoked_at else schedules.first_unsettled(tx, schedule.id, due_at, later)
        )
        if isinstance(prepared, BusyError) and next_due_at:
            now = coordinator.now()
            pause = min(max(now - due_at, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            again_at = now + max(pause, timedelta(seconds=prepared.retry_after_s))
            if again_at + _SHORTEST_PAUSE < next_due_at:
                key, title = f"late {schedule.id} {due_at.isoformat()}", f"Schedule {schedule.name} is late"
                body = f"{prepared}. It is tried again until its next due time."
                notices.add(tx, key=key, title=title, body=body, now=now, page="/schedules")
                return again_at
        schedules.change(tx, schedule.id, next_due_at=next_due_at)
        if missed:
            _record_no_run(tx, schedule, missed, "missed", _MISSED, coordinator.now())
        try:
            if isinstance(prepared, BenchfleetError):
                raise prepared
            _start(coordinator, tx, current, prepared, due_at)
        except BenchfleetError as error:
            outcome: Outcome = "skipped" if isinstance(error, ConflictError) else "failed"
            _record_no_run(tx, schedule, [due_at], outcome, str(error), coordinator.now())
    coordinator.work_changed.set()
    return None


def _unchanged(tx: Transaction, schedule: StoredSchedule) -> StoredSchedule | None:
    current = schedules.find(tx, schedule.name)
    return current if current and (current.id, current.revision) == (schedule.id, schedule.revision) else None


def _replaced(schedule: StoredSchedule) -> ConflictError:
    return ConflictError(f"The schedule {schedule.name} was replaced meanwhile. Run it again.")


def _draft(coordinator: Coordinator, schedule: StoredSchedule) -> Draft:
    with coordinator.database.read() as tx:
        _require_clear_way(tx, schedule)
        stored, weighted_paths, token_id = schedules.request(tx, schedule.id)
    # A sweep that someone else has just given must not be read with the last submitter's rights.
    if token_id != schedule.token_id:
        raise _replaced(schedule)
    require_sweep(schedule, stored)
    try:
        given = SweepRequest.model_validate(stored)
    except ValidationError as error:  # Its runtime's plug-in has gone or changed.
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    request = fetch_sources(coordinator, submitter_of(schedule), given, weighted_paths)
    label, project = {"schedule": schedule.name}, schedule.project or schedule.name
    cases = packed(placed.model_copy(update={"labels": placed.labels | label}) for placed in request.cases)
    request = request.model_copy(update={"cases": cases, "request_id": None, "project": project})
    return submissions.draft(
        coordinator, submitter_of(schedule), request, Needs(request), skip_unmatched=True
    )


def _start(
    coordinator: Coordinator,
    tx: Transaction,
    schedule: StoredSchedule,
    draft: Draft,
    due_at: datetime | None,
) -> SweepRow:
    """It refuses before it has written anything."""
    _require_clear_way(tx, schedule)
    sweep = draft.accept(tx)
    schedules.add_firing(tx, schedule.id, due_at, "fired", coordinator.now(), sweep_id=sweep.id)
    return sweep


def _require_clear_way(tx: Transaction, schedule: StoredSchedule) -> None:
    if reason := revocation(schedule):
        raise ConflictError(reason)
    if unfinished := schedules.unfinished_sweeps(tx, schedule.id):
        sweep = unfinished[0]
        raise ConflictError(
            f"An earlier sweep of {schedule.name}, {sweep}, is unfinished. "
            f"Wait for it, or end it with `benchfleet cancel {sweep}`."
        )


def _record_no_run(
    tx: Transaction,
    schedule: StoredSchedule,
    times: Sequence[datetime],
    outcome: Outcome,
    reason: str,
    now: datetime,
) -> None:
    for due_at in times:
        schedules.add_firing(tx, schedule.id, due_at, outcome, now, reason=reason)
    zone = ZoneInfo(schedule.timezone)
    first, last = (f"{due.astimezone(zone):%Y-%m-%d %H:%M}" for due in (times[0], times[-1]))
    when = first if len(times) == 1 else f"{len(times)} times from {first} to {last}"
    notices.add(
        tx,
        key=f"no-run {schedule.id} {times[-1].isoformat()}",
        title=f"Schedule {schedule.name} did not run",
        body=f"Due {when} ({schedule.timezone}). {reason}",
        page="/schedules",
        now=now,
    )
