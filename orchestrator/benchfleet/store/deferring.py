"""Putting writes off, so that many of one kind take one statement."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from benchfleet.store.database import Transaction

Writer = Callable[[Transaction, list[Mapping[str, Any]]], object]


@contextmanager
def deferring(tx: Transaction) -> Iterator[None]:
    """Within it, nothing may read or overwrite what `write_soon` was given, which is written at its end."""
    info = tx.info  # It can't be had from a connection that has since been lost.
    waiting = info["deferred"] = defaultdict(list)
    try:
        yield
    finally:
        del info["deferred"]
    for (write, _), rows in waiting.items():
        write(tx, rows)


def write_soon(tx: Transaction, write: Writer, *rows: Mapping[str, Any]) -> None:
    """At once, unless `deferring`. The rows must have the same keys."""
    if rows and "deferred" in tx.info:
        tx.info["deferred"][write, tuple(rows[0])] += rows
    elif rows:
        write(tx, list(rows))
