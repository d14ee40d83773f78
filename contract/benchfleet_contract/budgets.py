"""Budgets: limits on metrics, as people write them, and what became of them (docs/reference/budgets.md)."""

import operator
import re
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from benchfleet_contract.base import Message, Scalar, Text
from benchfleet_contract.gates import Gate
from benchfleet_contract.metrics import BUILT_IN, LARGEST_VALUE, OF_ONE, Metric, MetricName, MetricValues

MAX_BUDGETS = 100

_TESTS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
_SPELLINGS = {"≤": "<=", "⩽": "<=", "=<": "<=", "≥": ">=", "⩾": ">=", "=>": ">="}
_SIGN = re.compile(r"(< *=|> *=|= *<|= *>|[<>≤≥⩽⩾])")
_AMOUNT = re.compile(r"([-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:e[-+]?\d+)?) *([^\d.,\s][^,]*)?", re.IGNORECASE)
_EXAMPLE = "such as 'p90_ms<=20' or 'cosine>=0.99'"
# The units of each quantity, in lower case, with their sizes. A megabyte is 2^20 bytes, as in the metrics.
_QUANTITIES: tuple[dict[str, float], ...] = (
    {"ns": 1e-6, "us": 1e-3, "μs": 1e-3, "ms": 1, "msec": 1, "min": 6e4, "h": 3.6e6}
    | dict.fromkeys(("s", "sec", "second", "seconds"), 1e3),
    {"b": 1, "bytes": 1}
    | {prefix + end: 1024**power for power, prefix in enumerate("kmgt", 1) for end in ("", "b", "ib")},
    {"uj": 1e-3, "μj": 1e-3, "mj": 1, "j": 1e3, "kj": 1e6, "mwh": 3.6e3, "wh": 3.6e6},
    {"mw": 1e-3, "w": 1, "kw": 1e3},
    {OF_ONE: 100, "%": 1},
    dict.fromkeys(("tokens/s", "tok/s", "t/s", "/s"), 1),
    dict.fromkeys(("items/s", "frames/s", "fps", "/s"), 1),
)


class Budget(NamedTuple):
    metric: str
    sign: str
    limit: float
    unit: str = ""
    """Empty once the limit is in the metric's own unit."""

    def __str__(self) -> str:
        return f"{self.metric}{self.sign}{self.limit:.15g}{' ' * bool(self.unit)}{self.unit}"

    @classmethod
    def read(cls, text: str) -> "Budget":
        """Raises ValueError, which says what to write."""
        parts = [part.strip() for part in _SIGN.split(text.replace("\N{MINUS SIGN}", "-"))]
        if len(parts) != 3 or not all(parts):
            hint = " In a shell, put it in quotes." * (len(parts) == 1 and "=" not in text)
            raise ValueError(
                f"{text[:100]!r} is not a metric, then <=, <, >= or >, then a limit, {_EXAMPLE}.{hint}"
            )
        name, sign, amount = parts
        sign = _SPELLINGS.get(sign.replace(" ", ""), sign.replace(" ", ""))
        if _AMOUNT.fullmatch(name) and not _AMOUNT.fullmatch(amount):
            name, sign, amount = amount, sign.translate(str.maketrans("<>", "><")), name
        found = _AMOUNT.fullmatch(amount) if len(amount) < 60 else None
        if not found or not abs(float(found[1])) <= LARGEST_VALUE:
            raise ValueError(f"the limit in {text[:100]!r} is not a number such as 1500, 0.99 or 1.5GB.")
        budget = cls(
            name.lower() if name.lower() in BUILT_IN else name, sign, float(found[1]), found[2] or ""
        )
        return budget.converted(BUILT_IN[budget.metric]) if budget.metric in BUILT_IN else budget

    def converted(self, metric: Metric) -> "Budget":
        """With its limit in the metric's unit, or ValueError."""
        # One that was declared without a unit may end in it, as latency_ms does.
        own = (metric.unit or self.metric.rpartition("_")[2]).casefold()
        given, limit = self.unit.casefold(), self.limit
        if given not in ("", own):
            sizes = next((each for each in _QUANTITIES if given in each and own in each), None)
            if sizes is None:
                has = f"is in {metric.unit}" if metric.unit not in ("", OF_ONE) else "has no unit"
                raise ValueError(f"{self.metric} {has}, so its budget can't be in {self.unit}.")
            limit = float(f"{limit * sizes[given] / sizes[own]:.15g}")
        if metric.unit == OF_ONE and limit > 1:
            raise ValueError(f"{self.metric} is at most 1, so write its budget as in 0.99 or 99%.")
        return self._replace(limit=limit, unit="")

    def allows(self, value: float) -> bool:
        return bool(_TESTS[self.sign](value, self.limit))


def listed_budgets(texts: Iterable[str]) -> list[str]:
    """One text may hold several, with commas, semicolons or new lines between them."""
    several = (re.split(r"[,;\n]", text) if _SIGN.findall(text)[1:] else [text] for text in texts)
    return [part.strip() for parts in several for part in parts if part.strip() or not parts[1:]]


def budget_tally(over: int, unsure: int) -> str:
    counts = {"over budget": over, "not seen to be within budget": unsure}
    return ", ".join(f"{count:,} {words}" for words, count in counts.items() if count)


BudgetText = Annotated[Text, AfterValidator(lambda text: str(Budget.read(text)))]
Budgets = Annotated[tuple[BudgetText, ...], Field(max_length=MAX_BUDGETS)]


class BudgetCheck(Message):
    """One budget, held against one result."""

    budget: BudgetText
    metric: MetricName
    value: float | None
    gate: Gate
    reason: str | None = None
    """Why it didn't pass."""


class Breach(Message):
    """A case of a sweep that was not seen to be within its budgets."""

    job: str | None
    result: str | None
    """None where its job gave none."""
    name: str
    params: dict[str, Scalar]
    device: str | None
    backend: str | None
    gate: Gate
    reason: str


class Pick(Message):
    """The best case within the budgets, of those that did the same work on one device."""

    device: str | None
    name: str | None = None
    params: dict[str, Scalar] = {}
    result: str | None = None
    """Its id. None if no case can be picked."""
    metrics: MetricValues = {}
    runtime: str | None = None
    backend: str | None = None
    work: dict[str, Scalar] = {}
    """What sets these cases apart from the device's others."""
    metric: str | None = None
    """What they were ranked by."""
    budgets: list[str] = []
    gate: Gate
    runner_up: str | None = None
    tied: bool = False
    """The runner-up can't be told from it."""
    nearest: str | None = None
    """Where nothing was picked, the result that missed by the least."""
    summary: str


class PickQuery(Message):
    budget: list[Text] = Field([], max_length=MAX_BUDGETS)
    """In place of the sweep's own."""
    metric: MetricName | None = None
    across: list[Text] = []
    """Params to choose among, though they change the work."""
    name: str | None = None
    """A glob."""
    device: list[str] = []
    """Selectors; one must match."""
