"""Alerts, which are steps in a series' metrics, and the incidents that they make up."""

from datetime import datetime
from typing import Literal, TypeAlias

from pydantic import ConfigDict, Field

from benchfleet_contract.base import Message, Name, Request, Scalar, TimeBound
from benchfleet_contract.metrics import MetricName

TIME = "median_ms"
"""To a threshold or a filter it is a series' time, even one that has no median."""
COMMIT, REPOSITORY = "commit", "repository"
"""The labels that say what a result was built from."""

AlertState: TypeAlias = Literal["open", "acknowledged", "dismissed"]
IncidentState: TypeAlias = Literal["open", "acknowledged", "dismissed", "closed"]
Cause: TypeAlias = Literal["model", "files", "inputs", "shapes", "runtime", "device"]


class Difference(Message):
    what: str
    """Such as `model`, `inputs`, `shapes`, `runtime`, `driver` or `os`."""
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.what} {self.before} -> {self.after}"


class Commits(Message):
    """The label `commit` of the results either side of a step."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    from_: str = Field(alias="from")
    to: str

    def __str__(self) -> str:
        return "..".join(each[:12] if len(each) in (40, 64) else each for each in (self.from_, self.to))


class Check(Message):
    """One rerun of before against after, in which one thing differs."""

    what: Cause
    jobs: list[str]
    verdict: str | None = None
    """One of a pair's verdicts, or `failed`. None until its jobs have ended."""
    ratio: float | None = None
    """After's value over before's. `low` and `high` are its 95% interval."""
    low: float | None = None
    high: float | None = None
    note: str | None = None
    """Why it has no ratio."""
    before_ms: float | None = None
    """The level of the side that `ratio` is taken over, if that is a time."""
    suspect: bool = False
    """Most runs of a side were disturbed, so the ratio may be far off."""

    def __str__(self) -> str:
        if self.ratio is None or self.low is None or self.high is None:
            return f"{self.what} {self.verdict or 'pending'}"
        mark = "; suspect runs, so the size may be far off" if self.suspect else ""
        return f"{self.what} {self.ratio:.2f}x ({self.low:.2f} to {self.high:.2f}{mark})"


class Confirmation(Message):
    state: Literal["pending", "confirmed", "noise", "inconclusive"]
    started_at: datetime
    checks: list[Check] = []
    sweep: str | None = None
    """That of the latest checks."""
    reason: str | None = None
    """Why it is inconclusive."""

    def __str__(self) -> str:
        detail = self.reason or ", ".join(str(check) for check in self.checks if check.verdict)
        return f"{self.state}: {detail}" if detail else self.state


class OperatorChange(Message):
    name: str | None
    """The node's. None for several nodes that could be matched only by their type."""
    op_type: str
    before_ms: float | None
    """For one inference. None for a node that is new, as `after_ms` is for one that has gone."""
    after_ms: float | None
    change_ms: float

    def __str__(self) -> str:
        remark = "new, " if self.before_ms is None else "gone, " if self.after_ms is None else ""
        return f"{self.op_type} {self.name or 'nodes'} ({remark}{self.change_ms:+.3g} ms)"


