"""The schema. A change here needs a migration; a test holds the two together."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from benchfleet.store.columns import RowId, UtcTime

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _unique_where(name: str, column: str, condition: str) -> Index:
    return Index(name, column, unique=True, sqlite_where=text(condition), postgresql_where=text(condition))


tokens = Table(
    "tokens",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("sha256", Text, nullable=False, unique=True),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
    _unique_where("one_valid_token_per_name", "name", "revoked_at IS NULL"),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    # NULL for a worker inside the coordinator's own process.
    Column("token_id", RowId, ForeignKey("tokens.id")),
    Column("version", Text, nullable=False),
    Column("runs_code_of", Text, nullable=False),
    Column("seen_at", UtcTime, nullable=False),
    Column("alive_until", UtcTime, nullable=False),
)

devices = Table(
    "devices",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("model", Text),
    Column("worker", Text, ForeignKey("workers.name"), index=True),
    # As its worker last reported it: online, offline or unauthorized.
    Column("state", Text, nullable=False),
    Column("remedy", Text),
    Column("drained", Boolean, nullable=False),
    Column("offers", JSON, nullable=False),
    Column("claims", JSON, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("worker_labels", JSON, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("temperature_c", Double),
    Column("battery_pct", Double),
)

# The parties between whom devices are shared fairly: submitters, and each embedded run.
shares = Table(
    "shares",
    metadata,
    Column("name", Text, primary_key=True),
    Column("last_started_at", UtcTime),
    # An embedded run renews this while it is there to run the share's jobs.
    Column("attended_until", UtcTime),
)

# One share's jobs that the same devices may take. A decision looks only at the head of each lane,
# so its cost doesn't grow with the queue.
lanes = Table(
    "lanes",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("share", Text, ForeignKey("shares.name"), nullable=False),
    Column("target", JSON, nullable=False),
    # False once it has no queued or running job.
    Column("open", Boolean, nullable=False, index=True),
)

lane_devices = Table(
    "lane_devices",
    metadata,
    Column("lane_id", RowId, ForeignKey("lanes.id"), primary_key=True),
    Column("device_id", RowId, ForeignKey("devices.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("backend", Text, nullable=False),
)

sweeps = Table(
    "sweeps",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("submitter", Text, nullable=False),
    Column("from_owner", Boolean, nullable=False),
    Column("share", Text, ForeignKey("shares.name"), nullable=False),
    Column("request_id", Text),
    Column("created_at", UtcTime, nullable=False),
    UniqueConstraint("submitter", "request_id"),
)

# queued -> running: an attempt is sent.   running -> queued: a fault of the lab, with tries left.
# running -> succeeded or failed.   queued or running -> cancelled.   failed or cancelled -> queued: a retry.
# A job that can't run on its device is born skipped.
jobs = Table(
    "jobs",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("sweep_id", RowId, ForeignKey("sweeps.id"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("phase", Text),
    Column("priority", Integer, nullable=False),
    Column("lane_id", RowId, ForeignKey("lanes.id")),
    # False when any of several devices may take it; device_id is then the last one that did.
    Column("pinned", Boolean, nullable=False),
    Column("device_id", RowId, ForeignKey("devices.id")),
    Column("name", Text, nullable=False),
    Column("runtime", Text, nullable=False),
    Column("backend", Text),
    Column("params", JSON, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("spec", JSON, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("lab_faults", Integer, nullable=False),
    Column("error", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("finished_at", UtcTime),
    UniqueConstraint("sweep_id", "number"),
    Index(None, "sweep_id", "state"),
)
Index("ix_jobs_lane_order", jobs.c.lane_id, jobs.c.state, jobs.c.priority.desc(), jobs.c.id)

# An attempt is live until ended_at is set. A cancelled job's attempt is abandoned, but stays live, and so
# keeps its device, until the worker has stopped it or its lease runs out.
attempts = Table(
    "attempts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("job_id", RowId, ForeignKey("jobs.id"), nullable=False, index=True),
    Column("device_id", RowId, ForeignKey("devices.id"), nullable=False),
    Column("worker", Text, ForeignKey("workers.name"), nullable=False),
    Column("backend", Text, nullable=False),
    Column("abandoned", Boolean, nullable=False),
    Column("sent_at", UtcTime, nullable=False),
    Column("started_at", UtcTime),
    Column("lease_until", UtcTime, nullable=False),
    Column("ended_at", UtcTime),
    # The worker's outcome, or `lost`.
    Column("status", Text),
    Column("log", Text),
    _unique_where("one_live_attempt_per_device", "device_id", "ended_at IS NULL"),
    _unique_where("one_live_attempt_per_job", "job_id", "ended_at IS NULL AND NOT abandoned"),
)

job_events = Table(
    "job_events",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("sweep_id", RowId, ForeignKey("sweeps.id"), nullable=False),
    Column("job_id", RowId, ForeignKey("jobs.id"), nullable=False, index=True),
    Column("device_id", RowId, ForeignKey("devices.id")),
    Column("at", UtcTime, nullable=False),
    Column("phase", Text, nullable=False),
    Column("detail", Text),
    Index(None, "sweep_id", "id"),
)

series = Table(
    "series",
    metadata,
    Column("id", RowId, primary_key=True),
    # A hash of the columns below.
    Column("key", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False, index=True),
    Column("runtime", Text),
    Column("backend", Text),
    Column("params", JSON, nullable=False),
    Column("device_id", RowId, ForeignKey("devices.id"), index=True),
    Column("branch", Text),
)

# A result names its sweep and job as text, so it can outlive them or move to another database.
results = Table(
    "results",
    metadata,
    Column("id", RowId, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    Column("series_id", RowId, ForeignKey("series.id"), nullable=False),
    Column("source", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("final", Boolean, nullable=False),
    Column("sweep", Text),
    Column("job_number", Integer),
    # NULL when an imported report has no date. `ordered_at` is then the time it was stored.
    Column("measured_at", UtcTime),
    Column("ordered_at", UtcTime, nullable=False),
    Column("runtime_version", Text),
    Column("model_source", Text),
    Column("model_sha256", Text),
    Column("iterations", RowId),
    Column("mean_ms", Double),
    Column("median_ms", Double),
    Column("min_ms", Double),
    Column("max_ms", Double),
    Column("p90_ms", Double),
    Column("p99_ms", Double),
    Column("stdev_ms", Double),
    Column("per_input_ms", Double),
    Column("items_per_s", Double),
    Column("load_ms", Double),
    Column("first_run_ms", Double),
    Column("peak_memory_mb", Double),
    Column("peak_gpu_memory_mb", Double),
    Column("cooldown_s", Double),
    Column("validity", Text, nullable=False),
    Column("caveats", JSON, nullable=False),
    Column("environment", JSON, nullable=False),
    Index(None, "ordered_at", "id"),
    Index(None, "series_id", "ordered_at", "id"),
    Index(None, "sweep", "job_number", "id"),
)

result_labels = Table(
    "result_labels",
    metadata,
    Column("result_id", RowId, ForeignKey("results.id"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
    Index(None, "key", "value", "result_id"),
)

# Apart from `results`, so that listings don't read them.
result_samples = Table(
    "result_samples",
    metadata,
    Column("result_id", RowId, ForeignKey("results.id"), primary_key=True),
    Column("samples_ms", JSON, nullable=False),
    Column("warmup_ms", JSON, nullable=False),
)
