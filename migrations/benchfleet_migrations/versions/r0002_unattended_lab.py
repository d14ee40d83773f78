"""Health checks, reservations, the expiry of jobs and the collection of logs."""

import sqlalchemy as sa
from alembic import op

revision = "r0002"
down_revision = "r0001"

ROW_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "fleet_revision",
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("value", name="pk_fleet_revision"),
    )
    op.create_table(
        "health_checks",
        sa.Column("id", ROW_ID, nullable=False),
        sa.Column("device_id", ROW_ID, nullable=False),
        sa.Column("job_id", ROW_ID, nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("runtime_version", sa.Text(), nullable=True),
        sa.Column("median_ms", sa.Double(), nullable=True),
        sa.Column("baseline_ms", sa.Double(), nullable=True),
        sa.Column("warning", sa.Text(), nullable=True),
        sa.Column("queued_at", TIME, nullable=False),
        sa.Column("ended_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["device_id"], ["devices.id"], name="fk_health_checks_device_id"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_health_checks_job_id"),
        sa.PrimaryKeyConstraint("id", name="pk_health_checks"),
        sa.UniqueConstraint("job_id", name="uq_health_checks_job_id"),
    )
    op.create_index("ix_health_checks_device_id_id", "health_checks", ["device_id", "id"])
    op.create_index(
        "one_pending_check_per_device",
        "health_checks",
        ["device_id"],
        unique=True,
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.add_column("attempts", sa.Column("claim", sa.Text(), nullable=True))
    op.add_column("attempts", sa.Column("log_collected_at", TIME, nullable=True))
    op.create_index("ix_attempts_log_collected_at_ended_at", "attempts", ["log_collected_at", "ended_at"])
    op.add_column("devices", sa.Column("held", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("devices", sa.Column("reserved_for", sa.Text(), nullable=True))
    op.add_column("devices", sa.Column("reserved_until", TIME, nullable=True))
    op.add_column("devices", sa.Column("check_due_at", TIME, nullable=True))
    op.add_column("devices", sa.Column("failed_checks", sa.Integer(), server_default="0", nullable=False))
    op.add_column(
        "devices", sa.Column("ran_reference", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    op.add_column("devices", sa.Column("quarantine", sa.Text(), nullable=True))
    op.add_column("devices", sa.Column("health_warning", sa.Text(), nullable=True))
    op.add_column("devices", sa.Column("report_key", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("queue_timeout_s", sa.Double(), nullable=True))
    op.add_column("jobs", sa.Column("expires_at", TIME, nullable=True))
    op.create_index("ix_jobs_expires_at", "jobs", ["expires_at"])
