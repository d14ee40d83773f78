"""Measurements, as workers report them, and results, as users read them."""

import reprlib
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from benchfleet_contract.base import Message, Name, Scalar, Text, TimeBound
from benchfleet_contract.budgets import BudgetCheck
from benchfleet_contract.conditions import RunConditions
from benchfleet_contract.gates import Gate
from benchfleet_contract.limits import MAX_COLD_STARTS, MAX_SAMPLES
from benchfleet_contract.metrics import FIELDS, LARGEST_VALUE, MAX_METRICS, MetricName, MetricValues, Value
from benchfleet_contract.profiles import Profile
from benchfleet_contract.redaction import redact

SHORTEST_MS, LONGEST_MS = 1e-30, 1e30
"""Sums, squares and ratios of times between these are finite. A shorter time is as good as zero."""

Milliseconds = Annotated[float, Field(ge=0, le=LONGEST_MS)]
ReportedMs = Annotated[float, Field(ge=0)]
"""Without an upper bound: the importers leave an impossible figure unread, in words of their own."""
_PartMs = Annotated[float, Field(ge=1e-9, le=LONGEST_MS)]
_Samples = Annotated[list[Value], Field(min_length=1, max_length=MAX_SAMPLES)]
PartName = Annotated[MetricName, Field(max_length=90)]
MAX_PARTS = 50


class Caveat(Message):
    """Something that a reader of the number should know."""

    code: str
    """It goes into the result's `warnings`."""
    message: str


QUANTISED = "quantised"
"""An `environment.model_precision`, beside f32, f16 and bf16."""

NO_ENERGY = "energy_missing"


def no_energy(reason: str) -> Caveat:
    return Caveat(code=NO_ENERGY, message=f"No energy was measured. {reason}")


def read_values(
    names: Iterable[str], given: Mapping[str, JsonValue] | str
) -> tuple[dict[str, float], list[Caveat]]:
    """The metrics that a function or command gave, and a caveat on the rest. Text says why it gave none."""
    values, problems = {}, []
    for name in names:
        if isinstance(given, str):
            problems.append(f"The metric {name} is missing: {given}.")
        elif name not in given:
            keys = ", ".join(ascii(key[:40]) for key in list(given)[:10]) or "none"
            problems.append(f"The metric {name} is missing: the keys given are {keys}.")
        elif isinstance(value := given[name], bool) or not isinstance(value, int | float):
            problems.append(f"The metric {name} is not a number, but {reprlib.repr(value)}.")
        elif not abs(value) <= LARGEST_VALUE:
            problems.append(f"The metric {name} is {'NaN' if value != value else 'infinite or too large'}.")
        else:
            values[name] = value
    return values, [Caveat(code="metric_missing", message=redact(" ".join(problems)))] if problems else []


ReferenceReading = tuple[Annotated[int, Field(ge=0, le=MAX_SAMPLES)], Annotated[float, Field(ge=0)]]
"""How many samples came before it, and its value, which is higher while the core is shared."""
ReferenceReadings = Annotated[list[ReferenceReading], Field(max_length=20_000)]


class Measurement(Message):
    """What one agent process measured."""

    backend: Name
    runtime_version: Text | None
    samples_ms: list[Milliseconds] = Field(min_length=1, max_length=MAX_SAMPLES)
    warmup_ms: list[Milliseconds] = Field([], max_length=MAX_SAMPLES)
    parts_ms: dict[PartName, list[_PartMs]] = Field({}, max_length=MAX_PARTS)
    """For a run of named parts, how long each took in each sample."""
    references: ReferenceReadings = []
    load_ms: Milliseconds | None = None
    first_run_ms: Milliseconds | None = None
    cold_starts_ms: list[Milliseconds] = Field([], max_length=MAX_COLD_STARTS)
    peak_memory_mb: float | None = None
    peak_gpu_memory_mb: float | None = None
    inputs_per_run: int | None = Field(None, ge=0, lt=2**63)
    """The batch size that really ran, where it is known."""
    items_per_run: float | None = Field(None, ge=0, le=1e30)
    """What `items_per_s` counts. For a model it is the batch size."""
    requests_per_run: int = Field(1, ge=1, le=2**20)
    """Where a run is several inferences at once, each with that many inputs and items."""
    runs_per_s: float | None = Field(None, gt=0, le=1e30)
    """With `concurrency`, those of all streams, by the wall clock."""
    metrics: dict[MetricName, Value] = Field({}, max_length=MAX_METRICS)
    """The values of those that its case declares."""
    metered: MetricValues = {}
    """What the device's meters gave."""
    cooldown_s: float
    conditions: RunConditions | None = None
    age_s: float = Field(0, ge=0)
    """How long before this report the run ended. The coordinator's clock dates it, not the worker's."""
    environment: dict[str, JsonValue] = {}
    """Always `os` and `hardware`; where known `driver`, `agent`, `shapes`, `nodes`, `cpu_fallback_nodes`."""
    caveats: list[Caveat] = []
    profile: Profile | None = None
    final: bool = True
    """False for a try that a later one in the same attempt replaced."""
    sustained_phase: Literal["burst", "steady"] | None = None
    """The part of a sustained run that the samples are from."""
    side: Literal["A", "B"] | None = None
    """In a paired comparison, where each side's nth measurement belongs to the nth pair."""

    @model_validator(mode="after")
    def _parts_match_samples(self) -> Self:
        if any(len(times) != len(self.samples_ms) for times in self.parts_ms.values()):
            raise ValueError("each part needs a time for each sample")
        return self


