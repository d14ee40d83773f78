"""Corrections to the history, and the record of them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import Field

from benchfleet_contract.base import Message, Name, Request, Scalar
from benchfleet_contract.results import ResultQuery

Reason = Annotated[str, Field(max_length=1000)]


class Edit(Message):
    at: datetime
    by: str
    action: str
    subject: str
    reason: str | None


class Series(Message):
    id: str
    project: str
    name: str
    runtime: str | None
    backend: str | None
    params: dict[str, Scalar]
    device: str | None
    branch: str | None
    results: int
    """Excluded ones count, and replaced tries and reruns don't."""
    excluded: int
    first_at: datetime | None
    last_at: datetime | None


class SeriesQuery(ResultQuery):
    """The series that have a matching result."""


class Renaming(Request):
    old: str = Field(min_length=1)
    new: Name
    where: SeriesQuery = SeriesQuery()
    reason: Reason | None = None


class Move(Request):
    to: Name
    where: SeriesQuery
    reason: Reason | None = None


class SeriesCount(Message):
    series: int
    merged: int
    """Those of them that joined another series."""
    results: int


class Selection(Request):
    """Every result that any of the three lists names."""

    results: Sequence[Name] = Field([], max_length=10_000)
    sweeps: Sequence[Name] = Field([], max_length=1000)
    imports: Sequence[Name] = Field([], max_length=1000)
    reason: Reason | None = None


class Deletion(Selection):
    dry_run: bool = False


class DeletionCount(Message):
    results: int
    jobs: int
    alerts: int
    files: int | None
    """None in a dry run."""
