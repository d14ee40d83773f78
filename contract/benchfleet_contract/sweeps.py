"""Sweeps and their jobs."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from benchfleet_contract.base import Labels, Message, Name, Request, Scalar, Text
from benchfleet_contract.cases import Case
from benchfleet_contract.limits import MAX_JOBS_PER_SWEEP
from benchfleet_contract.runtimes import checked

JobState = Literal["queued", "running", "succeeded", "failed", "skipped", "cancelled"]
Purpose = Literal["user", "health", "confirmation"]
SweepStatus = JobState | Literal["partly failed"]

DEFAULT_QUEUE_TIMEOUT_S = 7 * 24 * 3600


def sweep_status(counts: Mapping[JobState, int]) -> SweepStatus:
    """What a sweep's jobs add up to. Skipped ones count only if there are no others."""
    if counts["queued"] or counts["running"]:
        return "running" if counts["running"] or counts["succeeded"] or counts["failed"] else "queued"
    if counts["cancelled"]:
        return "cancelled"
    if counts["failed"]:
        return "partly failed" if counts["succeeded"] else "failed"
    return "succeeded" if counts["succeeded"] else "skipped"


class PlacedCase(Request):
    """A case, and where and how urgently to run it."""

    skip_reason: Text | None = None
    """For a point of a grid that its runtime can't run. Its job is skipped, so that the sweep says so."""
    case: Case
    devices: tuple[Text, ...] = Field((), max_length=1000)
    """Selectors. With none, any one host that has the backend runs the case."""
    any: bool = False
    priority: int = Field(0, ge=-1_000_000, le=1_000_000)
    """Higher runs first."""
    queue_timeout: float | None = Field(None, gt=0, le=365 * 24 * 3600)
    """The seconds that it may wait for a device."""
    labels: Labels = {}

    @field_validator("case")
    @classmethod
    def _is_held_to_its_spec(cls, case: Case, known: ValidationInfo) -> Case:
        return case if known.data.get("skip_reason") else checked(case)


class SweepRequest(Request):
    name: Name
    cases: tuple[PlacedCase, ...] = Field(min_length=1, max_length=MAX_JOBS_PER_SWEEP)
    request_id: Name | None = None
    """Posting the same id again returns the first sweep, so a lost reply doubles nothing."""
    project: Name | None = None
    """By default the submitter's name."""
    labels_from: Text | None = None
    """The path or address of a file of labels for every case. Whoever reads the sources puts them in."""

    def in_project(self, project: str | None) -> "SweepRequest":
        return self if project is None else SweepRequest.model_validate({**dict(self), "project": project})


class Job(Message):
    id: str | None
    """`SWEEP.NUMBER`. It and `sweep` are None in a dry run."""
    sweep: str | None
    name: str
    state: JobState
    device: str | None
    """None until one of several eligible devices takes the job."""
    attempts: int
    error: str | None
    """Why it failed or was skipped."""
    waiting_for: str | None
    phase: str | None
    runtime: str
    backend: str | None
    params: dict[str, Scalar]
    priority: int
    labels: dict[str, str]
    purpose: str
    created_at: datetime | None
    finished_at: datetime | None


class JobQuery(Message):
    """Filters on jobs. All that are given must hold."""

    name: str | None = None
    """A glob."""
    project: str | None = None
    device: list[str] = []
    """Selectors; one must match. A job that any of several devices may take has none until one does."""
    submitter: str | None = None


class Sweep(Message):
    id: str
    name: str
    project: str | None = None
    submitter: str
    created_at: datetime
    counts: dict[JobState, int]
    """Jobs in each state; every state is present."""
    done: bool
    """No job is queued or running, and no device is still winding one down."""

    @property
    def status(self) -> SweepStatus:
        return sweep_status(self.counts)


class JobEvent(Message):
    """One line of a job's story."""

    job: str
    at: datetime
    name: str
    params: dict[str, Scalar]
    device: str | None
    phase: str
    """A worker's phase (see `attempts.Phase`), or the state that the job has just entered."""
    detail: str | None


class Progress(Message):
    sweep: Sweep
    events: list[JobEvent]
    cursor: int
    """Pass it back as `after` to get only newer events."""
    waiting_for: str | None
    """What the next queued job waits for, while none is running."""
