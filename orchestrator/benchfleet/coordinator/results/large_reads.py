"""Answers that grow with the lab. They are worked out one at a time, and kept on disk until they are sent."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchfleet.coordinator.context import Coordinator
from benchfleet.store import sweeps
from benchfleet.store.database import Transaction
from benchfleet_contract.errors import UnavailableError

_FEW = 1000
# Python runs one thread at a time, so two at once would only take twice the memory and slow every write.
_small, _large = threading.Lock(), threading.Lock()


@contextmanager
def in_turn(coordinator: Coordinator, size: Callable[[Transaction], int]) -> Iterator[Transaction]:
    """A snapshot. `size` counts the series or jobs, so that a small question never waits for a large one."""
    with coordinator.database.read() as tx:
        lock = _small if size(tx) <= _FEW else _large
    with lock, coordinator.database.read() as tx:
        try:
            yield tx
        except OSError as error:
            raise UnavailableError(
                f"The coordinator can't write a temporary file: {error.strerror}"
            ) from None


def size_of_sweep(sweep_uid: str) -> Callable[[Transaction], int]:
    return lambda tx: sum(sweeps.summary(tx, sweeps.get(tx, sweep_uid)).counts.values())
