"""Prints data on standard output, in the format that was asked for."""

import csv
import json
import math
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from benchfleet.cli.options import Format
from benchfleet.cli.terminal import inert, say

Row = TypeVar("Row", bound=BaseModel)
_UNLIMITED_WIDTH = 100_000


@dataclass(frozen=True)
class Column:
    header: str
    value: Callable[[Any], object]
    numeric: bool = False
    optional: bool = False
    """Dropped, last first, when the terminal is too narrow."""


def print_rows(
    kind: type[Row], rows: Sequence[Row], columns: Sequence[Column], output_format: Format
) -> None:
    """JSON and CSV hold every field. A table and Markdown hold the `columns` that are not empty."""
    if output_format is Format.JSON:
        print("[" + ",\n ".join(json.dumps(row.model_dump(mode="json")) for row in rows) + "]")
    elif output_format is Format.CSV:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(kind.model_fields)
        writer.writerows(map(_csv_cell, row.model_dump(mode="json").values()) for row in rows)
    else:
        cells = {column: [cell_text(column.value(row)) for row in rows] for column in columns}
        cells = {column: texts for column, texts in cells.items() if any(texts) or not rows}
        if output_format is Format.MARKDOWN:
            _print_markdown(cells)
        elif rows:
            _print_table(cells)
    sys.stdout.flush()


def print_listing(
    kind: type[Row],
    fetch: Callable[[int | None], Sequence[Row]],
    limit: int | None,
    columns: Sequence[Column],
    output_format: Format,
) -> None:
    """Print up to `limit` rows, and say when there are more, or none."""
    rows = fetch(limit and limit + 1)
    print_rows(kind, rows[:limit], columns, output_format)
    noun = f"{kind.__name__.lower()}s"
    if not rows:
        say(f"No {noun}.")
    elif limit and len(rows) > limit:
        say(f"Showing the first {limit} {noun}; there are more. Use --all or --limit.")


def cell_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return _significant(value)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case Mapping():
            return " ".join(inert(f"{key}={each}") for key, each in value.items())
        case list():
            return " ".join(map(cell_text, value))
        case _:
            return re.sub(r"[\n\t]", " ", inert(str(value)))


def _significant(number: float) -> str:
    """Four significant digits, and never an exponent."""
    magnitude = math.floor(math.log10(abs(number))) if number else 3
    return f"{number:.{max(0, 3 - magnitude)}f}"


def _csv_cell(value: object) -> object:
    if isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, str):
        # A spreadsheet would run this as a formula.
        return "'" + inert(value) if value.lstrip().startswith(("=", "+", "-", "@")) else inert(value)
    return value


def _print_markdown(cells: dict[Column, list[str]]) -> None:
    print("| " + " | ".join(column.header for column in cells) + " |")
    print("|" + "|".join("---:" if column.numeric else "---" for column in cells) + "|")
    special = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
    for row in zip(*cells.values(), strict=True):
        print("| " + " | ".join(special.sub(r"\\\g<0>", text) for text in row) + " |")


def _print_table(cells: dict[Column, list[str]]) -> None:
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    widths = {
        column: max(Text(text).cell_len for text in [column.header, *texts])
        for column, texts in cells.items()
    }
    for column in reversed(cells):
        if column.optional and sum(width + 2 for width in widths.values()) - 2 > console.width:
            del widths[column]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in widths:
        justify: Any = "right" if column.numeric else "left"
        table.add_column(column.header, justify=justify, no_wrap=column.numeric, overflow="fold")
    for row in zip(*(cells[column] for column in widths), strict=True):
        table.add_row(*map(Text, row))
    console.print(table)
