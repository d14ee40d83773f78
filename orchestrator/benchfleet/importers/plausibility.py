"""Figures that no benchmark can have measured."""

from datetime import UTC, datetime, timedelta

from benchfleet_contract.entries import Entries
from benchfleet_contract.results import SINGLE_FIGURES, Figures

LARGEST_FIGURE = 1e30
"""Far beyond any real one, and small enough for sums and squares to stay finite."""
_LISTS = ("samples_ms", "warmup_ms")


def latest_date() -> datetime:
    """With room for a local time that is read as UTC, and for a clock that is off."""
    return datetime.now(UTC) + timedelta(days=2)


def impossible_figure(result: Figures) -> str | None:
    """What is wrong, if anything is."""
    return impossible_figures(Entries.of([result])).get(0)


def impossible_figures(results: Entries) -> dict[int, str]:
    """The first fault of each that has one, by its place."""
    faults: dict[int, str] = {}
    for name in filter(results.columns.__contains__, (*SINGLE_FIGURES, *_LISTS)):
        figures = [own and max(own) for own in results[name]] if name in _LISTS else results[name]
        if (given := list(filter(None, figures))) and not 0 < min(given) <= max(given) < LARGEST_FIGURE:
            for place, figure in enumerate(figures):
                if figure and not 0 < figure < LARGEST_FIGURE:
                    faults.setdefault(place, f"{name}: {figure:g} can't have been measured")
    for place, (least, most) in enumerate(results.each("min_ms", "max_ms")):
        if least is not None and most is not None and least > most:
            faults.setdefault(place, "its minimum is above its maximum")
    return faults
