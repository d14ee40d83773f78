"""Projects, one identity for a series, and the means to keep a history right."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

from benchfleet_migrations.r0003_addresses import scrub_addresses
from benchfleet_migrations.r0003_model_sizes import add_model_sizes
from benchfleet_migrations.r0003_options import gather_options
from benchfleet_migrations.r0003_schedules import follow_owners_paths
from benchfleet_migrations.r0003_series import regroup_history

revision = "r0003"
down_revision = "r0002"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    scrub_addresses(op.get_bind())
    _series_identity()
    _device_lifetimes()
    _schedule_paths()
    _corrections()
    _file_lineages()
    _disabled_tokens()
    _lab_state()
    _metrics()
    gather_options(op.get_bind())
    _alerts_on_metrics()
    _thresholds_on_metrics()
    _stale_since()
    _indexes_for_pages()
    _incidents()
    _decisions_and_links()
    _drifts_and_pools()
    _sliced_changes()
    _budgets()
    _worker_processes()
    op.create_index("ix_devices_temperature_c_id", "devices", ["temperature_c", "id"])
    _uploads()


def _uploads() -> None:
    op.create_table(
        "uploads",
        *(sa.Column(name, ROW_ID, nullable=False) for name in ("id", "token_id")),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("began_at", TIME, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_uploads"),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], name="fk_uploads_token_id"),
    )
    op.create_index("ix_uploads_sha256", "uploads", ["sha256"])
    op.create_index("ix_uploads_token_id_size", "uploads", ["token_id", "size"])


def _worker_processes() -> None:
    for column in ("process", "lock"):
        op.add_column("workers", sa.Column(column, sa.Text(), nullable=True))


def _budgets() -> None:
    op.add_column("results", sa.Column("budgets", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("results", sa.Column("gate", sa.Text(), nullable=True))


def _lab_state() -> None:
    op.create_table(
        "lab_state",
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.Column("leapt_at", TIME, nullable=True),
        sa.Column("leap_s", sa.Double(), nullable=True),
        sa.Column("filler", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("uid", name="pk_lab_state"),
    )


def _sliced_changes() -> None:
    op.add_column("sweeps", sa.Column("change", sa.Text(), nullable=True))
    op.add_column("sweeps", sa.Column("changed_to", sa.Integer(), nullable=True))
    op.add_column("sweeps", sa.Column("changed_at", TIME, nullable=True))
    op.create_index("ix_sweeps_change", "sweeps", ["change"])


def _disabled_tokens() -> None:
    op.add_column("tokens", sa.Column("disabled_at", TIME, nullable=True))


def _metrics() -> None:
    op.create_table(
        "metrics",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("name", "unit", "better")),
        sa.PrimaryKeyConstraint("name", name="pk_metrics"),
    )
    op.add_column("results", sa.Column("metrics", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("result_samples", sa.Column("metric_samples", sa.JSON(none_as_null=True), nullable=True))
    add_model_sizes(op.get_bind())


def _alerts_on_metrics() -> None:
    for column in ("found", "notable", "worse"):
        op.add_column("alerts", sa.Column(column, sa.Boolean(), server_default=sa.true(), nullable=False))
    for column, default in {"metric": "median_ms", "unit": "ms"}.items():
        op.add_column("alerts", sa.Column(column, sa.Text(), server_default=default, nullable=False))
    op.execute("UPDATE alerts SET found = supported, notable = abs(change_pct) >= 2, worse = change_pct > 0")
    op.drop_column("alerts", "change_pct")
    for column in ("before", "after"):
        op.alter_column("alerts", f"{column}_ms", new_column_name=column)


def _incidents() -> None:
    """No alert is `grouped` yet, so the coordinator makes their incidents. Those take the alerts' states."""
    op.create_table(
        "incidents",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=True) for name in ("state", "part_of")),
        sa.Column("changed_at", TIME, nullable=False),
        sa.Column("closed_at", TIME, nullable=True),
        *(sa.Column(name, sa.Text(), nullable=True) for name in ("decision", "triaged_by")),
        sa.Column("triaged_at", TIME, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_incidents"),
        sa.UniqueConstraint("uid", name="uq_incidents_uid"),
    )
    op.create_index("ix_incidents_part_of", "incidents", ["part_of"])
    op.create_index("ix_incidents_changed_at_id", "incidents", ["changed_at", "id"])
    op.drop_index("ix_alerts_cause_key", "alerts")
    op.drop_column("alerts", "cause_key")
    for column in ("triaged_by", "pool", "incident", "undoes"):
        op.add_column("alerts", sa.Column(column, sa.Text(), nullable=True))
    op.add_column("alerts", sa.Column("dates", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("alerts", sa.Column("grouped", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("alerts", sa.Column("returned_at", TIME, nullable=True))
    for column in ("incident", "grouped"):
        op.create_index(f"ix_alerts_{column}", "alerts", [column])


def _decisions_and_links() -> None:
    op.create_table(
        "decisions",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("at", TIME, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("by", "state", "kind", "subject")),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.Column("undone_at", TIME, nullable=True),
        sa.Column("undone_by", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_decisions"),
    )
    for column in ("uid", "subject"):
        op.create_index(f"ix_decisions_{column}", "decisions", [column])
    op.add_column("notices", sa.Column("page", sa.Text(), nullable=True))


def _drifts_and_pools() -> None:
    op.add_column("alerts", sa.Column("kind", sa.Text(), server_default="step", nullable=False))
    op.add_column("alerts", sa.Column("reached_at", TIME, nullable=True))
    op.create_table(
        "unpooled",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("series", sa.Integer(), nullable=False),
        sa.Column("since", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_unpooled"),
    )


def _thresholds_on_metrics() -> None:
    rows = op.get_bind().execute(sa.text("SELECT name, min_change_pct FROM alert_thresholds")).all()
    op.drop_table("alert_thresholds")
    table = op.create_table(
        "alert_thresholds",
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("name", "metric")),
        sa.Column("min_change_pct", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", "metric", name="pk_alert_thresholds"),
    )
    op.bulk_insert(table, [{**row._asdict(), "metric": "median_ms"} for row in rows])


def _indexes_for_pages() -> None:
    op.create_index("ix_firings_sweep_id", "firings", ["sweep_id"])
    suspect = sa.text("validity = 'suspect'")
    op.create_index(
        "ix_results_suspect",
        "results",
        ["sweep", "job_number", "final"],
        sqlite_where=suspect,
        postgresql_where=suspect,
    )


def _stale_since() -> None:
    op.drop_index("ix_series_stale", "series")
    op.drop_column("series", "stale")
    op.add_column("series", sa.Column("stale_since", TIME, nullable=True))
    op.add_column("series", sa.Column("revision", ROW_ID, server_default="0", nullable=False))
    # No series has been searched for its other metrics' steps, or for those under its threshold.
    series = sa.table("series", sa.column("stale_since", TIME))
    op.execute(series.update().values(stale_since=datetime(1, 1, 2, tzinfo=UTC)))
    op.create_index("ix_series_stale_since", "series", ["stale_since"])


def _file_lineages() -> None:
    op.add_column("imports", sa.Column("content", sa.Text(), nullable=True))
    op.add_column("imports", sa.Column("lineage", sa.Text(), nullable=True))
    op.add_column("imports", sa.Column("unfinished", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.create_index("ix_imports_content", "imports", ["content"])
    op.create_table(
        "imported_files",
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("lineage", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("mark", "lineage", name="pk_imported_files"),
    )


def _corrections() -> None:
    op.create_table(
        "edits",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_edits"),
    )
    op.add_column(
        "results", sa.Column("excluded_by_admin", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("jobs", sa.Column("project", sa.Text(), nullable=True))
    op.add_column("imports", sa.Column("token_id", ROW_ID, nullable=True))
    # An import under a name that the owner has also used may be the owner's.
    op.execute(
        """UPDATE imports SET token_id = (
            SELECT max(t.id) FROM tokens t WHERE t.name = imported_by AND t.created_at <= imported_at)
        WHERE imported_by NOT IN (SELECT submitter FROM sweeps WHERE from_owner)"""
    )


def _schedule_paths() -> None:
    for column in ("snapshot_paths", "weighted_paths"):
        op.add_column("schedules", sa.Column(column, sa.JSON(), server_default="[]", nullable=False))
    follow_owners_paths(op.get_bind())


def _device_lifetimes() -> None:
    for column in ("added_at", "absent_since", "retired_at"):
        op.add_column("devices", sa.Column(column, TIME, nullable=True))
    for column in ("retired_by", "retired_reason", "replaced_by"):
        op.add_column("devices", sa.Column(column, sa.Text(), nullable=True))
    op.add_column("devices", sa.Column("former_names", sa.JSON(), server_default="[]", nullable=False))


def _series_identity() -> None:
    for table in ("series", "sweeps", "imports"):
        op.add_column(table, sa.Column("project", sa.Text(), server_default="", nullable=False))
    op.add_column("schedules", sa.Column("project", sa.Text(), nullable=True))
    op.add_column("series", sa.Column("uid", sa.Text(), server_default="", nullable=False))
    op.add_column("results", sa.Column("submitter", sa.Text(), nullable=True))
    op.add_column("results", sa.Column("device_labels", sa.JSON(), server_default="{}", nullable=False))
    regroup_history(op.get_bind())
    op.create_index("ix_series_uid", "series", ["uid"], unique=True)
    op.create_index("ix_series_project", "series", ["project"])
