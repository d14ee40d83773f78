"""`benchfleet exclude`, `include`, `delete` and `edits`."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli import choice
from benchfleet.cli.options import DEFAULT_LIMIT, AllOption, Format, FormatOption, LimitOption
from benchfleet.cli.session import lab_session
from benchfleet_contract.errors import BenchfleetError, InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

Results = Annotated[list[str] | None, typer.Argument(metavar="[RESULT]...", help="Results' ids.")]
Sweeps = Annotated[
    list[str] | None, typer.Option("--sweep", metavar="SWEEP", help="All of a sweep's results. Repeatable.")
]
Imports = Annotated[
    list[str] | None, typer.Option("--import", metavar="IMPORT", help="All that an import added. Repeatable.")
]
Reason = Annotated[str | None, typer.Option("--reason", metavar="TEXT", help="Why, for `benchfleet edits`.")]


def exclude(
    results: Results = None,
    sweeps: Sweeps = None,
    imports: Imports = None,
    reason: Reason = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Leave results out of listings, history and alerts. Nothing is deleted.

    Example:
      benchfleet exclude --sweep k7m2xq9bc --reason "the fan had failed"
    """
    from benchfleet_contract.transfer import ExclusionCount

    choice.check(ExclusionCount)
    with lab_session() as lab:
        count = lab.client.exclude(*results or (), sweeps=sweeps or (), imports=imports or (), reason=reason)
    print_count(count, output_format)


def include(
    results: Results = None,
    sweeps: Sweeps = None,
    imports: Imports = None,
    reason: Reason = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Take excluded results back."""
    from benchfleet_contract.transfer import ExclusionCount

    choice.check(ExclusionCount)
    with lab_session() as lab:
        count = lab.client.include(*results or (), sweeps=sweeps or (), imports=imports or (), reason=reason)
    print_count(count, output_format)


def delete(
    results: Results = None,
    sweeps: Sweeps = None,
    imports: Imports = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    reason: Reason = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Delete results, a sweep or an import for good, with the files that only they used.

    Example:
      benchfleet delete --import x4n8rq2kd --reason "the wrong units"
    """
    from benchfleet_contract.edits import DeletionCount

    choice.check(DeletionCount)
    with lab_session() as lab:
        ask = partial(lab.client.delete, *results or (), sweeps=sweeps or (), imports=imports or ())
        if not yes:
            found = ask(dry_run=True)
            what = f"{found.results:,} result(s), {found.jobs:,} job(s) and {found.alerts:,} alert(s)"
            if not (sys.stdin and sys.stdin.isatty()):
                raise InputError(f"This would delete {what} for good. Without a terminal, give --yes.")
            if not typer.confirm(f"Delete {what} for good?", err=True):
                raise BenchfleetError("Nothing was deleted.")
        print_count(ask(reason=reason), output_format)


def edits(
    limit: LimitOption = DEFAULT_LIMIT, every: AllOption = False, output_format: FormatOption = Format.TABLE
) -> None:
    """List who corrected the history and why, newest first."""
    from benchfleet.cli.output import Column, print_listing
    from benchfleet_contract.edits import Edit

    columns = [Column(field) for field in Edit.model_fields]
    with lab_session() as lab:
        print_listing(
            Edit,
            lambda most: lab.client.edits.stream(limit=most),
            None if every else limit,
            columns,
            output_format,
        )


def print_count(count: "BaseModel", output_format: Format) -> None:
    from benchfleet.cli.output import Column, print_rows

    columns = [Column(field, numeric=True) for field in type(count).model_fields]
    print_rows(type(count), [count], columns, output_format)
