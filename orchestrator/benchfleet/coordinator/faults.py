"""The devices' recent faults."""

from datetime import datetime, timedelta
from typing import NamedTuple

from benchfleet.coordinator.context import Coordinator
from benchfleet.store import faults
from benchfleet.store.identifiers import job_id


class Fault(NamedTuple):
    at: datetime
    device: str
    job: str
    reason: str | None


def recent_faults(coordinator: Coordinator, period: timedelta, limit: int) -> list[Fault]:
    with coordinator.database.read() as tx:
        rows = faults.since(tx, coordinator.now() - period, limit)
    return [Fault(row.ended_at, row.name, job_id(row.uid, row.number), row.reason) for row in rows]
