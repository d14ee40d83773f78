"""Leaving results out of history, and taking them back."""

from collections.abc import Sequence

from sqlalchemy import or_, select, update

from benchfleet.store import imports
from benchfleet.store.database import Transaction
from benchfleet.store.results import stored_as
from benchfleet.store.tables import results, series
from benchfleet_contract.errors import InputError, NotFoundError
from benchfleet_contract.transfer import Exclusion


def named_rows(tx: Transaction, exclusion: Exclusion) -> Sequence[int]:
    """The row ids of the results. A name that matches nothing is a mistake, so it is refused."""
    if not (exclusion.results or exclusion.sweeps or exclusion.imports):
        raise InputError("Name a result, a sweep (--sweep) or an import (--import).")
    known = stored_as(tx, exclusion.results)
    for uid in exclusion.results:
        if uid not in known:
            raise NotFoundError(
                f"There is no result {uid!r}. For a sweep or an import, use --sweep or --import."
            )
    for sweep in exclusion.sweeps:
        if tx.scalar(select(results.c.id).where(results.c.sweep == sweep).limit(1)) is None:
            raise NotFoundError(f"There are no results of a sweep {sweep!r}.")
    conditions = [imports.brought_by(imports.get(tx, uid).uid) for uid in exclusion.imports]
    conditions += [results.c.sweep.in_(exclusion.sweeps)] if exclusion.sweeps else []
    conditions += [results.c.id.in_(known.values())] if known else []
    return tx.scalars(select(results.c.id).where(or_(*conditions))).all()


def mark(tx: Transaction, row_ids: Sequence[int], excluded: bool) -> int:
    """Returns how many changed."""
    change = update(results).where(results.c.id.in_(row_ids), results.c.excluded != excluded)
    series_ids = tx.scalars(change.values(excluded=excluded).returning(results.c.series_id)).all()
    tx.execute(update(series).where(series.c.id.in_(set(series_ids))).values(stale=True))
    return len(series_ids)
