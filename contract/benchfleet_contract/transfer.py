"""Results on their way into a database or out of one."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from benchfleet_contract.alerts import Alert, AlertState, Threshold
from benchfleet_contract.base import (
    PRINTABLE,
    Labels,
    LabelValue,
    Message,
    Moment,
    Name,
    Request,
    Scalar,
    Text,
)
from benchfleet_contract.budgets import MAX_BUDGETS, BudgetCheck
from benchfleet_contract.conditions import RunConditions
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.edits import Selection
from benchfleet_contract.gates import Gate
from benchfleet_contract.metrics import MetricName, Unit, Value
from benchfleet_contract.profiles import Profile
from benchfleet_contract.results import LONGEST_MS, SHORTEST_MS, Caveat, Figures

OWN_TOOL = "benchfleet"
MAX_BATCH_ROWS = 2000
MAX_BATCH_SAMPLES = 100_000
"""A batch ends with the result that takes it past this many."""
SAMPLES_PER_OPERATOR = 10
"""What a row of a profile counts for."""

# A setting's prefix and its name, as in `shape.INPUT`.
_ParamName = Annotated[str, StringConstraints(min_length=1, max_length=2100, pattern=PRINTABLE)]
# With room for the number that tells namesakes apart.
_DeviceName = Annotated[str, StringConstraints(min_length=1, max_length=210, pattern=PRINTABLE)]
_Level = Annotated[float, Field(ge=SHORTEST_MS / 2, le=LONGEST_MS * 2)]


class _Heading(Message):
    """A base of its own, so that these fields lead in an export."""

    name: Annotated[Text, Field(min_length=1)]
    params: dict[_ParamName, Scalar] = Field(default_factory=dict)
    device: _DeviceName | None = None
    runtime: Name | None = None
    runtime_version: Text | None = None
    backend: Name | None = None
    source: Name
    measured_at: Moment | None = None
    labels: Labels = Field(default_factory=dict)


class Draft(Figures, _Heading):
    """A result, but for its id."""

    conditions: RunConditions | None = None
    validity: Literal["valid", "suspect", "unknown"] = "unknown"
    environment: dict[str, JsonValue] = Field(default_factory=dict)
    caveats: list[Caveat] = Field(default_factory=list)
    profile: Profile | None = None
    model_source: str | None = None
    model_sha256: Name | None = None
    sweep: Name | None = None
    job: Annotated[str, StringConstraints(pattern=r"^\w+\.[0-9]{1,9}$")] | None = None
    purpose: Name = "user"
    final: bool = True
    excluded: bool = False
    import_id: Name | None = None
    device_key: Name | None = None
    ordered_at: Moment | None = None
    """The place in history of a result without a date."""


class Entry(Draft):
    id: Name
    """A database that has this id already leaves the entry out."""
    series: Name | None = None
    project: Name | None = None
    submitter: Text | None = None
    device_labels: dict[Name, LabelValue] | None = None
    """None for those that the device has when the entry is stored."""
    budgets: list[BudgetCheck] | None = Field(None, max_length=MAX_BUDGETS)
    gate: Gate | None = None
    excluded_by_admin: bool = False
    """Then only an admin may include it again."""


class ImportOptions(Request):
    device: Name | None = None
    """In place of any that the file names."""
    labels: Labels = {}
    tool: str | None = None
    name: Name | None = None
    """For a report that names no benchmark."""
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    params: Sequence[str] = ()
    """A CSV's columns that change the work, so that each value has its own series."""
    label_columns: Sequence[str] = ()
    """A CSV's columns that don't."""
    metrics: Sequence[str] = ()
    """A CSV's columns that were measured, each as NAME[:lower|higher[:UNIT]]."""
    project: Name | None = None


class Import(Message):
    """One file's import."""

    id: Name
    file: Text
    tool: Name
    project: Name | None = None
    imported_by: Text
    imported_at: Moment
    added: int = Field(ge=0, lt=2**63)
    content: Name | None = None
    """A hash of the file's text."""
    lineage: Name | None = None
    """The same for a file as it grows or is renamed."""


class ListedImport(Import):
    excluded: int


