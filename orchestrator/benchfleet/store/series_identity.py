"""What makes results one series, and finding or making the series of an identity."""

import secrets
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

from sqlalchemy import bindparam, insert, select

from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import content_key
from benchfleet.store.stale_series import BEGINNING, MARK
from benchfleet.store.tables import devices, series
from benchfleet.store.tables.history import SeriesRow
from benchfleet_contract.base import Scalar

_MARK_STALE = MARK.where(series.c.key.in_(bindparam("keys", expanding=True))).returning(
    series.c.key, series.c.id
)
_ADD = insert(series).returning(series.c.key, series.c.id)
_AT_ONCE = 2000


def canonical(value: Any) -> Any:
    """One spelling of a value: text in NFC, and a whole number as an int. 1, true and "1" stay apart."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, Mapping):
        return {canonical(key): canonical(each) for key, each in value.items()}
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return int(value)
    return value


class Identity(NamedTuple):
    """Its fields are columns of `series`."""

    project: str
    name: str
    runtime: str | None
    backend: str | None
    params: Mapping[str, Scalar]
    device_id: int | None
    branch: str | None

    @classmethod
    def of(cls, row: SeriesRow) -> Self:
        return cls(*(getattr(row, name) for name in cls._fields))

    def key(self) -> str:
        return content_key(*map(canonical, self))

    def columns(self) -> dict[str, Any]:
        """What to store in a series' row to give it this identity. The public id is no part of it."""
        return {**canonical(self._asdict()), "key": self.key()}


def get_or_create(
    tx: Transaction,
    identities: Sequence[Identity],
    public_ids: Sequence[str | None] | None = None,
    since: datetime = BEGINNING,
) -> list[int]:
    """The row id of each one's series, marked stale from `since`. A new one takes its public id, if free."""
    key_by_spelling: dict[tuple[object, ...], str] = {}
    wanted: dict[str, tuple[Identity, str | None]] = {}
    keys = []
    for identity, public_id in zip(identities, public_ids or [None] * len(identities), strict=True):
        spelling = (*identity[:4], repr(identity.params), *identity[5:])
        if spelling not in key_by_spelling:
            key_by_spelling[spelling] = identity.key()
            wanted.setdefault(key_by_spelling[spelling], (identity, public_id))
        keys.append(key_by_spelling[spelling])
    distinct = list(wanted)
    ids: dict[str, int] = {}
    for start in range(0, len(distinct), _AT_ONCE):
        part = distinct[start : start + _AT_ONCE]
        ids |= {row.key: row.id for row in tx.execute(_MARK_STALE, {"keys": part, "since": since})}
        if new := [wanted[key] for key in part if key not in ids]:
            ids |= {row.key: row.id for row in tx.execute(_ADD, _new_rows(tx, new))}
    return [ids[key] for key in keys]


def _new_rows(tx: Transaction, new: Sequence[tuple[Identity, str | None]]) -> list[dict[str, Any]]:
    named = select(devices.c.id, devices.c.key).where(devices.c.id.in_({each.device_id for each, _ in new}))
    device_keys = {row.id: row.key for row in tx.execute(named)}
    # Made of nothing that differs between databases, so two that import one file agree on it.
    uids = [
        public_id or content_key(each._replace(device_id=None).key(), device_keys.get(each.device_id))[:16]
        for each, public_id in new
    ]
    taken = set(tx.scalars(select(series.c.uid).where(series.c.uid.in_(uids))))
    rows = []
    for (identity, _), uid in zip(new, uids, strict=True):
        # A series that was renamed or moved has kept its id.
        rows.append(
            {
                **identity.columns(),
                "uid": secrets.token_hex(8) if uid in taken else uid,
                "stale_since": BEGINNING,
            }
        )
        taken.add(uid)
    return rows
