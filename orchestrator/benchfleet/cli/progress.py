"""Shows a sweep's progress on standard error."""

import math
import sys
import time
from collections.abc import Iterable

from rich.console import Console
from rich.live import Live
from rich.text import Text

from benchfleet.cli.columns import counts_text, telling_params
from benchfleet.cli.output import cell_text
from benchfleet.cli.terminal import say
from benchfleet_contract.sweeps import Job, JobEvent, Progress

_NOT_RUNNING = ("queued", "succeeded", "failed", "skipped", "cancelled")
_MAX_LIVE_JOBS = 20
_HOLDUPS = {"queued", "locking", "pushing", "loading", "cooling"}
_FIRST_JOBS = _MOST_HOLDUPS = 2
_SHORTEST_GAP_S = 10


def job_title(job: Job | JobEvent, runtime: str | None = None) -> str:
    parts = [job.name, runtime, cell_text(telling_params(job)), job.device and f"on {job.device}"]
    return " ".join(part for part in parts if part)


def show_progress(updates: Iterable[Progress]) -> None:
    console = Console(stderr=True)
    if sys.stderr.isatty() and not console.is_dumb_terminal:
        _show_live(updates, console)
    else:
        _show_lines(updates)


def _describe(event: JobEvent) -> str:
    # The reason for a failure or a skip is given once, at the end.
    detail = f" ({event.detail})" if event.detail and event.phase not in ("failed", "skipped") else ""
    return cell_text(f"{event.job} {event.phase:<9} {job_title(event)}{detail}")


def _show_lines(updates: Iterable[Progress]) -> None:
    """A few, however large the sweep: its first jobs, the first holdups, and its quarters."""
    started = said_at = time.monotonic()
    told: set[str] = set()
    quarter, jobs = 0, set[str]()
    for progress in updates:
        for event in progress.events:
            if event.phase == "measuring" and event.job not in jobs and len(jobs) < _FIRST_JOBS:
                jobs.add(event.job)
                say(_describe(event))
            elif event.detail and event.phase in _HOLDUPS - told and len(told) < _MOST_HOLDUPS:
                told.add(event.phase)
                say(_describe(event))
        reason = None if progress.events else progress.waiting_for
        if reason and reason not in told and len(told) < _MOST_HOLDUPS + 1:
            told.add(reason)
            say(f"waiting for: {reason}")
        counts, now = progress.sweep.counts, time.monotonic()
        reached = 4 - math.ceil(4 * (counts["queued"] + counts["running"]) / (sum(counts.values()) or 1))
        if quarter < reached and (reached == 4 or now - said_at >= _SHORTEST_GAP_S):
            quarter, said_at = reached, now
            say(f"{counts_text(counts)} ({now - started:.0f} s)")


def _show_live(updates: Iterable[Progress], console: Console) -> None:
    running: dict[str, JobEvent] = {}
    started = time.monotonic()
    shown: list[str] = []
    # Drawing shares the CPU that is being measured, so it happens only when the text changes.
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        for progress in updates:
            for event in progress.events:
                running[event.job] = event
                if event.phase in _NOT_RUNNING:
                    del running[event.job]
            lines = [f"{counts_text(progress.sweep.counts)} ({time.monotonic() - started:.0f} s)"]
            lines += [f"  {_describe(event)}" for event in list(running.values())[:_MAX_LIVE_JOBS]]
            if progress.waiting_for:
                lines.append(f"  waiting for: {cell_text(progress.waiting_for)}")
            if lines != shown:
                live.update(Text("\n".join(lines)), refresh=True)
                shown = lines
