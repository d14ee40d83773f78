"""Alerts, their incidents and thresholds, and the outbox of notifications."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, false, true

from benchfleet.store.rows import Row
from benchfleet.store.tables.base import column, table


class IncidentRow(Row):
    id: int = column(primary_key=True)
    uid: str = column(unique=True)
    # What its alerts add up to. NULL while it has none that counts, or is `part_of` another.
    state: str | None
    # The uid of the incident that it was merged into, or whose end it is.
    part_of: str | None = column(index=True)
    changed_at: datetime
    closed_at: datetime | None
    # The state that a person last gave it, which the alerts that join it later take.
    decision: str | None
    triaged_by: str | None
    triaged_at: datetime | None


incidents = table("incidents", IncidentRow, Index(None, "changed_at", "id"))


class AlertRow(Row):
    id: int = column(primary_key=True)
    uid: str = column(unique=True)
    series_id: int = column(ForeignKey("series.id"), index=True)
    # open, acknowledged or dismissed. A confirmation may dismiss it, unless a user has `triaged` it.
    state: str
    triaged: bool
    triaged_by: str | None
    # False once the step is no longer found. The row stays, so a step that comes back is the same alert.
    found: bool = column(server_default=true())
    # It is large enough where no threshold is set.
    notable: bool = column(server_default=true())
    # It is found, and passes the threshold that holds today.
    supported: bool
    # step or drift. A drift runs from `before_result` to `after_result`, which was measured at `reached_at`.
    kind: str = column(server_default="step")
    changed_at: datetime
    reached_at: datetime | None
    # What is watched. `statistic` is what was read for it, which differs only for a time that has no median.
    metric: str = column(server_default="median_ms")
    statistic: str
    unit: str = column(server_default="ms")
    before: float
    after: float
    worse: bool = column(server_default=true())
    before_result: str
    after_result: str
    changes: list[dict[str, Any]]
    cause: str | None
    # `due` until it is rerun, and then the state in `confirmation`. NULL if nothing is to rerun it unasked.
    rerun: str | None = column(index=True)
    confirmation: dict[str, Any] | None
    operators: list[dict[str, Any]]
    # The fields of each `Date` at which the step may lie, the one in `changed_at` first.
    dates: list[dict[str, Any]] = column(server_default="[]")
    # Set for a step that shows only in many series together. It is part of an incident, and is no alert.
    pool: str | None
    # Its incident's uid. NULL until it has first counted.
    incident: str | None = column(index=True)
    # False from any change to it until its incident has been brought up to date.
    grouped: bool = column(server_default=false(), index=True)
    # When a later step took its series back, and the uid of the alert whose step this one takes back.
    returned_at: datetime | None
    undoes: str | None
    found_at: datetime
    # The sweep of the series' newest result at `found_at`; NULL if that was imported.
    found_by: str | None = column(index=True)
    announced: bool = column(index=True)


alerts = table("alerts", AlertRow, Index(None, "changed_at", "id"))


# What a person did to one alert or incident. The rows of one action share a `uid`.
class DecisionRow(Row):
    id: int = column(primary_key=True)
    uid: str = column(index=True)
    at: datetime
    by: str
    state: str
    # alert or incident, and its uid.
    kind: str
    subject: str = column(index=True)
    # The subject's columns that an undo puts back.
    before: dict[str, Any]
    undone_at: datetime | None
    undone_by: str | None


decisions = table("decisions", DecisionRow)


# Series were searched from `since` on, and the lab's have not been pooled since.
class UnpooledRow(Row):
    id: int = column(primary_key=True)
    series: int
    since: datetime


unpooled = table("unpooled", UnpooledRow)


class AlertThresholdRow(Row):
    name: str = column(primary_key=True)
    metric: str = column(primary_key=True)
    min_change_pct: float


alert_thresholds = table("alert_thresholds", AlertThresholdRow)


class NoticeRow(Row):
    id: int = column(primary_key=True)
    key: str = column(unique=True)
    title: str
    body: str
    # The path of the dashboard's page that it is about.
    page: str | None
    created_at: datetime
    tries: int
    # NULL once it is delivered or given up.
    due_at: datetime | None = column(index=True)
    # Hashes of the addresses that have it, or are being sent it. The addresses themselves hold secrets.
    delivered_to: list[str]


notices = table("notices", NoticeRow)
