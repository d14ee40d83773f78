"""The verdicts of paired comparisons."""

from sqlalchemy import insert, select

from benchfleet.store.database import Transaction
from benchfleet.store.tables import paired_verdicts
from benchfleet_contract.pairs import PairedVerdict


def add(tx: Transaction, job_row_id: int, verdict: PairedVerdict) -> None:
    tx.execute(insert(paired_verdicts), {"job_id": job_row_id, "verdict": verdict.model_dump(mode="json")})


def verdict_of_job(tx: Transaction, job_row_id: int) -> PairedVerdict | None:
    """None unless the job is a comparison that has succeeded."""
    stored = tx.scalar(select(paired_verdicts.c.verdict).where(paired_verdicts.c.job_id == job_row_id))
    return None if stored is None else PairedVerdict.model_validate(stored)
