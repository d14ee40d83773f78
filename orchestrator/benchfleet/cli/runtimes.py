"""`benchfleet runtimes`."""

from operator import attrgetter
from typing import Annotated

import typer

from benchfleet.cli.options import Format, FormatOption
from benchfleet.cli.session import lab_session

_MOST_SHOWN = 7


def runtimes(
    name: Annotated[str | None, typer.Argument(metavar="RUNTIME", help="List this one's options.")] = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List the runtimes, and whether a device of the lab has each.

    Examples:
      benchfleet runtimes
      benchfleet runtimes onnxruntime
    """
    from pydantic import BaseModel

    from benchfleet.cli.output import Column, print_rows
    from benchfleet_contract.runtimes import RUNTIMES

    class OptionRow(BaseModel):
        option: str
        values: str
        help: str

    class RuntimeRow(BaseModel):
        name: str
        backends: tuple[str, ...] = ()
        file_types: tuple[str, ...] = ()
        options: tuple[str, ...] = ()
        available: bool = False
        installed: bool = False
        problem: str | None = None

    if name:
        options = [
            OptionRow(option=o.title, values=o.values, help=o.help) for o in RUNTIMES.load(name).options
        ]
        print_rows(OptionRow, options, [Column(f) for f in OptionRow.model_fields], output_format)
        return
    with lab_session() as lab:
        lab.start_worker()
        online = [each for each in lab.client.devices() if each.state not in ("offline", "unauthorized")]
    offered = {runtime for device in online for runtime in device.backends}
    at_hand = {runtime for device in online for runtime in device.backends.keys() - device.on_demand}
    problems = dict.fromkeys(offered - {*RUNTIMES.names()}, "Only workers have it.") | RUNTIMES.broken()
    rows = [RuntimeRow(name=runtime, problem=problem) for runtime, problem in problems.items()]
    rows += [
        RuntimeRow(
            name=spec.name,
            backends=spec.backends,
            file_types=(*spec.file_types, *spec.also_runs),
            options=tuple(option.title for option in spec.options),
            available=spec.name in offered,
            installed=spec.name in at_hand,
        )
        for spec in RUNTIMES.working().values()
    ]
    columns = [
        Column("name"),
        Column("backends", lambda row: " ".join(row.backends)),
        Column("file types", lambda row: " ".join(row.file_types)),
        Column(
            "available", lambda row: "installed" if row.installed else "on demand" if row.available else "no"
        ),
        Column(
            "options",
            lambda row: " ".join(row.options[:_MOST_SHOWN]) + " ..." * bool(row.options[_MOST_SHOWN:]),
        ),
        Column("problem"),
    ]
    print_rows(RuntimeRow, sorted(rows, key=attrgetter("name")), columns, output_format)
