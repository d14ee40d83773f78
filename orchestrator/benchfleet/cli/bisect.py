"""`benchfleet bisect`."""

from pathlib import Path
from typing import Annotated

import typer

from benchfleet.cli import choice
from benchfleet.cli.ab import MarginOption, MaxPairsOption, MaxTimeOption, MetricOption
from benchfleet.cli.interrupts import raise_on_signals
from benchfleet.cli.options import Format, FormatOption


def bisect(
    context: typer.Context,
    target: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|SWEEP.yaml", help="Or a function or a command. It is read inside each commit."
        ),
    ],
    good: Annotated[str, typer.Option(metavar="REV", help="A commit from before the change.")],
    bad: Annotated[str, typer.Option(metavar="REV", help="A commit from after it.")],
    repo: Annotated[
        Path, typer.Option(metavar="DIR", help="The repository, or the folder in it where paths start.")
    ] = Path(),
    build: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="A shell command to run first in each commit.")
    ] = None,
    metric: MetricOption = None,
    margin: MarginOption = None,
    max_pairs: MaxPairsOption = None,
    max_time: MaxTimeOption = None,
    fail_above: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="Follow only cases that are worse by more than this at --bad."),
    ] = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Find the commit that made a benchmark slower or worse, by paired runs on one device.

    Your checkout is left as it is. After an interruption, give the same command again.

    Examples:
      benchfleet bisect model.onnx --good v1.4 --bad main --build 'python export.py'
      benchfleet bisect suite.yaml --good 3f2a9c1 --bad 8d41b07 --build make --device pixel-8
      benchfleet bisect bench.py:encode --good HEAD~40 --bad HEAD --metric peak_memory_mb
    """
    raise_on_signals()
    from benchfleet.sweeps.pairs import read_pairing

    pairing = read_pairing(margin, max_pairs, max_time, fail_above, metric)
    from benchfleet.cli.bisecting import print_bisection, run_bisection
    from benchfleet_contract.bisections import Bisection

    choice.check(Bisection)
    found = run_bisection(target, context.obj, pairing, repo=repo, good=good, bad=bad, build=build)
    print_bisection(found, output_format)
    if not found.commit:
        raise typer.Exit(1)
