"""`benchfleet compare`."""

from typing import Annotated, Any

import typer

from benchfleet.cli.filters import with_filters
from benchfleet.cli.options import Format, FormatOption
from benchfleet.cli.session import lab_session
from benchfleet.notation.values import parse_percent
from benchfleet_contract.errors import InputError
from benchfleet_contract.gates import exit_status


@with_filters
def compare(
    base: Annotated[str, typer.Argument(metavar="BASE", help="A sweep's id, or a filter such as build=old.")],
    filters: dict[str, Any],
    head: Annotated[str | None, typer.Argument(metavar="[HEAD]", help="The other side.")] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY[,KEY]", help="Instead of HEAD: set BASE's values of these side by side."),
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help="Compare this in place of time.")] = None,
    fail_above: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="Exit 3 if a case is worse by more or failed, 4 if unsure."),
    ] = None,
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Let the gate pass cases that BASE has and HEAD lacks.")
    ] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Set two sweeps, labels, devices or backends side by side. The ratio is HEAD's value over BASE's.

    Examples:
      benchfleet compare branch=main branch=pr --fail-above 5% --format markdown
      benchfleet compare backend=cpu backend=xnnpack --device 'pixel*'
      benchfleet compare branch=main branch=pr --metric peak_memory_mb --fail-above 10%
      benchfleet compare SWEEP --by name,device
      benchfleet compare project=nightly --by release,device.tier
    """
    if (head is None) == (not by):
        raise InputError("Give either two sides, BASE and HEAD, or one side and --by KEY.")
    if by and fail_above is not None:
        raise InputError("--fail-above needs two sides, not --by.")
    threshold = None if fail_above is None else parse_percent(fail_above)
    from benchfleet.cli import comparison_tables

    filters["metric"] = metric
    if head is None:
        with lab_session() as lab:
            comparison_tables.print_standings(lab.client.rank(base, by or (), **filters), output_format)
        return
    with lab_session() as lab:
        rows = lab.client.compare(base, head, fail_above=threshold, allow_missing=allow_missing, **filters)
    comparison_tables.print_comparison(rows, base, head, threshold, output_format)
    raise typer.Exit(exit_status({row.gate for row in rows}))
