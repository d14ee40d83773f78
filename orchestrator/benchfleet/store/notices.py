"""The outbox: a notification is queued in the transaction that causes it, and sent later."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch
from benchfleet.store.tables import notices
from benchfleet.store.tables.alerts import NoticeRow


def add(tx: Transaction, *, key: str, title: str, body: str, now: datetime, page: str | None = None) -> None:
    """Queue a notification, unless one with this key was ever queued."""
    if tx.scalar(select(notices.c.id).where(notices.c.key == key)) is None:
        waiting = {"created_at": now, "due_at": now, "tries": 0, "delivered_to": []}
        tx.execute(insert(notices), {"key": key, "title": title, "body": body, "page": page, **waiting})


def due(tx: Transaction, now: datetime) -> Sequence[NoticeRow]:
    return fetch(tx, select(notices).where(notices.c.due_at <= now).order_by(notices.c.id)).all()


def delivered_to(tx: Transaction, notice_id: int) -> set[str]:
    return set(tx.scalars(select(notices.c.delivered_to).where(notices.c.id == notice_id)).one())


def mark(tx: Transaction, notice_id: int, address: str) -> bool:
    """False if it was marked already, so of two senders only one is told to send."""
    if address in (marked := delivered_to(tx, notice_id)):
        return False
    tx.execute(update(notices).filter_by(id=notice_id).values(delivered_to=sorted(marked | {address})))
    return True


def unmark(tx: Transaction, notice_id: int, address: str, now: datetime) -> None:
    """Another sender may have closed the notice meanwhile, so it is due again."""
    marked = sorted(delivered_to(tx, notice_id) - {address})
    tx.execute(update(notices).filter_by(id=notice_id).values(delivered_to=marked, due_at=now))


def record_try(tx: Transaction, notice_id: int, again_at: datetime | None) -> None:
    outcome = {"tries": notices.c.tries + 1, "due_at": again_at}
    tx.execute(update(notices).where(notices.c.id == notice_id).values(outcome))