class Figures(Message):
    """A result's numbers, wherever it comes from. What is not known is None."""

    iterations: int | None = Field(None, ge=0, lt=2**63)
    samples_ms: list[ReportedMs] | None = Field(None, max_length=MAX_SAMPLES)
    """In a listing, None unless samples were asked for."""
    mean_ms: ReportedMs | None = None
    median_ms: ReportedMs | None = None
    min_ms: ReportedMs | None = None
    max_ms: ReportedMs | None = None
    p90_ms: ReportedMs | None = None
    p99_ms: ReportedMs | None = None
    stdev_ms: ReportedMs | None = None
    load_ms: ReportedMs | None = None
    first_run_ms: ReportedMs | None = None
    peak_memory_mb: float | None = None
    items_per_s: float | None = None
    cooldown_s: float | None = None
    per_input_ms: ReportedMs | None = None
    peak_gpu_memory_mb: float | None = None
    warmup_ms: list[ReportedMs] | None = Field(None, max_length=MAX_SAMPLES)
    metrics: MetricValues = Field(default_factory=dict)
    """One that wasn't measured is absent."""
    metric_samples: dict[MetricName, _Samples] | None = Field(None, max_length=MAX_METRICS)
    """Of the metrics that are a median of several. In a listing, None unless samples were asked for."""

    def value(self, metric: str) -> float | None:
        if metric in FIELDS:
            field: float | None = getattr(self, metric)
            return field
        return self.metrics[metric].value if metric in self.metrics else None


SAMPLE_FIELDS = ("samples_ms", "warmup_ms", "metric_samples")
SINGLE_FIGURES = [name for name in Figures.model_fields if name not in (*SAMPLE_FIELDS, "metrics")]


class _Heading(Message):
    """A base of its own, so that these fields lead in JSON and CSV."""

    id: str
    name: str
    params: dict[str, Scalar]
    device: str | None
    runtime: str | None
    runtime_version: str | None
    backend: str | None
    source: str
    """`measured`, or the tool whose report was imported or printed by a `command`."""
    measured_at: datetime | None
    labels: dict[str, str]


class Result(Figures, _Heading):
    validity: str
    warnings: list[str]
    environment: dict[str, JsonValue]
    caveats: list[Caveat]
    model_source: str | None
    model_sha256: str | None
    sweep: str | None
    job: str | None
    purpose: str
    final: bool
    excluded: bool = False
    import_id: str | None = None
    profile: Profile | None = None
    """None unless the run was profiled, and profiles or samples were asked for."""
    conditions: RunConditions | None = None
    series: str | None = None
    """The same for results that are comparable over time. Exports carry it. None until it is stored."""
    project: str | None = None
    submitter: str | None = None
    """Who ran or imported it."""
    device_labels: dict[str, str] = {}
    """As they were when the result was stored."""
    budgets: list[BudgetCheck] | None = None
    gate: Gate | None = None
    """The worst of its budgets'. None if it had none."""


class ResultQuery(Message):
    """Filters on results. All that are given must hold."""

    name: str | None = None
    """A glob."""
    project: str | None = None
    device: list[str] = []
    """Selectors; one must match."""
    label: list[str] = []
    """Each `KEY=VALUE`."""
    runtime: str | None = None
    runtime_version: str | None = None
    backend: str | None = None
    param: list[str] = []
    """Each `KEY=VALUE`."""
    since: TimeBound | None = None
    until: TimeBound | None = None
    """Before this time."""
    metric: MetricName | None = None
    """Only results that have it. A comparison compares it, in place of time."""
    import_id: str | None = None
    series: list[str] = []
    """Series' ids; one must match."""
    latest: bool = False
    """Only the newest match in each series."""
    excluded: bool = False
    """Also list excluded results."""
    sweep: str | None = None
    samples: bool = False
    profile: bool = False
    """Include profiles, as `samples` also does."""
    every_try: bool = False
    """Also list replaced tries, health checks and confirmations."""
