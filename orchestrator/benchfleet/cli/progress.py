"""Shows a sweep's progress on standard error."""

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
    reasons_given = set()
    for progress in updates:
        for event in progress.events:
            say(_describe(event))
        if progress.waiting_for and not progress.events and progress.waiting_for not in reasons_given:
            reasons_given.add(progress.waiting_for)
            say(f"waiting for: {progress.waiting_for}")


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
