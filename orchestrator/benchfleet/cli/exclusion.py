"""`benchfleet exclude` and `benchfleet include`."""

from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli.options import Format, FormatOption
from benchfleet.cli.session import lab_session

if TYPE_CHECKING:
    from benchfleet_contract.transfer import ExclusionCount

Results = Annotated[list[str] | None, typer.Argument(metavar="[RESULT]...", help="Results' ids.")]
Sweeps = Annotated[
    list[str] | None, typer.Option("--sweep", metavar="SWEEP", help="All of a sweep's results. Repeatable.")
]
Imports = Annotated[
    list[str] | None, typer.Option("--import", metavar="IMPORT", help="All that an import added. Repeatable.")
]


def exclude(
    results: Results = None,
    sweeps: Sweeps = None,
    imports: Imports = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Leave results out of listings, history and alerts. Nothing is deleted.

    Example:
      benchfleet exclude --sweep k7m2xq9bc
    """
    with lab_session() as lab:
        _print(lab.client.exclude(*results or (), sweeps=sweeps or (), imports=imports or ()), output_format)


def include(
    results: Results = None,
    sweeps: Sweeps = None,
    imports: Imports = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Take excluded results back."""
    with lab_session() as lab:
        _print(lab.client.include(*results or (), sweeps=sweeps or (), imports=imports or ()), output_format)


def _print(count: "ExclusionCount", output_format: Format) -> None:
    from benchfleet.cli.output import Column, print_rows

    columns = [Column(field, attrgetter(field), numeric=True) for field in ("matched", "changed")]
    print_rows(type(count), [count], columns, output_format)
