"""Which sweeps, imports and results came from one token."""

from sqlalchemy import ColumnElement, and_, exists, select

from benchfleet.store.database import Transaction
from benchfleet.store.imports import BROUGHT, HELD, HeldResult
from benchfleet.store.rows import fetch
from benchfleet.store.tables import imports, results, series, sweeps, tokens


def of_sweep(token_id: int | None) -> ColumnElement[bool]:
    """A name is not enough: the owner may have the same one, and so may a token that was revoked."""
    return and_(
        ~sweeps.c.from_owner,
        exists()
        .where(tokens.c.id == token_id, tokens.c.name == sweeps.c.submitter)
        .where(tokens.c.created_at <= sweeps.c.created_at)
        .correlate(sweeps),
    )


def first_foreign(tx: Transaction, token_id: int | None, chosen: ColumnElement[bool]) -> HeldResult | None:
    """One of the chosen results that the token neither ran nor imported, whatever submitter it names."""
    imported = exists().where(imports.c.uid == BROUGHT, imports.c.token_id == token_id)
    ran = BROUGHT.is_(None) & exists().where(sweeps.c.uid == results.c.sweep, of_sweep(token_id))
    return fetch(tx, HELD.where(chosen, ~imported, ~ran).limit(1)).first()


def in_series(uid: str) -> ColumnElement[bool]:
    """What people submitted to it."""
    series_id = select(series.c.id).where(series.c.uid == uid).correlate(None).scalar_subquery()
    return (results.c.series_id == series_id) & (results.c.purpose != "confirmation")


def owns_sweep(tx: Transaction, token_id: int | None, sweep_id: int) -> bool:
    return tx.scalar(select(sweeps.c.id).where(sweeps.c.id == sweep_id, of_sweep(token_id))) is not None
