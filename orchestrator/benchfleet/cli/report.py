"""`benchfleet report`."""

from pathlib import Path
from typing import Annotated

import typer

from benchfleet.cli.exporting import destination
from benchfleet.cli.options import SweepArgument
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say


def report(
    sweep: SweepArgument,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="By default, sweep-ID.html; - is standard output."
        ),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="Rank and chart this metric, in place of time.")
    ] = None,
) -> None:
    """Write a sweep's results and charts as one HTML file that needs no network.

    Examples:
      benchfleet report SWEEP
      benchfleet report SWEEP --output nightly.html
    """
    from benchfleet.web.report import report_parts

    with lab_session() as lab:
        found = lab.client.sweep(sweep)
        path = output or Path(f"sweep-{found.id}.html")
        with destination(path) as text:
            text.writelines(report_parts(lab.client, found, metric))
    if not found.done:
        say("The sweep has not finished, so the report holds only its results so far.")
    if str(path) != "-":
        print(path)
