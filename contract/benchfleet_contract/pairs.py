"""A paired comparison of two cases on one device."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from benchfleet_contract.base import Message, Request, Scalar
from benchfleet_contract.budgets import BudgetCheck
from benchfleet_contract.comparisons import Change
from benchfleet_contract.gates import Gate, worst
from benchfleet_contract.limits import MAX_SECONDS
from benchfleet_contract.metrics import MetricName
from benchfleet_contract.profiles import Profile
from benchfleet_contract.results import Caveat

Verdict = Literal["slower", "faster", "worse", "better", "same", "unsure"]
Gap = Literal["failed", "incomparable", "unfinished", "base only", "head only", "skipped"]
"""Why a case has no verdict: B failed; A failed or a run lacks the metric; and so on."""
_GATE_OF_GAP: dict[str, Gate | None] = {
    "failed": "fail",
    "incomparable": "unsure",
    "unfinished": "unsure",
    "base only": None,
    "head only": None,
    "skipped": None,
}

Unmatched = Literal["missing", "base only", "head only"]

MAX_PAIRS = 1000
PAIRED_PURPOSE = "ab"
"""The purpose of the results of a user's comparison, which keeps them out of history."""


class Pairing(Request):
    """What a comparison pairs on, and when it may stop."""

    metric: MetricName = "median_ms"
    metric_is_open: bool = False
    """None was asked for, so a command is paired on what it turns out to print."""
    margin_pct: float = Field(3, ge=0, le=1000)
    """A difference smaller than this counts as none."""
    gate_pct: float | None = Field(None, ge=0)
    """A worse B is measured until the interval lies to one side of this."""
    max_pairs: int = Field(60, ge=1, le=MAX_PAIRS)
    extra_pairs: int = Field(0, ge=0, le=MAX_PAIRS // 2)
    """Beyond `max_pairs`, for a B that looks worse and may yet trip the gate."""
    max_time: float = Field(600, gt=0, le=MAX_SECONDS)
    """Seconds after which no new pair starts."""
    cases: int | None = Field(None, ge=1, le=2**40)
    """In a suite, how many comparisons share the chance of a false verdict."""
    unmatched: Unmatched | None = None
    """Only one suite has the case. If that is HEAD, side B runs once, to show that it works."""
    allow_missing: bool = False


class _Subject(Message):
    """A base of its own, so that these fields lead in JSON and CSV."""

    name: str | None = None
    params: dict[str, Scalar] = {}
    device: str | None = None
    runtime: str | None = None
    backend: str | None = None


class PairedVerdict(Change, _Subject):
    """From A to B."""

    metric: str = "median_ms"
    verdict: Verdict | Gap
    pairs: int = 0
    margin_pct: float | None = None
    a: str | None = None
    b: str | None = None
    a_value: float | None = None
    b_value: float | None = None
    """The median of the side's runs."""
    a_ms: float | None = None
    b_ms: float | None = None
    """The values again, if they are times."""
    job: str | None = None
    caveats: list[Caveat] = []
    profile_a: Profile | None = None
    profile_b: Profile | None = None
    only_suspect: bool = False
    """Every run of a side is suspect, for a reason that pairing doesn't cancel."""
    missing: bool = False
    """BASE has the case, on a device that HEAD uses, and HEAD doesn't; or its device is away."""
    note: str | None = None
    """The reason for a gap."""
    gate_pct: float | None = None
    gate: Gate | None = None
    """None without a gate, and for a case that it doesn't concern."""
    budgets: list[BudgetCheck] = []
    """Side B's, each on its middle run."""

    def is_past(self, percent: float) -> bool:
        return self._is_past(percent, self.a_value)

    def gate_at(self, percent: float, *, allow_missing: bool = False) -> Gate | None:
        if self.missing:
            return "pass" if allow_missing else "unsure"
        if self.verdict in _GATE_OF_GAP:
            return _GATE_OF_GAP[self.verdict]
        if self.is_past(percent):
            return "fail" if self.verdict == self.worse else "unsure"
        return "unsure" if self.only_suspect else "pass"

    @property
    def word(self) -> str:
        """The verdict, for a reader."""
        if self.missing:
            return "missing"
        if any(each.gate == "fail" for each in self.budgets):
            return "over budget"
        if self.verdict == "unsure" and self.gate == "pass" and self.gate_pct is not None:
            return "within the gate"
        return "new" if self.verdict == "head only" else self.verdict

    @property
    def has_failed(self) -> bool:
        """Whether a side broke, or the job never ended."""
        return self.verdict in ("failed", "incomparable", "unfinished")

    @property
    def estimate(self) -> str:
        kind = "B/A" if self.difference is None else "B-A"
        return f"{kind} {self.figure}, {self.interval or 'no interval yet'}"


def tally(rows: Iterable[PairedVerdict]) -> str:
    return _counted(row.word for row in rows)


def overall_gate(rows: Iterable[PairedVerdict]) -> Gate | None:
    """None without a gate or budgets. A gate that saw no case at all can't tell. `rows` are read twice."""
    if gates := [row.gate for row in rows if row.gate]:
        return worst(gates)
    return None if next(iter(rows)).gate_pct is None else "unsure"


def headline(rows: Iterable[PairedVerdict]) -> str:
    """`rows` are read more than once, and none is kept."""
    if (gate := overall_gate(rows)) is None:
        return tally(rows)
    said = {"pass": "passes", "fail": "fails", "unsure": "can't tell"}[gate]
    percent = "" if (gate_pct := next(iter(rows)).gate_pct) is None else f"{gate_pct:g}% "
    words = sorted(((urgency(row), row.word) for row in rows), key=lambda pair: pair[0])
    return f"The {percent}gate {said}: {_counted(word for _, word in words)}"


def by_urgency(rows: Iterable[PairedVerdict]) -> list[PairedVerdict]:
    return sorted(rows, key=urgency)


def urgency(row: PairedVerdict) -> tuple[bool, ...]:
    """What stops a gate comes first, then what has changed."""
    is_quiet = row.verdict in ("same", "unsure", "skipped")
    return row.gate != "fail", row.gate != "unsure", row.verdict != row.worse, is_quiet


def _counted(words: Iterable[str]) -> str:
    return ", ".join(f"{count} {word}" for word, count in Counter(words).items())
