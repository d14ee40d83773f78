"""What a worker's live attempts have claim to."""

from sqlalchemy import Text, cast, select

from benchfleet.store.database import Transaction
from benchfleet.store.tables import attempts, jobs, workers


def need_file(tx: Transaction, token_id: int | None, sha256: str) -> bool:
    needing = (
        select(attempts.c.id)
        .select_from(attempts.join(jobs).join(workers, workers.c.name == attempts.c.worker))
        .where(attempts.c.ended_at.is_(None), workers.c.token_id == token_id)
        .where(cast(jobs.c.spec, Text).contains(f'"{sha256}"'))
    )
    return tx.scalar(needing.limit(1)) is not None
