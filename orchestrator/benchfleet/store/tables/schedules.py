"""Schedules, and what became of each of their due times."""

from datetime import datetime

from sqlalchemy import JSON, Column, ForeignKey, Index, UniqueConstraint

from benchfleet.store.rows import Row
from benchfleet.store.tables.base import column, table, unique_where


# Its `request` is left out, since listings don't read it.
class ScheduleRow(Row):
    id: int = column(primary_key=True)
    name: str
    # NULL for the schedule's name.
    project: str | None
    cron: str
    timezone: str
    # The paths of `request` that hold a copy, so that a listing need not read it.
    snapshot_paths: list[str] = column(server_default="[]")
    # Its .param paths that had weights beside them when it was given. A night without those fails.
    weighted_paths: list[str] = column(server_default="[]")
    file: str | None
    submitter: str
    # NULL for the coordinator's owner.
    token_id: int | None = column(ForeignKey("tokens.id"))
    paused: bool
    # The earliest due time that has no firing yet. NULL while it is paused, stopped or removed.
    next_due_at: datetime | None
    # Goes up with every change, so a firing can tell that one came during its downloads.
    revision: int
    created_at: datetime
    removed_at: datetime | None


schedules = table(
    "schedules",
    ScheduleRow,
    Column("request", JSON, nullable=False),
    unique_where("one_schedule_per_name", "name", "removed_at IS NULL"),
)


# A row is committed with its sweep and with the schedule's next due time, or not at all.
class FiringRow(Row):
    id: int = column(primary_key=True)
    schedule_id: int = column(ForeignKey("schedules.id"))
    # NULL when it was run by hand.
    due_at: datetime | None
    at: datetime
    outcome: str
    reason: str | None
    sweep_id: int | None = column(ForeignKey("sweeps.id"), index=True)
    # False from the start of its sweep until that has been summarised.
    reported: bool = column(index=True)


firings = table(
    "firings", FiringRow, UniqueConstraint("schedule_id", "due_at"), Index(None, "schedule_id", "id")
)
