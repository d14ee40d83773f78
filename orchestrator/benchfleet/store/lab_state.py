"""The one row that is about the running lab itself."""

import secrets
from datetime import datetime

from sqlalchemy import insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch
from benchfleet.store.tables import lab_state
from benchfleet.store.tables.fleet import LabStateRow

_FILLER_BYTES = 2**17


def find(tx: Transaction) -> LabStateRow | None:
    """None until `serve` has run."""
    return fetch(tx, select(lab_state)).first()


def begin(tx: Transaction, now: datetime) -> LabStateRow:
    if not find(tx):
        tx.execute(insert(lab_state), {"uid": secrets.token_hex(8), "seen_at": now})
    return fetch(tx, select(lab_state)).one()


def change(tx: Transaction, **columns: object) -> None:
    tx.execute(update(lab_state).values(columns))


def try_room(tx: Transaction) -> None:
    """Write as much as a long result takes. A small write fits in the slack of a database that is full."""
    change(tx, filler=secrets.token_hex(_FILLER_BYTES))
    change(tx, filler=None)
