"""The outbox: a notification is queued in the transaction that causes it, and sent later."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch
from benchfleet.store.tables import notices
from benchfleet.store.tables.alerts import NoticeRow


def add(tx: Transaction, *, key: str, title: str, body: str, now: datetime) -> None:
    """Queue a notification, unless one with this key was ever queued."""
    if tx.scalar(select(notices.c.id).where(notices.c.key == key)) is None:
        waiting = {"created_at": now, "due_at": now, "tries": 0, "delivered_to": []}
        tx.execute(insert(notices), {"key": key, "title": title, "body": body, **waiting})


def due(tx: Transaction, now: datetime) -> Sequence[NoticeRow]:
    return fetch(tx, select(notices).where(notices.c.due_at <= now).order_by(notices.c.id)).all()


def claim(tx: Transaction, notice: NoticeRow, until: datetime) -> bool:
    """Keep it from other senders until then. False if one has had it since it was read."""
    unchanged = update(notices).where(notices.c.id == notice.id, notices.c.due_at == notice.due_at)
    return tx.execute(unchanged.values(due_at=until)).rowcount == 1


def record_try(
    tx: Transaction,
    notice_id: int,
    claimed_until: datetime,
    delivered_to: Collection[str],
    again_at: datetime | None,
) -> None:
    outcome = {"tries": notices.c.tries + 1, "delivered_to": sorted(delivered_to), "due_at": again_at}
    still_claimed = update(notices).where(notices.c.id == notice_id, notices.c.due_at == claimed_until)
    tx.execute(still_claimed.values(outcome))
