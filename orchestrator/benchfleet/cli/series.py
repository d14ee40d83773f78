"""`benchfleet series` and its subcommands."""

from typing import Annotated, Any

import typer

from benchfleet.cli import choice
from benchfleet.cli.exclusion import Reason, print_count
from benchfleet.cli.filters import with_filters
from benchfleet.cli.options import DEFAULT_LIMIT, AllOption, Format, FormatOption, LimitOption
from benchfleet.cli.session import lab_session
from benchfleet_contract.errors import InputError

app = typer.Typer()
Ids = Annotated[
    list[str] | None,
    typer.Option("--series", metavar="ID", help="Only this series. Repeatable.", rich_help_panel="Filters"),
]


@app.callback(invoke_without_command=True)
@with_filters
def series(
    context: typer.Context,
    filters: dict[str, Any],
    ids: Ids = None,
    limit: LimitOption = DEFAULT_LIMIT,
    every: AllOption = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List the series that have a matching result. Rename, merge and move them.

    Example:
      benchfleet series --project nightly --device kind=android
    """
    if context.invoked_subcommand:
        # Ignored, they would leave the edit wider than was meant.
        if ids or any(filters.values()):
            raise InputError(f"Put the filters after `{context.invoked_subcommand}`.")
        return
    from benchfleet.cli.output import Column, print_listing
    from benchfleet_contract.edits import Series

    named = ("id", "project", "name", "params", "device", "runtime", "backend", "branch")
    columns = [
        *(Column(field) for field in named),
        Column("results", numeric=True),
        Column("excluded", lambda each: each.excluded or None, numeric=True),
        Column("last", "last_at", optional=True),
    ]
    with lab_session() as lab:
        print_listing(
            Series,
            lambda most: lab.client.series.stream(ids=ids or (), limit=most, **filters),
            None if every else limit,
            columns,
            output_format,
        )


@app.command()
@with_filters
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The benchmark's name, exactly.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its new name.")],
    filters: dict[str, Any],
    ids: Ids = None,
    reason: Reason = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Rename a benchmark's series. Where NEW has the same series, the two are merged.

    Example:
      benchfleet series rename detector detector-v2 --project nightly
    """
    from benchfleet_contract.edits import SeriesCount

    choice.check(SeriesCount)
    with lab_session() as lab:
        print_count(
            lab.client.rename_series(old, new, ids=ids or (), reason=reason, **filters), output_format
        )


@app.command()
@with_filters
def move(
    to: Annotated[str, typer.Option("--to", metavar="PROJECT", help="The project that gets them.")],
    filters: dict[str, Any],
    ids: Ids = None,
    reason: Reason = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Move series to another project. Where it has the same series, the two are merged.

    Example:
      benchfleet series move --project ann --name detector --to nightly
    """
    from benchfleet_contract.edits import SeriesCount

    choice.check(SeriesCount)
    with lab_session() as lab:
        print_count(lab.client.move_series(to, ids=ids or (), reason=reason, **filters), output_format)
