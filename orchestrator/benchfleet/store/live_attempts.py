"""What a worker's live attempts have claim to, and how much they have written."""

from sqlalchemy import Text, bindparam, cast, func, select

from benchfleet.store.database import Record, Transaction
from benchfleet.store.tables import attempts, job_events, jobs, workers

_LINES = select(func.count()).where(
    job_events.c.job_id == bindparam("job"), job_events.c.at > bindparam("since")
)


def need_file(tx: Transaction, token_id: int | None, sha256: str) -> bool:
    needing = (
        select(attempts.c.id)
        .select_from(attempts.join(jobs).join(workers, workers.c.name == attempts.c.worker))
        .where(attempts.c.ended_at.is_(None), workers.c.token_id == token_id)
        .where(cast(jobs.c.spec, Text).contains(f'"{sha256}"'))
    )
    return tx.scalar(needing.limit(1)) is not None


def lines_logged(tx: Transaction, attempt: Record) -> int:
    return tx.execute(_LINES, {"job": attempt.job_id, "since": attempt.sent_at}).scalar_one()
