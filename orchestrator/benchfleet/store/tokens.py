"""Tokens. They are long and random, so a plain SHA-256 protects them."""

import hashlib
from datetime import datetime

from sqlalchemy import bindparam, insert, select, update

from benchfleet.store.database import Transaction
from benchfleet.store.rows import fetch
from benchfleet.store.tables import tokens
from benchfleet.store.tables.fleet import TokenRow
from benchfleet.store.tables.queue import SweepRow
from benchfleet_contract.tokens import Token

_VALID = tokens.c.revoked_at.is_(None)
DISABLED_NAMES = select(tokens.c.name).where(_VALID, tokens.c.disabled_at.is_not(None))
_WITH_HASH = select(tokens).where(tokens.c.sha256 == bindparam("sha256"))


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def add(tx: Transaction, name: str, role: str, secret: str, now: datetime) -> None:
    tx.execute(insert(tokens), {"name": name, "role": role, "sha256": hash_secret(secret), "created_at": now})


def with_secret(tx: Transaction, secret: str) -> TokenRow | None:
    return fetch(tx, _WITH_HASH, {"sha256": hash_secret(secret)}).first()


def valid_submitter(tx: Transaction, name: str) -> TokenRow | None:
    query = select(tokens).where(tokens.c.name == name, _VALID, tokens.c.role.in_(["submit", "admin"]))
    return fetch(tx, query).first()


def name_is_taken(tx: Transaction, name: str) -> bool:
    return tx.scalar(select(tokens.c.id).where(tokens.c.name == name, _VALID)) is not None


def revoke(tx: Transaction, name: str, now: datetime) -> bool:
    return tx.execute(update(tokens).where(tokens.c.name == name, _VALID).values(revoked_at=now)).rowcount > 0


def that_submitted(tx: Transaction, sweep: SweepRow) -> TokenRow | None:
    """The token that had the submitter's name at the time. None for the owner."""
    if sweep.from_owner:
        return None
    named = select(tokens).where(tokens.c.name == sweep.submitter)
    # Ordered, not filtered, by time: the clock may have been set back.
    likeliest = named.order_by((tokens.c.created_at <= sweep.created_at).desc(), tokens.c.id.desc())
    return fetch(tx, likeliest.limit(1)).first()


def disable_people(tx: Transaction, now: datetime) -> None:
    working = update(tokens).where(_VALID, tokens.c.disabled_at.is_(None), tokens.c.role != "worker")
    tx.execute(working.values(disabled_at=now))


def enable(tx: Transaction, name: str) -> bool:
    return (
        tx.execute(update(tokens).where(tokens.c.name == name, _VALID).values(disabled_at=None)).rowcount > 0
    )


def disabled_names(tx: Transaction) -> list[str]:
    return list(tx.scalars(DISABLED_NAMES.order_by(tokens.c.name)))


def listing(tx: Transaction) -> list[Token]:
    return [Token(**row) for row in tx.execute(select(tokens).order_by(tokens.c.id)).mappings()]
