"""Alerts: steps in a series' timings."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import Field

from benchfleet_contract.base import Message, Name, Request, Scalar

AlertState: TypeAlias = Literal["open", "acknowledged", "dismissed"]


class Difference(Message):
    what: str
    """`model`, `runtime`, `driver` or `os`."""
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.what} {self.before} -> {self.after}"


class Alert(Message):
    id: str
    name: str
    params: dict[str, Scalar]
    device: str | None
    runtime: str | None
    backend: str | None
    branch: str | None
    changed_at: datetime
    """The time of the first result at the new level."""
    change_pct: float
    """Slower is positive."""
    state: AlertState
    cause: str | None
    """`model`, `runtime` or `device`, when only that changed at the point."""
    changes: list[Difference]
    statistic: str
    before_ms: float
    after_ms: float
    before_result: str
    after_result: str
    found_at: datetime
    supported: bool
    """False for an acknowledged or dismissed alert whose step is no longer found."""


class AlertQuery(Message):
    name: str | None = None
    """A glob."""
    device: list[str] = []
    """Selectors; one must match."""
    state: AlertState | None = None
    since: datetime | None = None


class AlertChange(Request):
    ids: list[Name] = Field(min_length=1, max_length=10_000)
    state: AlertState


class Threshold(Request):
    name: Name
    """A glob on benchmarks' names."""
    min_change_pct: float = Field(ge=0)


class Delivery(Message):
    service: str
    delivered: bool
