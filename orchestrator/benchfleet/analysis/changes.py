"""What differs between two results, of the things that are no part of a series' identity."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchfleet_contract.results import Result

_SHORT_HASH = 12


@dataclass(frozen=True)
class Change:
    what: str
    """`model`, `runtime`, `library`, `torch`, `browser`, `driver` or `os`."""
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.what} {self.before} -> {self.after}"


def what_changed(before: Result, after: Result) -> list[Change]:
    """Only what both recorded can be said to have changed."""
    return _between(conditions(before), conditions(after))


def conditions(result: Result) -> dict[str, str]:
    recorded = {
        "model": result.model_sha256 and result.model_sha256[:_SHORT_HASH],
        "runtime": result.runtime_version,
        "library": str(result.environment.get("runtime_library_sha256") or "")[:_SHORT_HASH],
        "torch": result.environment.get("torch"),
        "browser": result.environment.get("browser"),
        "driver": result.environment.get("driver"),
        "os": result.environment.get("os"),
    }
    return {what: str(value) for what, value in recorded.items() if value}


def changes_along(results: Sequence[Result]) -> dict[int, list[Change]]:
    """By the index of the first result after each change. One that recorded nothing hides no change."""
    known: dict[str, str] = {}
    found = {}
    for index, result in enumerate(results):
        now = conditions(result)
        if changes := _between(known, now):
            found[index] = changes
        known |= now
    return found


def _between(was: dict[str, str], now: dict[str, str]) -> list[Change]:
    return [Change(what, was[what], now[what]) for what in was if now.get(what, was[what]) != was[what]]
