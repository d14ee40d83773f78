"""The commands that look at sweeps and jobs, and change them."""

from typing import Annotated, Literal

import typer

from benchfleet.cells import inert
from benchfleet.cli.options import (
    DEFAULT_LIMIT,
    AllOption,
    Format,
    FormatOption,
    LimitOption,
    SweepArgument,
    SweepFilter,
)
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say

# The contract's JobState, which is too slow to import for --help.
StateFilter = Annotated[
    Literal["queued", "running", "succeeded", "failed", "skipped", "cancelled"] | None,
    typer.Option("--state", metavar="STATE", help="Only jobs in this state, such as queued or failed."),
]


def cancel(sweep: SweepArgument) -> None:
    """Cancel a sweep's queued and running jobs. Its results stay.

    Example:
      benchfleet cancel SWEEP
    """
    with lab_session() as lab:
        changed = lab.client.cancel(sweep)
    say(f"Sweep {changed.id}: " + ", ".join(f"{n} {state}" for state, n in changed.counts.items() if n))


def retry(sweep: SweepArgument) -> None:
    """Queue a sweep's failed and cancelled jobs again.

    Example:
      benchfleet retry SWEEP && benchfleet wait SWEEP
    """
    with lab_session() as lab:
        before = lab.client.sweep(sweep)
        count = before.counts["failed"] + before.counts["cancelled"]
        lab.client.retry(before.id)
        say(f"Jobs queued again: {count}." if count else f"Sweep {before.id} has no failed or cancelled job.")
        if count and lab.embedded:
            say(f"Nothing runs them until `benchfleet wait {before.id}` or `benchfleet serve`.")


def sweeps(
    limit: LimitOption = DEFAULT_LIMIT, every: AllOption = False, output_format: FormatOption = Format.TABLE
) -> None:
    """List sweeps, newest first.

    Example:
      benchfleet sweeps --limit 5
    """
    from benchfleet.cli import columns, output
    from benchfleet_contract.sweeps import Sweep

    with lab_session() as lab:
        output.print_listing(
            Sweep,
            lambda rows: lab.client.sweeps.stream(limit=rows),
            None if every else limit,
            columns.SWEEPS,
            output_format,
        )


def jobs(
    sweep: SweepFilter = None,
    state: StateFilter = None,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List jobs, with what they wait for or why they failed.

    Example:
      benchfleet jobs --sweep SWEEP --state failed
    """
    from benchfleet.cli import columns, output
    from benchfleet_contract.sweeps import Job

    with lab_session() as lab:
        output.print_listing(
            Job,
            lambda rows: lab.client.jobs.stream(sweep=sweep, state=state, limit=rows),
            None if every else limit,
            columns.JOBS,
            output_format,
        )


def logs(job: Annotated[str, typer.Argument(metavar="JOB", help="A job's id.")]) -> None:
    """Print a job's log.

    Example:
      benchfleet logs JOB
    """
    with lab_session() as lab:
        print(inert(lab.client.log(job)).rstrip("\n"), flush=True)
