"""`benchfleet pick`."""

from typing import Annotated

import typer

from benchfleet.cli.options import DeviceFilter, Format, FormatOption, SweepArgument
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.gates import exit_status


def pick(
    sweep: SweepArgument,
    budgets: Annotated[
        list[str] | None,
        typer.Option("--budget", metavar="'METRIC<=X'", help="In place of the sweep's own. Repeatable."),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="What to rank by. By default, the time or a language model's rate."
        ),
    ] = None,
    across: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARAM", help="Choose among its values, though they change the work. Repeatable."
        ),
    ] = None,
    name: Annotated[str | None, typer.Option(metavar="GLOB", help="Only these benchmarks.")] = None,
    device: DeviceFilter = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List each device's best case within the budgets. Exit 3 where there is none, 4 if unsure.

    Examples:
      benchfleet pick SWEEP --budget 'cosine>=0.99' --budget 'peak_memory_mb<=1.5GB'
      benchfleet pick SWEEP --budget 'p90_ms<=20' --metric model_size_mb
      benchfleet pick SWEEP --budget 'p90_ms<=20' --metric items_per_s --across batch_size
    """
    from benchfleet.cli import columns
    from benchfleet.cli.output import print_rows
    from benchfleet_contract.budgets import Pick

    with lab_session() as lab:
        found = lab.client.pick(
            sweep, budgets or (), metric=metric, across=across or (), name=name, device=device or ()
        )
    picked = [each for each in found if each.result]
    print_rows(Pick, picked, columns.of_picks(picked), output_format)
    for each in found:
        say(each.summary)
    raise typer.Exit(exit_status({each.gate for each in found}))
