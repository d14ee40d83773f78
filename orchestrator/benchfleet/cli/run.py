"""The commands that start a sweep or wait for one."""

from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli import choice
from benchfleet.cli.interrupts import EXIT_INTERRUPTED, raise_on_signals
from benchfleet.cli.options import Format, FormatOption, SweepArgument
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say

if TYPE_CHECKING:
    from benchfleet.client import Client
    from benchfleet_contract.sweeps import SweepRequest

Targets = Annotated[
    list[str] | None,
    typer.Argument(metavar="MODEL|SWEEP.yaml", help="Models (a path, https:// or hf://), or one sweep file."),
]
Project = Annotated[
    str | None, typer.Option(metavar="NAME", help="The history that the results join; by default, your own.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="List the jobs; download and run nothing.")]


def run(
    context: typer.Context,
    targets: Targets = None,
    project: Project = None,
    dry_run: DryRun = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Benchmark a model or a sweep file, and print the results.

    A comma list is an axis of the grid. Ctrl-C cancels the sweep.

    Examples:
      benchfleet run model.onnx --threads 1,4
      benchfleet run model.onnx --device kind=android --backend cpu,xnnpack
      benchfleet run bench.py:pack --param meshes=2,10 --backend cpu,cuda
      benchfleet run --op matmul --param size=256,1024
      benchfleet run nightly.yaml --label build=1.10 --format json
    """
    raise_on_signals()
    from benchfleet.sweeps.request import build_request

    request = build_request(targets or [], context.obj).in_project(project)
    if choice.is_made() and not dry_run:
        from benchfleet.cli.following import check_columns

        check_columns(request)
    first = next((each.case for each in request.cases if not each.skip_reason), None)
    with lab_session(None if dry_run else first) as lab:
        if dry_run:
            _print_plan(lab.client, request, output_format)
            return
        # Only now, when the function's libraries are being imported beside it.
        from benchfleet.cli.following import report, run_to_end

        sweep = run_to_end(lab, request, lambda cancelled: report(lab.client, cancelled, output_format))
        status = report(lab.client, sweep, output_format)
    raise typer.Exit(status)


def submit(
    context: typer.Context,
    targets: Targets = None,
    project: Project = None,
    dry_run: DryRun = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Queue a model or a sweep file, and print the sweep's id.

    Examples:
      benchfleet submit nightly.yaml --priority 10
      benchfleet wait $(benchfleet submit model.onnx --device 'pixel*')
    """
    raise_on_signals()
    from benchfleet.sweeps.request import build_request

    request = build_request(targets or [], context.obj).in_project(project)
    from benchfleet.cli.following import Terminal
    from benchfleet.cli.output import print_queued
    from benchfleet.client.running import interrupts_held
    from benchfleet_contract.sweeps import Sweep

    if not dry_run:
        choice.check(Sweep)
    with lab_session() as lab:
        if dry_run:
            _print_plan(lab.client, request, output_format)
            return
        with lab.client.prepared(request, Terminal()) as post, interrupts_held():
            sweep = post()
            print_queued(sweep, output_format)
        if lab.embedded:
            say(f"Nothing runs it until `benchfleet wait {sweep.id}` or `benchfleet serve`.")


def wait(sweep: SweepArgument, output_format: FormatOption = Format.TABLE) -> None:
    """Wait for a sweep, and print its results.

    On a lab, Ctrl-C only stops the waiting. With no server, this runs the sweep, and Ctrl-C cancels it.

    Example:
      benchfleet wait SWEEP --format csv > results.csv
    """
    raise_on_signals()
    from benchfleet.cli.following import Terminal, report

    with lab_session() as lab:
        try:
            found = lab.client.wait(
                sweep, Terminal(lambda stopped: report(lab.client, stopped, output_format))
            )
        except KeyboardInterrupt:
            raise typer.Exit(EXIT_INTERRUPTED) from None
        status = report(lab.client, found.id, output_format)
    raise typer.Exit(status)


def _print_plan(client: "Client", request: "SweepRequest", output_format: Format) -> None:
    from benchfleet.cli import columns, output
    from benchfleet_contract.sweeps import Job

    output.print_rows(Job, client.plan(request), columns.JOBS, output_format)
