"""What every rule of the coordinator works with."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Protocol

from benchfleet.coordinator.faults import Faults
from benchfleet.coordinator.placement.fleet_view import FleetView
from benchfleet.coordinator.placement.targets import BrokerScope
from benchfleet.sources.policy import SourcePolicy
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Database


class Send(Protocol):
    def __call__(self, worker: str, /, *attempt_ids: str) -> None: ...


@dataclass
class Coordinator:
    database: Database
    blobs: BlobStore
    broker_scope: BrokerScope
    lease: timedelta
    embedded: bool
    """It lives for one command, and runs only the sweeps that the command waits for."""
    now: Callable[[], datetime] = lambda: datetime.now(UTC)
    attended_shares: frozenset[str] = frozenset()
    work_changed: threading.Event = field(default_factory=threading.Event)
    """Set after a commit that may let a job start."""
    attempt_ended: threading.Event = field(default_factory=threading.Event)
    """For an embedded lab's client, who clears it."""
    sources: SourcePolicy = field(default_factory=SourcePolicy)
    fleet: FleetView = field(default_factory=FleetView)
    max_stored_bytes: int = 2**62
    max_queued_jobs: int = 2**62
    """For each token."""
    notify_urls: str | None = field(default=None, repr=False)
    public_url: str | None = None
    """Where people reach the dashboard."""
    repository_url: str | None = None
    check_interval: timedelta | None = None
    """None where no health checks run."""
    workers_heard_by: datetime | None = None
    """After a start, or the loss of another coordinator, a worker's silence means nothing until then."""
    latest_result_at: datetime | None = None
    """Set while results are dated ahead of the clock, as after it was set back."""
    starting: bool = False
    faults: Faults = field(default_factory=Faults)
    send: Send | None = None
    """With it, a submission starts its own jobs."""
