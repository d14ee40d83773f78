"""A benchmark as axes of values, and how one layer of them overrides another."""

from typing import Any, NamedTuple

from benchfleet.notation.written import Written
from benchfleet_contract.cases import SOLE_INPUT, Stage


class Choice(NamedTuple):
    value: Any
    """None leaves the setting unset."""
    written: Written
    shared: bool = False
    """Written once for all of a file's benchmarks."""
    command: tuple[str, ...] | None = None
    """For a model that was written as a `command`, the arguments written with it."""
    function: str | None = None
    """For a model that was written as `file.py:name`, the name."""
    stages: tuple[Stage, ...] = ()
    """For a pipeline, whose first model is the value."""


Axes = dict[tuple[str, str | None], list[Choice]]
"""By the setting's key and, inside a mapping such as `dims`, the entry's name."""


def as_shared(axes: Axes) -> Axes:
    return {slot: [choice._replace(shared=True) for choice in axis] for slot, axis in axes.items()}


def override(base: Axes, over: Axes) -> Axes:
    """A mapping's entries are overridden one by one; but a bare shape and named ones replace each other."""
    replaced = {key for key, name in over if name in (None, SOLE_INPUT)}
    touched = {key for key, _ in over}
    families = tuple(name for key, name in over if key == "options" and name and name.endswith("."))
    kept = {
        (key, name): axis
        for (key, name), axis in base.items()
        if key not in replaced
        and not (key in touched and name in (None, SOLE_INPUT))
        and not (key == "options" and (name or "").startswith(families))
    }
    return kept | over
