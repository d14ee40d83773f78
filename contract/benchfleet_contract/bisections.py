"""What `bisect` prints."""

from benchfleet_contract.base import Message, Scalar
from benchfleet_contract.comparisons import Change


class _Measured(Change):
    name: str | None = None
    params: dict[str, Scalar] = {}
    device: str | None = None
    verdict: str | None = None


class _Sides(Message):
    commit: str
    base: str


class Step(_Measured, _Sides):
    """From `base` to `commit`."""

    pairs: int
    """0 where both have the same files and settings."""
    job: str | None


class _Answer(Message):
    commit: str | None = None
    subject: str | None = None
    candidates: list[str] = []
    """Oldest first."""


class Culprit(_Measured, _Answer):
    """The change is that across the candidates, or without any, between the ends."""


class Bisection(Culprit):
    """Its own fields are those of the first of its `cases`."""

    steps: list[Step]
    skipped: list[str]
    cases: list[Culprit]
    """Each that differs between the ends, the most changed first."""
