"""Refuses a grid that is too large while it is still a list of axes."""

from collections.abc import Iterable
from math import prod

from benchfleet.sweeps.axes import Axes, Choice
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_JOBS_PER_SWEEP

MAX_GRID_VALUES = 3_000_000
"""The cases times the values in each: settings, params, labels, arguments and files."""
_CHARS_PER_VALUE = 100


def check_case_count(cases: int, *, so_far: bool = False) -> None:
    if cases > MAX_JOBS_PER_SWEEP:
        count = "over 10^18" if cases >= 10**18 else f"at least {cases:,}" if so_far else f"{cases:,}"
        raise InputError(f"The grid has {count} cases; the limit is {MAX_JOBS_PER_SWEEP:,} jobs a sweep.")


def within_limits(benchmarks: Iterable[Axes]) -> list[Axes]:
    """Takes no further benchmark once a limit is passed."""
    taken: list[Axes] = []
    values_by_axis: dict[int, int] = {}  # Benchmarks share the very lists of their defaults.
    cases = values = 0
    for axes in benchmarks:
        own = prod(map(len, axes.values()))
        cases += own
        check_case_count(cases, so_far=bool(taken))
        for axis in axes.values():
            if id(axis) not in values_by_axis:
                values_by_axis[id(axis)] = sum(map(_values, axis))
            values += own // len(axis) * values_by_axis[id(axis)]
        if values > MAX_GRID_VALUES:
            raise InputError(
                f"The grid's cases are over the limit of {MAX_GRID_VALUES:,} values in all. "
                "Use fewer cases, or fewer params, labels and arguments in each."
            )
        taken.append(axes)
    return taken


def _values(choice: Choice) -> int:
    parts = choice.value if isinstance(choice.value, tuple) else (choice.value,)
    texts = (getattr(part, "source", part) for part in (*parts, *(choice.command or ())))
    return sum(1 + len(str(text)) // _CHARS_PER_VALUE for text in texts) or 1
