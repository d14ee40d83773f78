"""Schedules and their firings."""

from datetime import datetime
from typing import Literal

from benchfleet_contract.base import Message, Name, Request, Text
from benchfleet_contract.budgets import budget_tally
from benchfleet_contract.sweeps import JobState, SweepRequest, SweepStatus, sweep_status

ScheduleState = Literal["active", "paused", "revoked"]
Outcome = Literal["fired", "missed", "skipped", "failed"]


class ScheduleRequest(Request):
    sweep: SweepRequest
    """Its addresses, and its paths that have no files, are read at each firing. The rest are snapshots."""
    cron: Text
    timezone: Text = "UTC"
    name: Name | None = None
    """The sweep's, if left out."""
    project: Name | None = None
    """That of its results. The schedule's name, if neither this nor the sweep gives one."""
    file: Text | None = None
    """Where the sweep file is, on the machine that sent it."""


class ScheduleChange(Request):
    """What is left out stays as it is."""

    sweep: SweepRequest | None = None
    file: Text | None = None
    """Counts only beside `sweep`."""
    project: Name | None = None
    cron: Text | None = None
    timezone: Text | None = None
    paused: bool | None = None


class Firing(Message):
    schedule: str
    due_at: datetime | None
    """None when it was run by hand."""
    at: datetime
    outcome: Outcome
    sweep: str | None
    reason: str | None
    """Why nothing ran."""
    counts: dict[JobState, int] | None = None
    """Its sweep's jobs in each state."""
    over_budget: int = 0
    budget_unsure: int = 0
    """How many of its results were past a budget, and how many others were not seen to be within theirs."""

    @property
    def budget_tally(self) -> str:
        return budget_tally(self.over_budget, self.budget_unsure)

    @property
    def status(self) -> Outcome | SweepStatus:
        """`fired` says only that a sweep was queued, so this is what became of that sweep."""
        return sweep_status(self.counts) if self.counts else self.outcome


class Schedule(Message):
    name: str
    cron: str
    timezone: str
    next_run: datetime | None
    """In UTC. None unless it is active; in the past while no server is there to fire it."""
    state: ScheduleState
    submitter: str
    file: str | None
    last_run: datetime | None
    last_outcome: Outcome | None
    last_sweep: str | None
    problem: str | None
    """Why it has stopped, why its last night didn't run, or how many of that night's jobs came to nothing."""
    last_counts: dict[JobState, int] | None = None
    """The jobs of `last_sweep` in each state."""
    project: str
    from_owner: bool
    """Its submitter is the coordinator's owner, whose paths may be anywhere on its machine."""
    snapshot: bool
    """Some of its paths were copied, so it doesn't see their new builds."""
    snapshot_paths: list[str]
