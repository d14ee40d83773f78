"""Workers."""

from sqlalchemy import insert, select, update

from benchfleet.store.database import Record, Transaction
from benchfleet.store.tables import tokens, workers


def find(tx: Transaction, name: str) -> Record | None:
    query = select(workers, tokens.c.revoked_at).outerjoin(tokens).where(workers.c.name == name)
    return tx.execute(query).first()


def save(tx: Transaction, name: str, **columns: object) -> None:
    if not tx.execute(update(workers).where(workers.c.name == name).values(columns)).rowcount:
        tx.execute(insert(workers), {"name": name, **columns})
