"""Tokens, workers, devices and their health."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, false

from benchfleet.store.rows import Row
from benchfleet.store.tables.base import column, table, unique_where
from benchfleet_contract.devices import Claim
from benchfleet_contract.tokens import Role


class TokenRow(Row):
    id: int = column(primary_key=True)
    name: str
    role: Role
    sha256: str = column(unique=True)
    created_at: datetime
    revoked_at: datetime | None
    # Set by a restore, which can't know what was revoked after the backup, and cleared by the owner.
    disabled_at: datetime | None


tokens = table("tokens", TokenRow, unique_where("one_valid_token_per_name", "name", "revoked_at IS NULL"))


class SessionRow(Row):
    sha256: str = column(primary_key=True)
    token_id: int = column(ForeignKey("tokens.id"))
    expires_at: datetime


sessions = table("sessions", SessionRow)


# It has one row, once `serve` has run.
class LabStateRow(Row):
    # A file of this name marks the folder that holds the lab's files.
    uid: str = column(primary_key=True)
    # The leader renews it, so a gap shows an outage or a jump of the clock.
    seen_at: datetime
    # The last gap of over a day: when it ended, and its length.
    leapt_at: datetime | None
    leap_s: float | None
    # Written and cleared, to learn whether the disk has room.
    filler: str | None


lab_state = table("lab_state", LabStateRow)


# A file that a token has brought. The row outlives the file until that token runs out of room.
class UploadRow(Row):
    id: int = column(primary_key=True)
    token_id: int = column(ForeignKey("tokens.id"))
    sha256: str = column(index=True)
    size: int = column(type_=BigInteger)
    # NULL once it has arrived.
    began_at: datetime | None


uploads = table("uploads", UploadRow, Index(None, "token_id", "size"))


class WorkerRow(Row):
    name: str = column(primary_key=True)
    # NULL for a worker inside the coordinator's own process.
    token_id: int | None = column(ForeignKey("tokens.id"))
    version: str
    runs_code_of: str
    seen_at: datetime
    alive_until: datetime
    # As in its heartbeats.
    process: str | None
    lock: str | None


workers = table("workers", WorkerRow)


class DeviceRow(Row):
    id: int = column(primary_key=True)
    key: str = column(unique=True)
    name: str = column(unique=True)
    kind: str = column(index=True)
    model: str | None
    worker: str | None = column(ForeignKey("workers.name"), index=True)
    # As its worker last reported it: online, resting, offline or unauthorized.
    state: str
    remedy: str | None
    drained: bool
    # It takes only health checks.
    held: bool = column(server_default=false())
    # It takes only this submitter's jobs and health checks, until that time if there is one.
    reserved_for: str | None
    reserved_until: datetime | None
    check_due_at: datetime | None
    # In a row.
    failed_checks: int = column(server_default="0")
    ran_reference: bool = column(server_default=false())
    # The reason. A quarantined device is also held.
    quarantine: str | None
    health_warning: str | None
    offers: list[dict[str, Any]]
    claims: dict[str, Claim]
    facts: dict[str, str]
    worker_labels: dict[str, str]
    labels: dict[str, str]
    # A hash of the report that the columns above came from, so that a heartbeat needn't read them.
    report_key: str | None
    temperature_c: float | None
    battery_pct: float | None
    # When a worker first reported it, and, while `state` is not online, since when. NULL for long ago.
    added_at: datetime | None
    absent_since: datetime | None
    retired_at: datetime | None
    retired_by: str | None
    retired_reason: str | None
    # The key of the device that took its name and history.
    replaced_by: str | None
    # Those that it gave up on replacing another device.
    former_names: list[str] = column(server_default="[]")


devices = table("devices", DeviceRow, Index(None, "temperature_c", "id"))


# pending -> passed, failed or inconclusive.
class HealthCheckRow(Row):
    id: int = column(primary_key=True)
    device_id: int = column(ForeignKey("devices.id"))
    job_id: int = column(ForeignKey("jobs.id"), unique=True)
    cause: str
    verdict: str
    detail: str | None
    runtime_version: str | None
    median_ms: float | None
    baseline_ms: float | None
    warning: str | None
    queued_at: datetime
    ended_at: datetime | None


health_checks = table(
    "health_checks",
    HealthCheckRow,
    Index(None, "device_id", "id"),
    unique_where("one_pending_check_per_device", "device_id", "ended_at IS NULL"),
)
