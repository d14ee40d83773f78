"""What differs between two results, of the things that are no part of a series' identity."""

from dataclasses import dataclass

from benchfleet_contract.results import Result

_SHORT_HASH = 12


@dataclass(frozen=True)
class Change:
    what: str
    """`model`, `runtime`, `driver` or `os`."""
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.what} {self.before} -> {self.after}"


def what_changed(before: Result, after: Result) -> list[Change]:
    """Only what both recorded can be said to have changed."""
    was, now = conditions(before), conditions(after)
    return [Change(what, was[what], now[what]) for what in was if now.get(what, was[what]) != was[what]]


def conditions(result: Result) -> dict[str, str]:
    recorded = {
        "model": result.model_sha256 and result.model_sha256[:_SHORT_HASH],
        "runtime": result.runtime_version,
        "driver": result.environment.get("driver"),
        "os": result.environment.get("os"),
    }
    return {what: str(value) for what, value in recorded.items() if value}
