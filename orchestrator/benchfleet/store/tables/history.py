"""Results, their series, and corrections to them."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, false, text

from benchfleet.store.columns import RowId
from benchfleet.store.rows import Row
from benchfleet.store.tables.base import column, table
from benchfleet_contract.base import Scalar


class SeriesRow(Row):
    id: int = column(primary_key=True)
    # The public id. It is given once, and stays when the series is renamed or moved.
    uid: str = column(server_default="", unique=True, index=True)
    # `Identity.key` of the columns below.
    key: str = column(unique=True)
    project: str = column(server_default="", index=True)
    name: str = column(index=True)
    runtime: str | None
    backend: str | None
    params: dict[str, Scalar]
    device_id: int | None = column(ForeignKey("devices.id"), index=True)
    branch: str | None
    # The time of the earliest result to come or go since it was last searched for steps.
    stale_since: datetime | None = column(index=True)
    # Goes up with every such change, so that a search can tell that it was overtaken.
    revision: int = column(type_=RowId, server_default="0")


series = table("series", SeriesRow)


class OfSeries(Row):
    """What a query adds to a result or an alert, to say whose it is."""

    project: str
    name: str
    runtime: str | None
    backend: str | None
    params: dict[str, Scalar]
    device: str | None


# A result names its sweep and job as text, so it can outlive them or move to another database.
class ResultRow(Row):
    id: int = column(primary_key=True)
    uid: str = column(unique=True)
    series_id: int = column(ForeignKey("series.id"))
    source: str
    purpose: str
    final: bool
    # Left out of history, comparisons and alerts, until someone includes it again.
    excluded: bool
    # Then only an admin may include it again.
    excluded_by_admin: bool = column(server_default=false())
    submitter: str | None
    # The worker's and the user's, when the result was stored.
    device_labels: dict[str, str] = column(server_default="{}")
    import_id: str | None
    # The import of an export that brought it here. `import_id` stays what it was in the other database.
    restored_by: str | None = column(index=True)
    sweep: str | None
    job_number: int | None
    # NULL when an imported report has no date. `ordered_at` is then the time it was stored.
    measured_at: datetime | None
    ordered_at: datetime
    runtime_version: str | None
    model_source: str | None
    model_sha256: str | None
    iterations: int | None = column(type_=RowId)
    mean_ms: float | None
    median_ms: float | None
    min_ms: float | None
    max_ms: float | None
    p90_ms: float | None
    p99_ms: float | None
    stdev_ms: float | None
    per_input_ms: float | None
    items_per_s: float | None
    load_ms: float | None
    first_run_ms: float | None
    peak_memory_mb: float | None
    peak_gpu_memory_mb: float | None
    # The value of each metric that has no column, by its name.
    metrics: dict[str, float] | None
    cooldown_s: float | None
    conditions: dict[str, Any] | None
    validity: str
    caveats: list[dict[str, Any]]
    environment: dict[str, Any]
    # Its case's budgets as it met them, and the worst of those. NULL if it had none.
    budgets: list[dict[str, Any]] | None
    gate: str | None


# Spelt out, since a partial index serves no query whose value is a parameter.
IS_SUSPECT = text("validity = 'suspect'")

results = table(
    "results",
    ResultRow,
    Index(None, "ordered_at", "id"),
    Index(None, "series_id", "ordered_at", "id"),
    Index(None, "sweep", "job_number", "id"),
    Index(None, "import_id", "ordered_at", "id"),
    Index(
        "ix_results_suspect",
        "sweep",
        "job_number",
        "final",
        sqlite_where=IS_SUSPECT,
        postgresql_where=IS_SUSPECT,
    ),
)


# Those that are not built in.
class MetricRow(Row):
    name: str = column(primary_key=True)
    unit: str
    better: str


metrics = table("metrics", MetricRow)


class ResultLabelRow(Row):
    result_id: int = column(ForeignKey("results.id"), primary_key=True)
    key: str = column(primary_key=True)
    value: str
    # The result's, so that a label's results can be read in time order.
    ordered_at: datetime


result_labels = table("result_labels", ResultLabelRow, Index(None, "key", "value", "ordered_at", "result_id"))


# Apart from `results`, so that listings don't read them.
class ResultSampleRow(Row):
    result_id: int = column(ForeignKey("results.id"), primary_key=True)
    samples_ms: list[float]
    warmup_ms: list[float]
    metric_samples: dict[str, list[float]] | None


result_samples = table("result_samples", ResultSampleRow)


class ResultProfileRow(Row):
    result_id: int = column(ForeignKey("results.id"), primary_key=True)
    operators: list[dict[str, Any]]


result_profiles = table("result_profiles", ResultProfileRow)


# Who corrected the history, and why.
class EditRow(Row):
    id: int = column(primary_key=True)
    at: datetime
    by: str
    action: str
    # In words, since what it names may be gone.
    subject: str
    reason: str | None


edits = table("edits", EditRow)
