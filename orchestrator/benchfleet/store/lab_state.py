"""The one row that is about the running lab itself."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import insert, select, update

from benchfleet.store.clock import LEAP
from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch
from benchfleet.store.tables import lab_state
from benchfleet.store.tables.fleet import LabStateRow

_FILLER_BYTES = 2**17


def find(tx: Transaction) -> LabStateRow | None:
    """None until `serve` has run."""
    return fetch(tx, select(lab_state)).first()


def begin(tx: Transaction, now: datetime) -> LabStateRow:
    if state := find(tx):
        return state
    tx.execute(insert(lab_state), {"uid": secrets.token_hex(8), "seen_at": now})
    return begin(tx, now)


def change(tx: Transaction, **columns: object) -> None:
    tx.execute(update(lab_state).values(columns))


def recent_leap(tx: Transaction, now: datetime, *, is_served: bool) -> timedelta:
    """How far the time has leapt within the last day. If the clock is wrong, nothing has aged by that."""
    state = find(tx)
    if state and is_served and now - state.seen_at > LEAP:
        return now - state.seen_at
    if state and state.leapt_at and timedelta() <= now - state.leapt_at < LEAP:
        return timedelta(seconds=state.leap_s or 0)
    return timedelta()


def try_room(tx: Transaction) -> None:
    """Write as much as a long result takes. A small write fits in the slack of a database that is full."""
    change(tx, filler=secrets.token_hex(_FILLER_BYTES))
    change(tx, filler=None)
