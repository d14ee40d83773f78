"""How much of the disk and of the queue each token has taken."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import delete, func, insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch
from benchfleet.store.tables import jobs, lanes, uploads
from benchfleet.store.tables.fleet import UploadRow


def stored_bytes(tx: Transaction, token_id: int) -> int:
    return int(tx.scalar(select(func.sum(uploads.c.size)).where(uploads.c.token_id == token_id)) or 0)


def uploads_of(tx: Transaction, token_id: int) -> Sequence[UploadRow]:
    return fetch(tx, select(uploads).where(uploads.c.token_id == token_id)).all()


def begin_upload(tx: Transaction, token_id: int, sha256: str, size: int, now: datetime) -> int:
    row = {"token_id": token_id, "sha256": sha256, "size": size, "began_at": now}
    row_id: int = tx.execute(insert(uploads).returning(uploads.c.id), row).scalar_one()
    return row_id


def forget_uploads(tx: Transaction, row_ids: Collection[int]) -> None:
    tx.execute(delete(uploads).where(uploads.c.id.in_(row_ids)))


def finish_upload(tx: Transaction, row_ids: Collection[int], sha256: str) -> None:
    """A file counts once, for whoever sent it last."""
    tx.execute(delete(uploads).where(uploads.c.sha256 == sha256, uploads.c.began_at.is_(None)))
    tx.execute(update(uploads).where(uploads.c.id.in_(row_ids)).values(began_at=None))


def queued_jobs(tx: Transaction, share: str) -> int:
    theirs = jobs.c.lane_id.in_(select(lanes.c.id).where(lanes.c.share == share, lanes.c.open))
    return tx.scalar(select(func.count()).where(theirs, jobs.c.state == "queued")) or 0
