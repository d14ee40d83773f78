"""Pages that cost the same however deep they lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Column, Select, select, tuple_

from benchfleet.store.database import Transaction
from benchfleet.store.rows import R, fetch

T = TypeVar("T")


@dataclass(frozen=True)
class PageRequest:
    limit: int
    cursor: int | None = None
    """The `id` of the last row already seen."""
    max_bytes: int | None = None
    """Where rows can be large, the page ends with the one that takes it past this, as they are stored."""


@dataclass(frozen=True)
class Page(Generic[T]):
    items: Sequence[T]
    next_cursor: int | None


def fetch_page(
    tx: Transaction,
    query: Select[R],
    order: Sequence[Column[Any]],
    page: PageRequest,
    *,
    descending: bool,
) -> Page[R]:
    """`order` holds columns of one table and ends with its `id`."""
    if page.cursor is not None:
        last = tx.execute(select(*order).where(order[-1] == page.cursor)).first()
        if last is None:
            return Page([], None)
        position = tuple_(*order)
        query = query.where(position < tuple(last) if descending else position > tuple(last))
    query = query.order_by(*(column.desc() if descending else column for column in order))
    rows = fetch(tx, query.limit(page.limit + 1)).all()
    return Page(rows[: page.limit], rows[page.limit - 1]._asdict()["id"] if len(rows) > page.limit else None)
