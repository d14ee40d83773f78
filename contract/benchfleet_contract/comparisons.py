"""Cases set side by side."""

from benchfleet_contract.base import Message, Scalar
from benchfleet_contract.results import ResultQuery


class CompareQuery(ResultQuery):
    """Each side is a sweep's id or `KEY=VALUE` filters joined by commas. The other filters hold for both."""

    base: str
    head: str


class RankQuery(ResultQuery):
    of: str
    """Written like one side of a comparison."""
    by: list[str]


class _Ratio(Message):
    name: str | None
    params: dict[str, Scalar]
    device: str | None
    runtime: str | None
    backend: str | None
    branch: str | None
    statistic: str | None
    """The field of a result that the times are taken from."""
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    """A 95% interval of the ratio. None when nothing shows how much runs vary."""
    interval_from: str | None = None
    """`repeats` or `history`."""
    suspect: bool = False
    note: str | None = None


class Comparison(_Ratio):
    """One case, with HEAD's time over BASE's. It is named as HEAD has it, if HEAD has it."""

    differs: dict[str, tuple[Scalar | None, Scalar | None]] = {}
    """BASE's and HEAD's value of whatever sets them apart, such as `device`."""
    base_ms: float | None = None
    head_ms: float | None = None
    base_runs: int = 0
    head_runs: int = 0
    verdict: str
    """`slower`, `faster`, `unsure`, `base only`, `head only` or `incomparable`."""

    def fails_above(self, percent: float) -> bool:
        # Rounded, so that 105 over 100 is not above 5%.
        too_slow = self.ratio is not None and round((self.ratio - 1) * 100, 9) > percent
        return too_slow and (self.low is None or self.low > 1)


class Standing(_Ratio):
    """One variant of one case, with its time over the fastest variant's."""

    case: dict[str, Scalar]
    variant: dict[str, Scalar | None]
    time_ms: float | None
    runs: int
    winner: bool