class Alert(Message):
    id: str
    project: str | None = None
    name: str
    params: dict[str, Scalar]
    device: str | None
    runtime: str | None
    backend: str | None
    branch: str | None
    changed_at: datetime
    """The time of the first result at the new level, or of the first in a drift."""
    kind: Literal["step", "drift"] = "step"
    reached_at: datetime | None = None
    """When a drift came to `after`."""
    metric: str
    unit: str
    before: float
    after: float
    worse: bool
    change_pct: float | None
    """A rise is positive. None for a step from zero."""
    state: AlertState
    cause: str | None
    """A `Cause`: the one confirmed, and short of that the only one that changed."""
    changes: list[Difference]
    statistic: str | None
    """`metric`, if that stands for the series' time."""
    before_ms: float | None = None
    after_ms: float | None = None
    """`before` and `after`, if they are in ms."""
    before_result: str
    after_result: str
    found_at: datetime
    supported: bool
    """False for an acknowledged or dismissed alert whose step is no longer found."""
    suspect: bool = False
    """A result beside the step is suspect. Once the alert is confirmed, its size is that of the reruns."""
    confirmation: Confirmation | None = None
    """None for an alert that has not been rerun."""
    operators: list[OperatorChange] = []
    """Those that moved most in the step's direction."""
    incident: str | None = None
    """The id of the incident that it is part of, or whose end it is."""
    triaged_by: str | None = None
    """Who last set its state."""
    commits: Commits | None = None
    commits_url: str | None = None
    bisect: str | None = None
    """The command that looks for the commit."""

    @property
    def change(self) -> str:
        return f"{self.after - self.before:+.4g}" if self.change_pct is None else f"{self.change_pct:+.1f}%"

    @property
    def direction(self) -> str:
        return (("faster", "slower") if self.statistic else ("better", "worse"))[self.worse]

    @property
    def headline(self) -> str:
        change = self.change + " drift" * (self.kind == "drift")
        return change if self.statistic else f"{self.metric} {change}, {self.direction}"


class Incident(Message):
    id: str
    state: IncidentState
    cause: str | None
    """A `Cause`: the one confirmed, and short of that the only one that its alerts share."""
    changed_at: datetime
    alerts: list[str]
    """The largest step first. Empty if no series shows the step alone."""
    commits: Commits | None
    commits_url: str | None = None
    bisect: str | None = None
    kind: str = "step"
    worse: bool
    metrics: list[str]
    """The one that most series show first."""
    change_pct: float | None
    """The median over its series, in the first of `metrics`."""
    series: int
    """How many are affected."""
    affected: dict[str, list[str]]
    """Their projects, names, devices, runtimes, backends and branches."""
    common: dict[str, str]
    """Those of the above, and the params, that all of them share."""
    changes: list[Difference]
    """What changed in most of them."""
    spared: dict[str, list[str]] | None = None
    """Names, devices and so on that ran then and didn't move. A listing has it for its latest few."""
    confirmations: dict[str, int] = {}
    """How many of its alerts' reruns are in each state."""
    returned: int = 0
    """How many of its series are back at their old level."""
    returns: list[str] = []
    """The alerts of those steps back."""
    closed_at: datetime | None = None
    triaged_by: str | None = None
    triaged_at: datetime | None = None

    @property
    def differing(self) -> dict[str, list[str]]:
        return {key: values for key, values in self.affected.items() if key not in self.common}

    @property
    def headline(self) -> str:
        change = "" if self.change_pct is None else f"{self.change_pct:+.1f}% "
        change += "drift, " * (self.kind == "drift")
        if self.metrics[0] == TIME:
            return change + ("faster", "slower")[self.worse]
        return f"{self.metrics[0]} {change}{('better', 'worse')[self.worse]}"


class AlertQuery(Message):
    name: str | None = None
    """A glob."""
    project: str | None = None
    device: list[str] = []
    """Selectors; one must match."""
    metric: MetricName | None = None
    state: AlertState | None = None
    since: TimeBound | None = None
    incident: Name | None = None
    series: list[str] = []
    """Series' ids; one must match."""


class IncidentQuery(Message):
    """An incident matches if one of its series does."""

    name: str | None = None
    project: str | None = None
    device: list[str] = []
    metric: MetricName | None = None
    state: IncidentState | None = None
    since: TimeBound | None = None


class AlertChange(Request):
    ids: list[Name] = Field(min_length=1, max_length=10_000)
    state: AlertState


class ConfirmationRequest(Request):
    ids: list[Name] = Field([], max_length=10_000)
    """With none, the alerts that `serve` would rerun unasked."""
    again: bool = False
    """Start afresh on those of `ids` whose confirmation has ended."""


class Threshold(Request):
    name: Name
    """A glob on benchmarks' names."""
    metric: MetricName = TIME
    min_change_pct: float = Field(ge=0)


class Delivery(Message):
    service: str
    delivered: bool
