"""`benchfleet import` and `benchfleet imports`."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli import choice
from benchfleet.cli.options import (
    DEFAULT_LIMIT,
    AllOption,
    Format,
    FormatOption,
    LimitOption,
    label_pairs,
)
from benchfleet.cli.session import lab_session
from benchfleet.cli.terminal import say
from benchfleet_contract.errors import InputError

if TYPE_CHECKING:
    from benchfleet_contract.imports import Unread
    from benchfleet_contract.transfer import ImportOptions

_EXCERPT_CHARS = 120


class Decimal(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def import_files(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, or - for standard input.")],
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The device, in place of any that the file names.")
    ] = None,
    label: Annotated[list[str] | None, typer.Option(metavar="K=V", help="Add a label. Repeatable.")] = None,
    tool: Annotated[
        str | None,
        typer.Option("--tool", metavar="TOOL", help="What wrote the files, if that isn't recognised."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The benchmark, for a report that names none."),
    ] = None,
    decimal: Annotated[
        Decimal | None, typer.Option(case_sensitive=False, help="A CSV's decimal mark, to read 1,234.")
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(case_sensitive=False, help="A CSV's order, to read 01/02/2026.")
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A CSV's column that changes the work: a series for each value."),
    ] = None,
    label_column: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A CSV's column that is only a label.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[:higher]", help="A CSV's column that is a metric. By default, lower is better."
        ),
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="The results' project. By default, your token's name.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the results, and store nothing.")] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Import other tools' reports, plain CSV or an export.

    Examples:
      benchfleet import bench.log --device pixel-8 --label build=1.10
      benchfleet import history.csv --dry-run
      benchfleet import sizes.csv --param img_size --project nightly
      benchfleet import scores.csv --metric wer --metric top1:higher
    """
    from benchfleet_contract.transfer import ImportOptions

    options = ImportOptions(
        device=device,
        labels=label_pairs(label or ()),
        tool=tool,
        name=name,
        decimal=decimal.value if decimal else None,
        date_order=date_order.value if date_order else None,
        params=param or (),
        label_columns=label_column or (),
        metrics=metric or (),
        project=project,
    )
    if not (_preview if dry_run else _store)(files, options, output_format):
        raise typer.Exit(2)


def _store(files: list[str], options: "ImportOptions", output_format: Format) -> bool:
    from benchfleet.cli.output import Column, print_rows
    from benchfleet_contract.transfer import OWN_TOOL, ImportSummary

    columns = [
        Column("import", "id"),
        Column("file", names_row=True),
        Column("tool"),
        Column("added", numeric=True),
        Column("already there", "known", numeric=True),
        Column("completed", lambda summary: summary.completed or None, numeric=True, optional=True),
        Column("unread", lambda summary: summary.unread or None, numeric=True),
        Column("failed in the tool", lambda summary: summary.tool_errors or None, numeric=True),
    ]
    choice.check(ImportSummary, columns)
    summaries = []
    with lab_session() as lab:
        for file in files:
            source = sys.stdin.buffer if file == "-" else Path(file)
            try:
                summaries.append(
                    lab.client.import_file(source, options, on_unread=partial(_complain, file), finish=False)
                )
            except InputError as error:
                say(f"Error: {error}")
        lab.client.finish_importing()
    for summary in summaries:
        for note in summary.notes:
            say(f"{summary.file}: {note}")
        if summary.elsewhere:
            say(
                f"{summary.file}: its results are already in the project {', '.join(summary.elsewhere)}. "
                "`benchfleet series move` moves them."
            )
        elif summary.known and not (summary.added or summary.completed) and summary.tool != OWN_TOOL:
            say(f"{summary.file}: nothing is new. If it is another run, tell it apart with --label.")
    print_rows(ImportSummary, summaries, columns, output_format)
    return len(summaries) == len(files) and not any(summary.unread for summary in summaries)


def _preview(files: list[str], options: "ImportOptions", output_format: Format) -> bool:
    from benchfleet.cli.columns import metric_columns, rate_columns
    from benchfleet.cli.output import Column, print_rows
    from benchfleet.transfer.files import opened
    from benchfleet_contract.imports import Unread
    from benchfleet_contract.transfer import Entry

    entries, all_read = [], True
    for file in files:
        try:
            with opened(sys.stdin.buffer if file == "-" else Path(file), options) as items:
                for item in items:
                    if isinstance(item, dict):
                        entries.append(Entry.model_validate(item))
                    elif isinstance(item, Unread):
                        _complain(file, item)
                        all_read &= item.tool_error or item.is_note
        except InputError as error:
            say(f"Error: {error}")
            all_read = False
    texts = ("measured_at", "name", "params", "device", "backend", "source", "labels")
    figures = ("iterations", "mean_ms", "median_ms", "min_ms", "max_ms")
    columns = [Column(each.replace("_", " "), each, each in figures) for each in texts + figures]
    columns[len(texts) : len(texts)] = rate_columns() if entries else []
    print_rows(Entry, entries, [*columns, *metric_columns(entries)], output_format)
    return all_read


def _complain(file: str, unread: "Unread") -> None:
    excerpt = " ".join(unread.text.split())[:_EXCERPT_CHARS]
    say(
        f"{'stdin' if file == '-' else file}:{unread.line}: {unread.reason}"
        + (f"\n    {excerpt}" if excerpt else "")
    )


def imports(
    limit: LimitOption = DEFAULT_LIMIT, every: AllOption = False, output_format: FormatOption = Format.TABLE
) -> None:
    """List imports, newest first."""
    from benchfleet.cli.output import Column, print_listing
    from benchfleet_contract.transfer import Import

    columns = [
        *(Column(field) for field in ("id", "file", "tool", "project")),
        Column("by", "imported_by", optional=True),
        Column("imported (UTC)", "imported_at"),
        *(Column(field, numeric=True) for field in ("added", "excluded")),
    ]
    with lab_session() as lab:
        print_listing(
            Import,
            lambda rows: lab.client.imports.stream(limit=rows),
            None if every else limit,
            columns,
            output_format,
        )
