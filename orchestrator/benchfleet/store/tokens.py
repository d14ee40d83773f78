"""Tokens. They are long and random, so a plain SHA-256 protects them."""

import hashlib
from datetime import datetime

from sqlalchemy import bindparam, insert, select, update

from benchfleet.store.database import Record, Transaction
from benchfleet.store.tables import tokens
from benchfleet_contract.tokens import Token

_VALID = tokens.c.revoked_at.is_(None)
_WITH_HASH = select(tokens).where(tokens.c.sha256 == bindparam("sha256"))


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def add(tx: Transaction, name: str, role: str, secret: str, now: datetime) -> None:
    tx.execute(insert(tokens), {"name": name, "role": role, "sha256": hash_secret(secret), "created_at": now})


def with_secret(tx: Transaction, secret: str) -> Record | None:
    return tx.execute(_WITH_HASH, {"sha256": hash_secret(secret)}).first()


def name_is_taken(tx: Transaction, name: str) -> bool:
    return tx.scalar(select(tokens.c.id).where(tokens.c.name == name, _VALID)) is not None


def revoke(tx: Transaction, name: str, now: datetime) -> bool:
    return tx.execute(update(tokens).where(tokens.c.name == name, _VALID).values(revoked_at=now)).rowcount > 0


def listing(tx: Transaction) -> list[Token]:
    return [Token(**row) for row in tx.execute(select(tokens).order_by(tokens.c.id)).mappings()]
