"""Recovering from a jump of the clock that the lab has believed, because it lasted or came with a restart."""

import logging
from datetime import datetime, timedelta

from benchfleet.coordinator import sessions
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.schedules.timetable import Timetable
from benchfleet.store import edits, lab_state, redating, schedules
from benchfleet.store.clock import LEAP, STEP_S
from benchfleet.store.database import Transaction
from benchfleet.store.tables.fleet import LabStateRow

log = logging.getLogger(__name__)

_SLACK = timedelta(seconds=STEP_S)
_RENEW = timedelta(seconds=3)
_OUTAGE = timedelta(minutes=10)


def watch_clock(coordinator: Coordinator) -> None:
    """The leader's chore. It compares the time with the last that the lab has recorded."""
    with coordinator.database.read_once() as tx:
        state, now = lab_state.find(tx), coordinator.now()
    if state and timedelta() <= now - state.seen_at < _RENEW:
        return
    with coordinator.database.write(durable=False) as tx:
        now = coordinator.now()
        state = lab_state.begin(tx, now)
        gap = now - state.seen_at
        if gap < -_SLACK:
            _recover(coordinator, tx, state, now)
        elif gap > _OUTAGE:
            # Jobs have not waited for a device in that time, whether the lab was down or the clock has leapt.
            redating.postpone_expiry(tx, now, gap)
            if gap > LEAP:
                lab_state.change(tx, leapt_at=now, leap_s=gap.total_seconds())
        lab_state.change(tx, seen_at=now)


def recall(coordinator: Coordinator) -> None:
    with coordinator.database.read_once() as tx:
        if state := lab_state.find(tx):
            coordinator.database.clock.recall(
                state.seen_at - lab_state.recent_leap(tx, state.seen_at, is_served=False)
            )
    note_latest_result(coordinator)


def recover(coordinator: Coordinator) -> None:
    """At a start. An embedded lab, or an earlier release, may have run with a wrong clock."""
    with coordinator.database.write(durable=False) as tx:
        now = coordinator.now()
        _recover(coordinator, tx, state := lab_state.find(tx), now)
        if state and state.seen_at > now:
            lab_state.change(tx, seen_at=now)
    note_latest_result(coordinator)


def note_latest_result(coordinator: Coordinator) -> None:
    with coordinator.database.read_once() as tx:
        ahead = redating.results_ahead(tx, coordinator.now())
    coordinator.latest_result_at = ahead[1] if ahead else None


def _recover(coordinator: Coordinator, tx: Transaction, state: LabStateRow | None, now: datetime) -> None:
    was_ahead = state is not None and state.seen_at > now + LEAP
    if was_ahead or redating.results_ahead(tx, now + LEAP):
        _move_back(tx, state.seen_at if state and was_ahead else None, now)
    redating.limit_leases(tx, now, now + coordinator.lease)
    redating.limit_waits(tx, now, now + sessions.LIFETIME)
    for schedule in schedules.everything(tx):
        if schedule.next_due_at and schedule.next_due_at > now:
            due_at = schedules.first_unsettled(
                tx, schedule.id, now, Timetable(schedule.cron, schedule.timezone).times_after(now)
            )
            if due_at and due_at < schedule.next_due_at:
                log.warning(
                    "Schedule %s was waiting for %s, and is next due at %s",
                    schedule.name,
                    schedule.next_due_at,
                    due_at,
                )
                schedules.change(tx, schedule.id, next_due_at=due_at)


def _move_back(tx: Transaction, seen_at: datetime | None, now: datetime) -> None:
    """Only records that lie apart, far ahead of the rest. Otherwise it may be the clock that is behind."""
    after = now + LEAP
    ends = [*(redating.results_ahead(tx, after) or ()), *(redating.events_ahead(tx, after) or ())]
    ends += [seen_at] if seen_at else []
    first, last = min(ends), max(ends)
    if last - first > first - after or not redating.has_past(tx, now):
        log.warning("The lab has records up to %s, but the clock says %s. Check the clock.", last, now)
        return
    shift = last - (redating.resumed_at(tx, after) or now)
    if count := redating.move_back(tx, after, shift):
        reason = f"the clock was {shift.days} days ahead"
        log.warning("Gave %d result(s) their true dates: %s", count, reason)
        edits.record(tx, "benchfleet", "redate", f"{count} result(s)", reason, now)
