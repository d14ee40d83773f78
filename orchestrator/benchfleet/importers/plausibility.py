"""Figures that no benchmark can have measured."""

from datetime import UTC, datetime, timedelta
from operator import itemgetter

from benchfleet_contract.results import SINGLE_FIGURES, Figures

LARGEST_FIGURE = 1e30
"""Far beyond any real one, and small enough for sums and squares to stay finite."""
_LISTS = ("samples_ms", "warmup_ms")
_SINGLE = itemgetter(*SINGLE_FIGURES)


def latest_date() -> datetime:
    """With room for a local time that is read as UTC, and for a clock that is off."""
    return datetime.now(UTC) + timedelta(days=2)


def impossible_figure(result: Figures) -> str | None:
    """What is wrong, if anything is."""
    fields = vars(result)
    for figure in filter(None, given := _SINGLE(fields)):
        if not 0 < figure < LARGEST_FIGURE:
            return f"{SINGLE_FIGURES[given.index(figure)]}: {figure:g} can't have been measured"
    for name in _LISTS:
        if (figures := fields[name]) and max(figures) >= LARGEST_FIGURE:
            return f"{name}: {max(figures):g} can't have been measured"
    if result.min_ms is not None and result.max_ms is not None and result.min_ms > result.max_ms:
        return "its minimum is above its maximum"
    return None
