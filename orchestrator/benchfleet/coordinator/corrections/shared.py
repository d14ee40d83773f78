"""What every correction does: ask who may, write in short turns, and leave a record."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from benchfleet.cells import first_few
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import edits
from benchfleet.store.database import Transaction
from benchfleet.store.paging import Page, PageRequest
from benchfleet_contract.edits import Edit, Selection

T = TypeVar("T")
R = TypeVar("R")

ROWS_PER_TURN = 1000
_NAMES_RECORDED = 50


def parts(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + ROWS_PER_TURN] for start in range(0, len(items), ROWS_PER_TURN)]


def in_turns(coordinator: Coordinator, work: Iterable[T], write: Callable[[Transaction, T], R]) -> list[R]:
    """A transaction for each piece of work, so that heartbeats get their turn to write."""
    answers = []
    for piece in work:
        with coordinator.database.write_slice() as tx:
            answers.append(write(tx, piece))
    return answers


def record(coordinator: Coordinator, caller: Caller, action: str, subject: str, reason: str | None) -> None:
    """Before the first change, so that an interrupted edit is on record too."""
    with coordinator.database.write() as tx:
        edits.record(tx, caller.name, action, subject, reason, coordinator.now())


def listed(noun: str, names: Sequence[str]) -> str:
    return f"{noun} {first_few(names, _NAMES_RECORDED)}"


def subject_of(selection: Selection, results: int) -> str:
    kinds = {"result": selection.results, "sweep": selection.sweeps, "import": selection.imports}
    named = "; ".join(listed(noun, names) for noun, names in kinds.items() if names)
    return f"{named} ({results:,} result{'s' * (results != 1)})"


def list_edits(coordinator: Coordinator, page: PageRequest) -> Page[Edit]:
    with coordinator.database.read() as tx:
        return edits.listing(tx, page)
