"""Cases set side by side."""

from collections.abc import Sequence

from pydantic import Field

from benchfleet_contract.base import Message, Scalar
from benchfleet_contract.gates import Gate
from benchfleet_contract.metrics import OF_ONE, RATES, Better, Metric
from benchfleet_contract.results import Caveat, ResultQuery


class CompareQuery(ResultQuery):
    """Each side is a sweep's id or `KEY=VALUE` filters joined by commas. The other filters hold for both."""

    base: str
    head: str
    fail_above: float | None = Field(None, ge=0, allow_inf_nan=False)
    """A percentage. With it, each row has a `gate`."""
    allow_missing: bool = False


class RankQuery(ResultQuery):
    of: str
    """Written like one side of a comparison."""
    by: list[str]


class Change(Message):
    """From one value of a metric to another."""

    metric: str | None = None
    unit: str = "ms"
    better: Better = "lower"
    ratio: float | None = None
    """The second value over the first."""
    low: float | None = None
    high: float | None = None
    """A 95% interval of the ratio. None when nothing shows how much runs vary."""
    difference: float | None = None
    """The second less the first, for decibels and scores of 1, or from zero or less. It then decides."""
    difference_low: float | None = None
    difference_high: float | None = None

    @property
    def is_time(self) -> bool:
        return Metric(unit=self.unit, better=self.better).is_time

    @property
    def worse(self) -> str:
        return "slower" if self.is_time else "worse"

    @property
    def figure(self) -> str | None:
        """The difference if it decides, and otherwise the ratio."""
        if self.difference is not None:
            return f"{self.difference:+.4g} {self.unit}".removesuffix(OF_ONE).rstrip()
        return None if self.ratio is None else f"{self.ratio:.3f}"

    @property
    def interval(self) -> str | None:
        if self.difference_low is not None:
            return f"{self.difference_low:+.4g} to {self.difference_high:+.4g}"
        return None if self.low is None else f"{self.low:.3f} to {self.high:.3f}"

    def _is_past(self, percent: float, base: float | None, figure: float | None = None) -> bool:
        """Whether it is worse by more than `percent` of the first value, so by anything if that is zero."""
        if self.difference is None:
            rise, base = (figure or self.ratio or 1) - 1, 1
        else:
            rise = self.difference if figure is None else figure
        loss = rise if self.better == "lower" else -rise
        # Rounded, so that 105 over 100 is not above 5%.
        return round(100 * loss / abs(base), 9) > percent if base else loss > 0


class _Series(Message):
    project: str | None = None
    name: str | None
    params: dict[str, Scalar]
    device: str | None
    runtime: str | None
    backend: str | None
    branch: str | None
    statistic: str | None
    """The metric, if it is a time."""


class _Row(Change, _Series):
    interval_from: str | None = None
    """`repeats` or `history`."""
    suspect: bool = False
    caveats: list[Caveat] = []
    """Why the newest suspect run is so."""
    note: str | None = None


class Comparison(_Row):
    """One case, with HEAD's value over BASE's. It is named as HEAD has it, if HEAD has it."""

    differs: dict[str, tuple[Scalar | None, Scalar | None]] = {}
    """BASE's and HEAD's value of whatever sets them apart, such as `device`."""
    base_value: float | None = None
    head_value: float | None = None
    base_ms: float | None = None
    head_ms: float | None = None
    """The values again, if they are times."""
    base_runs: int = 0
    head_runs: int = 0
    base_result: str | None = None
    head_result: str | None = None
    """The id of each side's newest run that counts."""
    verdict: str
    """`slower` or `faster` for a time; `worse`, `better` or `same` for another metric; or for any, `unsure`,
    `incomparable`, `base only`, `head only`, `failed` or `unfinished`."""
    least_ratio: float | None = None
    least_difference: float | None = None
    """Set when a side's newest run stands alone. The change is then the worst reading, and this the best."""
    only_suspect: bool = False
    """A side has nothing but suspect runs."""
    missing: bool = False
    """BASE's newest sweep or import has the case, on a device that HEAD used, and HEAD doesn't."""
    job: str | None = None
    """The job that failed or is unfinished."""
    gate: Gate | None = None
    remedy: str | None = None
    """What would settle a gate that is `unsure`, or explain a failed job."""

    def gated(self, percent: float, *, allow_missing: bool = False) -> "Comparison":
        gate, remedy = self._gate(percent, allow_missing)
        return self.model_copy(update={"gate": gate, "remedy": remedy})

    def _gate(self, percent: float, allow_missing: bool) -> tuple[Gate | None, str | None]:
        if self.verdict == "failed":
            return "fail", f"See why it failed: benchfleet logs {self.job}"
        if self.verdict == "unfinished":
            sweep = str(self.job).partition(".")[0]
            return "unsure", f"Let its job end: benchfleet wait {sweep}, after a retry if it was cancelled."
        if self.missing:
            how = "Run it on HEAD, or give --allow-missing if it was renamed or removed on purpose."
            return ("pass", None) if allow_missing else ("unsure", how)
        if self.verdict.endswith("only"):
            return None, None
        if self.figure is None:
            need = "a time above zero" if self.is_time else f"a value of {self.metric}"
            return "unsure", f"Measure both sides alike: the same model and inputs, and {need}."
        if self.only_suspect:
            return (
                "unsure",
                "Mend what made a side's runs suspect (see `benchfleet results`), and run it again.",
            )
        if not self._is_past(percent, self.base_value):
            return "pass", None
        if not self._is_past(percent, self.base_value, self.least_ratio or self.least_difference):
            return "unsure", "Run the side whose newest run stands alone again, to tell a spike from a step."
        if self.interval and self.verdict != self.worse:
            return (
                "unsure",
                "Run both sides again, three times or more each, or pair them with `benchfleet ab`.",
            )
        return "fail", None


def legend(rows: Sequence[Comparison]) -> str:
    def sentence(row: Comparison) -> str:
        what = "time" if row.is_time else "rate" if row.metric in RATES else row.metric
        side = "above" if row.better == "lower" else "below"
        if row.difference is None:
            return f"The ratio is HEAD's {what} over BASE's, so {side} 1 is {row.worse}."
        return f"The difference is HEAD's {what} less BASE's, so {side} 0 is {row.worse}."

    return " ".join(dict.fromkeys(map(sentence, [row for row in rows if row.figure] or rows[:1])))


def shared_unit(rows: Sequence[Change]) -> str:
    """Empty where times stand beside rates."""
    units = {row.unit for row in rows if row.metric} or {row.unit for row in rows}
    return units.pop() if len(units) == 1 else ""


class Standing(_Row):
    """One variant of one case, with its value over the best variant's."""

    case: dict[str, Scalar]
    variant: dict[str, Scalar | None]
    value: float | None
    time_ms: float | None
    runs: int
    winner: bool
    result: str | None = None
    """The id of its newest run that counts. None for a pool."""
    devices: int = 1
    """How many were pooled. With several, `device` is None and `value` their mean."""

    @property
    def is_within_noise(self) -> bool:
        """Of the best."""
        if self.difference is not None:
            return self.interval is not None and (self.difference_low or 0) <= 0 <= (
                self.difference_high or 0
            )
        return self.low is not None and self.low <= 1 <= (self.high or 1)
