"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "r0001"
down_revision = None

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "alert_thresholds",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("min_change_pct", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_alert_thresholds"),
    )
    op.create_table(
        "imports",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("imported_by", sa.Text(), nullable=False),
        sa.Column("imported_at", TIME, nullable=False),
        sa.Column("added", ROW_ID, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_imports"),
        sa.UniqueConstraint("uid", name="uq_imports_uid"),
    )
    op.create_table(
        "notices",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("delivered_to", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_notices"),
        sa.UniqueConstraint("key", name="uq_notices_key"),
    )
    op.create_index("ix_notices_due_at", "notices", ["due_at"])
    op.create_table(
        "shares",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("last_started_at", TIME, nullable=True),
        sa.Column("attended_until", TIME, nullable=True),
        sa.PrimaryKeyConstraint("name", name="pk_shares"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("revoked_at", TIME, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("sha256", name="uq_tokens_sha256"),
    )
    op.create_index(
        "one_valid_token_per_name",
        "tokens",
        ["name"],
        unique=True,
        sqlite_where=sa.text("revoked_at IS NULL"),
        postgresql_where=sa.text("revoked_at IS NULL"),
    )
    op.create_table(
        "lanes",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("share", sa.Text(), nullable=False),
        sa.Column("target", sa.JSON(), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["share"], ["shares.name"], name="fk_lanes_share"),
        sa.PrimaryKeyConstraint("id", name="pk_lanes"),
        sa.UniqueConstraint("key", name="uq_lanes_key"),
    )
    op.create_index("ix_lanes_open", "lanes", ["open"])
    op.create_table(
        "schedules",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("file", sa.Text(), nullable=True),
        sa.Column("submitter", sa.Text(), nullable=False),
        sa.Column("token_id", ROW_ID, nullable=True),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("next_due_at", TIME, nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("removed_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], name="fk_schedules_token_id"),
        sa.PrimaryKeyConstraint("id", name="pk_schedules"),
    )
    op.create_index(
        "one_schedule_per_name",
        "schedules",
        ["name"],
        unique=True,
        sqlite_where=sa.text("removed_at IS NULL"),
        postgresql_where=sa.text("removed_at IS NULL"),
    )
    op.create_table(
        "sessions",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("token_id", ROW_ID, nullable=False),
        sa.Column("expires_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], name="fk_sessions_token_id"),
        sa.PrimaryKeyConstraint("sha256", name="pk_sessions"),
    )
    op.create_table(
        "sweeps",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("submitter", sa.Text(), nullable=False),
        sa.Column("from_owner", sa.Boolean(), nullable=False),
        sa.Column("share", sa.Text(), nullable=False),
        sa.Column("request_id", sa.Text(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["share"], ["shares.name"], name="fk_sweeps_share"),
        sa.PrimaryKeyConstraint("id", name="pk_sweeps"),
        sa.UniqueConstraint("submitter", "request_id", name="uq_sweeps_submitter_request_id"),
        sa.UniqueConstraint("uid", name="uq_sweeps_uid"),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("token_id", ROW_ID, nullable=True),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("runs_code_of", sa.Text(), nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.Column("alive_until", TIME, nullable=False),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], name="fk_workers_token_id"),
        sa.PrimaryKeyConstraint("name", name="pk_workers"),
    )
    op.create_table(
        "devices",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("remedy", sa.Text(), nullable=True),
        sa.Column("drained", sa.Boolean(), nullable=False),
        sa.Column("offers", sa.JSON(), nullable=False),
        sa.Column("claims", sa.JSON(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("worker_labels", sa.JSON(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("temperature_c", sa.Double(), nullable=True),
        sa.Column("battery_pct", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["worker"], ["workers.name"], name="fk_devices_worker"),
        sa.PrimaryKeyConstraint("id", name="pk_devices"),
        sa.UniqueConstraint("key", name="uq_devices_key"),
        sa.UniqueConstraint("name", name="uq_devices_name"),
    )
    op.create_index("ix_devices_kind", "devices", ["kind"])
    op.create_index("ix_devices_worker", "devices", ["worker"])
    op.create_table(
        "firings",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("schedule_id", ROW_ID, nullable=False),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("at", TIME, nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("sweep_id", ROW_ID, nullable=True),
        sa.Column("reported", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["schedule_id"], ["schedules.id"], name="fk_firings_schedule_id"),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], name="fk_firings_sweep_id"),
        sa.PrimaryKeyConstraint("id", name="pk_firings"),
        sa.UniqueConstraint("schedule_id", "due_at", name="uq_firings_schedule_id_due_at"),
    )
    op.create_index("ix_firings_reported", "firings", ["reported"])
    op.create_index("ix_firings_schedule_id_id", "firings", ["schedule_id", "id"])
    op.create_table(
        "jobs",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("sweep_id", ROW_ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("phase", sa.Text(), nullable=True),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("lane_id", ROW_ID, nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("device_id", ROW_ID, nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("runtime", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.Column("params", sa.JSON(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("lab_faults", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("finished_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name="fk_jobs_device_id"),
        sa.ForeignKeyConstraint(["lane_id"], ["lanes.id"], name="fk_jobs_lane_id"),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], name="fk_jobs_sweep_id"),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sa.UniqueConstraint("sweep_id", "number", name="uq_jobs_sweep_id_number"),
    )
    op.create_index(
        "ix_jobs_lane_order", "jobs", ["lane_id", "state", sa.literal_column("priority DESC"), "id"]
    )
    op.create_index("ix_jobs_sweep_id_state", "jobs", ["sweep_id", "state"])
    op.create_table(
        "lane_devices",
        sa.Column("lane_id", ROW_ID, nullable=False),
        sa.Column("device_id", ROW_ID, nullable=False),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name="fk_lane_devices_device_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["lane_id"], ["lanes.id"], name="fk_lane_devices_lane_id"),
        sa.PrimaryKeyConstraint("lane_id", "device_id", name="pk_lane_devices"),
    )
    op.create_index("ix_lane_devices_device_id", "lane_devices", ["device_id"])
    op.create_table(
        "series",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("runtime", sa.Text(), nullable=True),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.Column("params", sa.JSON(), nullable=False),
        sa.Column("device_id", ROW_ID, nullable=True),
        sa.Column("branch", sa.Text(), nullable=True),
        sa.Column("stale", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name="fk_series_device_id"),
        sa.PrimaryKeyConstraint("id", name="pk_series"),
        sa.UniqueConstraint("key", name="uq_series_key"),
    )
    op.create_index("ix_series_device_id", "series", ["device_id"])
    op.create_index("ix_series_name", "series", ["name"])
    op.create_index("ix_series_stale", "series", ["stale"])
    op.create_table(
        "alerts",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("series_id", ROW_ID, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("triaged", sa.Boolean(), nullable=False),
        sa.Column("supported", sa.Boolean(), nullable=False),
        sa.Column("changed_at", TIME, nullable=False),
        sa.Column("change_pct", sa.Double(), nullable=False),
        sa.Column("statistic", sa.Text(), nullable=False),
        sa.Column("before_ms", sa.Double(), nullable=False),
        sa.Column("after_ms", sa.Double(), nullable=False),
        sa.Column("before_result", sa.Text(), nullable=False),
        sa.Column("after_result", sa.Text(), nullable=False),
        sa.Column("changes", sa.JSON(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("rerun", sa.Text(), nullable=True),
        sa.Column("confirmation", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("operators", sa.JSON(), nullable=False),
        sa.Column("cause_key", sa.Text(), nullable=False),
        sa.Column("found_at", TIME, nullable=False),
        sa.Column("found_by", sa.Text(), nullable=True),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name="fk_alerts_series_id"),
        sa.PrimaryKeyConstraint("id", name="pk_alerts"),
        sa.UniqueConstraint("uid", name="uq_alerts_uid"),
    )
    op.create_index("ix_alerts_announced", "alerts", ["announced"])
    op.create_index("ix_alerts_cause_key", "alerts", ["cause_key"])
    op.create_index("ix_alerts_changed_at_id", "alerts", ["changed_at", "id"])
    op.create_index("ix_alerts_found_by", "alerts", ["found_by"])
    op.create_index("ix_alerts_rerun", "alerts", ["rerun"])
    op.create_index("ix_alerts_series_id", "alerts", ["series_id"])
    op.create_table(
        "attempts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job_id", ROW_ID, nullable=False),
        sa.Column("device_id", ROW_ID, nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("backend", sa.Text(), nullable=True),
        sa.Column("abandoned", sa.Boolean(), nullable=False),
        sa.Column("sent_at", TIME, nullable=False),
        sa.Column("started_at", TIME, nullable=True),
        sa.Column("lease_until", TIME, nullable=False),
        sa.Column("ended_at", TIME, nullable=True),
        sa.Column("status", sa.Text(), nullable=True),
        sa.Column("log", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name="fk_attempts_device_id"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_attempts_job_id"),
        sa.ForeignKeyConstraint(["worker"], ["workers.name"], name="fk_attempts_worker"),
        sa.PrimaryKeyConstraint("id", name="pk_attempts"),
    )
    op.create_index("ix_attempts_job_id", "attempts", ["job_id"])
    op.create_index("ix_attempts_status_ended_at", "attempts", ["status", "ended_at"])
    op.create_index(
        "one_live_attempt_per_device",
        "attempts",
        ["device_id"],
        unique=True,
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.create_index(
        "one_live_attempt_per_job",
        "attempts",
        ["job_id"],
        unique=True,
        sqlite_where=sa.text("ended_at IS NULL AND NOT abandoned"),
        postgresql_where=sa.text("ended_at IS NULL AND NOT abandoned"),
    )
    op.create_table(
        "job_events",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("sweep_id", ROW_ID, nullable=False),
        sa.Column("job_id", ROW_ID, nullable=False),
        sa.Column("device_id", ROW_ID, nullable=True),
        sa.Column("at", TIME, nullable=False),
        sa.Column("phase", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name="fk_job_events_device_id"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_job_events_job_id"),
        sa.ForeignKeyConstraint(["sweep_id"], ["sweeps.id"], name="fk_job_events_sweep_id"),
        sa.PrimaryKeyConstraint("id", name="pk_job_events"),
    )
    op.create_index("ix_job_events_job_id", "job_events", ["job_id"])
    op.create_index("ix_job_events_sweep_id_id", "job_events", ["sweep_id", "id"])
    op.create_table(
        "paired_verdicts",
        sa.Column("job_id", ROW_ID, autoincrement=False, nullable=False),
        sa.Column("verdict", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_paired_verdicts_job_id"),
        sa.PrimaryKeyConstraint("job_id", name="pk_paired_verdicts"),
    )
    op.create_table(
        "results",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("series_id", ROW_ID, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("final", sa.Boolean(), nullable=False),
        sa.Column("excluded", sa.Boolean(), nullable=False),
        sa.Column("import_id", sa.Text(), nullable=True),
        sa.Column("restored_by", sa.Text(), nullable=True),
        sa.Column("sweep", sa.Text(), nullable=True),
        sa.Column("job_number", sa.Integer(), nullable=True),
        sa.Column("measured_at", TIME, nullable=True),
        sa.Column("ordered_at", TIME, nullable=False),
        sa.Column("runtime_version", sa.Text(), nullable=True),
        sa.Column("model_source", sa.Text(), nullable=True),
        sa.Column("model_sha256", sa.Text(), nullable=True),
        sa.Column("iterations", ROW_ID, nullable=True),
        sa.Column("mean_ms", sa.Double(), nullable=True),
        sa.Column("median_ms", sa.Double(), nullable=True),
        sa.Column("min_ms", sa.Double(), nullable=True),
        sa.Column("max_ms", sa.Double(), nullable=True),
        sa.Column("p90_ms", sa.Double(), nullable=True),
        sa.Column("p99_ms", sa.Double(), nullable=True),
        sa.Column("stdev_ms", sa.Double(), nullable=True),
        sa.Column("per_input_ms", sa.Double(), nullable=True),
        sa.Column("items_per_s", sa.Double(), nullable=True),
        sa.Column("load_ms", sa.Double(), nullable=True),
        sa.Column("first_run_ms", sa.Double(), nullable=True),
        sa.Column("peak_memory_mb", sa.Double(), nullable=True),
        sa.Column("peak_gpu_memory_mb", sa.Double(), nullable=True),
        sa.Column("cooldown_s", sa.Double(), nullable=True),
        sa.Column("conditions", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("validity", sa.Text(), nullable=False),
        sa.Column("caveats", sa.JSON(), nullable=False),
        sa.Column("environment", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name="fk_results_series_id"),
        sa.PrimaryKeyConstraint("id", name="pk_results"),
        sa.UniqueConstraint("uid", name="uq_results_uid"),
    )
    op.create_index("ix_results_import_id_ordered_at_id", "results", ["import_id", "ordered_at", "id"])
    op.create_index("ix_results_ordered_at_id", "results", ["ordered_at", "id"])
    op.create_index("ix_results_restored_by", "results", ["restored_by"])
    op.create_index("ix_results_series_id_ordered_at_id", "results", ["series_id", "ordered_at", "id"])
    op.create_index("ix_results_sweep_job_number_id", "results", ["sweep", "job_number", "id"])
    op.create_table(
        "result_labels",
        sa.Column("result_id", ROW_ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("ordered_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(["result_id"], ["results.id"], name="fk_result_labels_result_id"),
        sa.PrimaryKeyConstraint("result_id", "key", name="pk_result_labels"),
    )
    op.create_index(
        "ix_result_labels_key_value_ordered_at_result_id",
        "result_labels",
        ["key", "value", "ordered_at", "result_id"],
    )
    op.create_table(
        "result_profiles",
        sa.Column("result_id", ROW_ID, nullable=False),
        sa.Column("operators", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["result_id"], ["results.id"], name="fk_result_profiles_result_id"),
        sa.PrimaryKeyConstraint("result_id", name="pk_result_profiles"),
    )
    op.create_table(
        "result_samples",
        sa.Column("result_id", ROW_ID, nullable=False),
        sa.Column("samples_ms", sa.JSON(), nullable=False),
        sa.Column("warmup_ms", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["result_id"], ["results.id"], name="fk_result_samples_result_id"),
        sa.PrimaryKeyConstraint("result_id", name="pk_result_samples"),
    )