class CarriedDevice(Message):
    key: Name
    name: _DeviceName
    kind: DeviceKind
    model: str | None = None
    drained: bool = False
    facts: dict[str, str] = {}
    worker_labels: Labels = {}
    labels: dict[Name, LabelValue] = {}
    """Each change is within the limit on labels, but changes add up."""
    retired_at: Moment | None = None
    retired_by: Name | None = None
    retired_reason: Text | None = None
    replaced_by: Name | None = None
    former_names: list[_DeviceName] = []

    @model_validator(mode="after")
    def _is_retired_if_replaced(self) -> Self:
        if self.replaced_by and (self.retired_at is None or self.replaced_by == self.key):
            raise ValueError("a replaced device needs retired_at, and another device's key in replaced_by")
        return self


class CarriedDecision(Message):
    """What a person last made of an incident."""

    decision: AlertState
    triaged_by: Text | None = None
    triaged_at: Moment | None = None


class CarriedAlert(Alert):
    id: Name
    changed_at: Moment
    reached_at: Moment | None = None
    found_at: Moment
    metric: MetricName
    unit: Unit
    before: Value
    after: Value
    statistic: Literal["median_ms", "mean_ms", "min_ms", "p90_ms", "p99_ms", "max_ms"] | None
    before_ms: _Level | None = None
    after_ms: _Level | None = None
    incident: Name | None = None
    """Its own, which for a step back is not the one that it ends."""
    of_incident: CarriedDecision | None = None
    pool: Name | None = None
    """Set for a series' part in a step that only many series show together."""
    triaged_by: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_of_time_unless_it_says(cls, given: Any) -> Any:
        """An export from before metrics has only the fields of a time."""
        if not isinstance(given, dict) or "metric" in given:
            return given
        change = given.get("change_pct")
        levels = {"before": given.get("before_ms"), "after": given.get("after_ms")}
        worse = isinstance(change, int | float) and change > 0
        return {**given, **levels, "metric": given.get("statistic"), "unit": "ms", "worse": worse}

    @model_validator(mode="after")
    def _is_a_step(self) -> Self:
        if self.before == self.after:
            raise ValueError("an alert's before and after must differ")
        is_rerun = self.confirmation and self.confirmation.state == "confirmed"
        if (self.statistic or is_rerun) and min(self.before, self.after) < SHORTEST_MS / 2:
            raise ValueError("before and after must be positive, for a time or a confirmed alert")
        if self.statistic not in (None, self.metric):
            raise ValueError("an alert's statistic must be its metric")
        return self


class CarriedSchedule(Message):
    name: Name
    cron: Text
    timezone: Text
    project: Name | None = None
    file: Text | None = None
    submitter: Text
    role: Literal["owner", "admin", "submit"] = "submit"
    sweep: dict[str, JsonValue] | None = None
    """None if it holds a secret. It is read on arrival, since its runtime may be a plug-in's."""


class LabMetadata(Message):
    """What an export holds besides results."""

    devices: list[CarriedDevice] = []
    imports: list[Import] = []
    thresholds: list[Threshold] = []
    alerts: list[CarriedAlert] = []
    schedules: list[CarriedSchedule] = []


class Origin(Message):
    """What a file is known by. An undated result repeats only one from the same file."""

    content: Name
    """A hash of all its text."""
    path: Text | None = None
    """Absolute. A pipe has none."""


class Receipt(Message):
    import_id: str | None
    """None until a batch of the file has added something, or met an import that was interrupted."""
    added: int
    completed: int = 0
    projects: list[str] = []
    """Those that hold the file's known results, so far."""
    elsewhere: list[str] = []


class ImportSummary(Message):
    id: str | None
    """None if nothing was added."""
    file: str
    tool: str
    added: int
    known: int
    """Results that the database had already."""
    unread: int
    tool_errors: int
    """Cases that the report itself marks as failed."""
    completed: int = 0
    """Of the known results, those that got their samples, profile or metrics."""
    elsewhere: list[str] = []
    """The projects, other than this import's, that hold known results."""
    notes: list[str] = []
    """What became of an export's schedules."""


class Exclusion(Selection):
    excluded: bool = True


class ExclusionCount(Message):
    matched: int
    changed: int
