"""Sweeps, jobs, attempts and the lanes that jobs wait in."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, Column, ForeignKey, Index, UniqueConstraint

from benchfleet.store.rows import Row
from benchfleet.store.tables.base import column, table, unique_where
from benchfleet_contract.base import Scalar
from benchfleet_contract.sweeps import JobState, Purpose


# The parties between whom devices are shared fairly: submitters, and each embedded run.
class ShareRow(Row):
    name: str = column(primary_key=True)
    last_started_at: datetime | None
    # An embedded run renews this while it is there to run the share's jobs.
    attended_until: datetime | None


shares = table("shares", ShareRow)


# One share's jobs that the same devices may take. A decision looks only at the head of each lane,
# so its cost doesn't grow with the queue.
class LaneRow(Row):
    id: int = column(primary_key=True)
    key: str = column(unique=True)
    share: str = column(ForeignKey("shares.name"))
    target: dict[str, Any]
    # False once it has no queued or running job, and while its jobs' sweep is preparing.
    open: bool = column(index=True)


lanes = table("lanes", LaneRow)


# Its one row gets a new value whenever the devices change in a way that could move a job.
class RevisionRow(Row):
    value: str = column(primary_key=True)


fleet_revision = table("fleet_revision", RevisionRow)


# A lane's rows, if it has any, are up to date. So a closed lane may keep them until the fleet changes.
class LaneDeviceRow(Row):
    lane_id: int = column(ForeignKey("lanes.id"), primary_key=True)
    device_id: int = column(ForeignKey("devices.id", ondelete="CASCADE"), primary_key=True, index=True)
    backend: str | None


lane_devices = table("lane_devices", LaneDeviceRow)


# A sweep is `stranded` once its devices have left, and a night `overtaken` once the next is due.
Change = Literal["preparing", "discarding", "cancelling", "revoking", "retrying", "stranded", "overtaken"]
STOPPING = ("cancelling", "revoking", "stranded", "overtaken")


class SweepRow(Row):
    id: int = column(primary_key=True)
    uid: str = column(unique=True)
    name: str
    project: str = column(server_default="")
    submitter: str
    from_owner: bool
    share: str = column(ForeignKey("shares.name"))
    request_id: str | None
    created_at: datetime
    # What is being done to it in slices, the number of the last job that has had it done, and when.
    change: Change | None = column(index=True)
    changed_to: int | None
    changed_at: datetime | None


sweeps = table("sweeps", SweepRow, UniqueConstraint("submitter", "request_id"))


# Its `spec` is left out, since listings don't read it.
class JobRow(Row):
    id: int = column(primary_key=True)
    sweep_id: int = column(ForeignKey("sweeps.id"))
    number: int
    purpose: Purpose
    # NULL for its sweep's. It is set when its series is moved.
    project: str | None
    state: JobState
    phase: str | None
    priority: int
    lane_id: int | None = column(ForeignKey("lanes.id"))
    # False when any of several devices may take it; device_id is then the last one that did.
    pinned: bool
    device_id: int | None = column(ForeignKey("devices.id"))
    name: str
    runtime: str
    backend: str | None
    params: dict[str, Scalar]
    labels: dict[str, str]
    attempts: int
    lab_faults: int
    error: str | None
    created_at: datetime
    finished_at: datetime | None
    # NULL for the default.
    queue_timeout_s: float | None
    # It counts while the job is queued, and is NULL once it has ended.
    expires_at: datetime | None = column(index=True)


jobs = table(
    "jobs",
    JobRow,
    Column("spec", JSON, nullable=False),
    UniqueConstraint("sweep_id", "number"),
    Index(None, "sweep_id", "state"),
)

Index("ix_jobs_lane_order", jobs.c.lane_id, jobs.c.state, jobs.c.priority.desc(), jobs.c.id)


# An attempt is live until ended_at is set. A cancelled job's attempt is abandoned, but stays live, and so
# keeps its device, until the worker has stopped it or its lease runs out.
class AttemptRow(Row):
    id: str = column(primary_key=True)
    job_id: int = column(ForeignKey("jobs.id"), index=True)
    device_id: int = column(ForeignKey("devices.id"))
    worker: str = column(ForeignKey("workers.name"))
    backend: str | None
    abandoned: bool
    sent_at: datetime
    started_at: datetime | None
    # Names the delivery that started it, which may ask again if the reply is lost.
    claim: str | None
    lease_until: datetime
    ended_at: datetime | None
    # The worker's outcome, or `lost`.
    status: str | None
    log: str | None
    log_collected_at: datetime | None


attempts = table(
    "attempts",
    AttemptRow,
    Index(None, "log_collected_at", "ended_at"),
    Index(None, "status", "ended_at"),
    unique_where("one_live_attempt_per_device", "device_id", "ended_at IS NULL"),
    unique_where("one_live_attempt_per_job", "job_id", "ended_at IS NULL AND NOT abandoned"),
)


class JobEventRow(Row):
    id: int = column(primary_key=True)
    sweep_id: int = column(ForeignKey("sweeps.id"))
    job_id: int = column(ForeignKey("jobs.id"), index=True)
    device_id: int | None = column(ForeignKey("devices.id"))
    at: datetime
    phase: str
    detail: str | None


job_events = table("job_events", JobEventRow, Index(None, "sweep_id", "id"))


class PairedVerdictRow(Row):
    job_id: int = column(ForeignKey("jobs.id"), primary_key=True, autoincrement=False)
    verdict: dict[str, Any]


paired_verdicts = table("paired_verdicts", PairedVerdictRow)
