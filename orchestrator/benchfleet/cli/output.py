"""Prints data on standard output, in the format that was asked for."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import TextIO, TypeVar

from pydantic import BaseModel
from pydantic.alias_generators import to_snake
from pydantic_core import to_jsonable_python
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from benchfleet.cells import METRIC_COLUMN, csv_cell, inert, significant
from benchfleet.cli import choice
from benchfleet.cli.choice import Column as Column
from benchfleet.cli.choice import Examples
from benchfleet.cli.options import Format
from benchfleet.cli.terminal import say
from benchfleet.spool import Spool
from benchfleet_contract.metrics import FIELDS
from benchfleet_contract.sweeps import Sweep

Row = TypeVar("Row", bound=BaseModel)
_UNLIMITED_WIDTH = 100_000
_SHORT_WIDTH = 16  # Columns up to this wide are the last to leave a row.
_GAP = "  "


def print_rows(
    kind: type[Row],
    rows: Iterable[Row],
    columns: Sequence[Column] | Callable[[Sequence[Row]], Sequence[Column]],
    output_format: Format,
) -> int:
    """A command's main table, which `--columns` is about. Returns how many rows it had.

    JSON and CSV hold every field. A table and Markdown hold the `columns` that are not empty, or those
    that a function makes from examples of the rows. However many rows there are, few are in memory.
    """
    chosen = choice.taken()
    # These need nothing of later rows to begin.
    if not chosen and output_format is Format.JSON:
        return write_json(sys.stdout, rows)
    if not chosen and output_format is Format.CSV and "metrics" not in kind.model_fields:
        return write_csv(sys.stdout, kind, rows)
    listed, examples = Spool[Row](), Examples[Row]()
    for row in rows:
        listed.append(row)
        examples.note(row)
    usual = columns(examples) if callable(columns) else columns
    is_table = output_format in (Format.TABLE, Format.MARKDOWN)
    if chosen:
        picked = chosen.columns(kind, examples, usual, as_shown=is_table)
        if is_table:
            print_table(listed, picked, output_format, keep_empty=True)
        else:
            cells = ({each.header: to_jsonable_python(each.of(row)) for each in picked} for row in listed)
            if output_format is Format.JSON:
                _write_array(sys.stdout, cells)
            else:
                _write_cells(sys.stdout, [each.header for each in picked], (row.values() for row in cells))
    elif is_table:
        print_table(listed, usual, output_format)
    else:
        write_csv(sys.stdout, kind, listed, examples)
    return len(listed)


def print_queued(sweep: Sweep, output_format: Format) -> None:
    """Its id alone, for a script to take, unless more was asked for."""
    if choice.is_made():
        print_rows(Sweep, [sweep], (), output_format)
    else:
        print(sweep.model_dump_json() if output_format is Format.JSON else sweep.id, flush=True)


def print_table(
    rows: Iterable[object], columns: Sequence[Column], output_format: Format, *, keep_empty: bool = False
) -> None:
    """As text or Markdown. One beside the main table calls this itself."""
    lines, widths = Spool[list[str]](held=0), [0] * len(columns)
    for row in rows:
        lines.append(texts := [cell_text(column.of(row)) for column in columns])
        widths = list(map(max, widths, map(cell_len, texts)))
    shown = {
        column: max(width, cell_len(column.header))
        for column, width in zip(columns, widths, strict=True)
        if width or keep_empty or not lines
    }
    cells = (dict(zip(columns, texts, strict=True)) for texts in lines)
    if output_format is Format.MARKDOWN:
        _print_markdown(list(shown), cells)
    elif lines:
        _print_text(shown, cells)
    sys.stdout.flush()


def write_json(output: TextIO, rows: Iterable[BaseModel]) -> int:
    return _write_array(output, (row.model_dump(mode="json") for row in rows))


def _write_array(output: TextIO, rows: Iterable[object]) -> int:
    count = 0
    for count, row in enumerate(rows, 1):
        output.write(("[" if count == 1 else ",\n ") + json.dumps(row))
    output.write("]\n" if count else "[]\n")
    output.flush()
    return count


def write_csv(output: TextIO, kind: type[Row], rows: Iterable[Row], examples: Iterable[Row] = ()) -> int:
    """Each metric of the `examples`, or of rows that are all at hand, has a column unless it is a field."""
    listed = rows if isinstance(rows, Sequence) else examples
    names = sorted({name for row in listed for name in vars(row).get("metrics", ())} - FIELDS.keys())

    def cells(row: Row) -> list[object]:
        dumped = row.model_dump(mode="json")
        return [*dumped.values(), *(dumped["metrics"].get(name, {}).get("value") for name in names)]

    header = [*kind.model_fields, *(METRIC_COLUMN + name for name in names)]
    return _write_cells(output, header, map(cells, rows))


def _write_cells(output: TextIO, header: Sequence[str], rows: Iterator[Iterable[object]]) -> int:
    writer, count = csv.writer(output, lineterminator="\n"), 0
    first = list(islice(rows, 1))  # A query that is refused prints no header.
    writer.writerow(map(csv_cell, header))
    for row in chain(first, rows):
        writer.writerow(map(csv_cell, row))
        count += 1
    output.flush()
    return count


def print_listing(
    kind: type[Row],
    fetch: Callable[[int | None], Iterable[Row]],
    limit: int | None,
    columns: Sequence[Column] | Callable[[Sequence[Row]], Sequence[Column]],
    output_format: Format,
) -> int:
    """Print up to `limit` rows, and say when there are more, or none. Returns how many were printed."""
    rows = iter(fetch(limit and limit + 1))
    count = print_rows(kind, islice(rows, limit), columns, output_format)
    noun = to_snake(kind.__name__).replace("_", " ")
    plural = noun if noun.endswith("s") else f"{noun}s"
    if not count:
        say(f"No {plural}.")
    elif next(rows, None) is not None:
        shown = noun if limit == 1 else f"{limit} {plural}"
        say(f"Showing the first {shown}; there are more. Use --all or --limit.")
    return count


def cell_text(value: object) -> str:
    match value:
        case None:
            return ""
        case str() if value.isprintable():
            return str(value)
        case float():
            return significant(value)
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case Mapping():
            return " ".join(inert(f"{key}={each}") for key, each in value.items())
        case list():
            return " ".join(map(cell_text, value))
        case _:
            return re.sub(r"[\n\t]", " ", inert(str(value)))


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _print_markdown(columns: Sequence[Column], rows: Iterable[dict[Column, str]]) -> None:
    print("| " + " | ".join(markdown_text(column.header) for column in columns) + " |")
    print("|" + "|".join("---:" if column.numeric else "---" for column in columns) + "|")
    for row in rows:
        print("| " + " | ".join(markdown_text(row[column]) for column in columns) + " |")


def _print_text(shown: dict[Column, int], rows: Iterable[dict[Column, str]]) -> None:
    """Text too wide for the terminal goes beneath its row, where it need not be broken mid-word."""
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    widths = dict(shown)

    def span(columns: Iterable[Column]) -> int:
        return sum(widths[column] + len(_GAP) for column in columns) - len(_GAP)

    def line(texts: Iterable[str]) -> str:
        padded = []
        for (column, width), text in zip(widths.items(), texts, strict=True):
            padding = " " * (width - cell_len(text))
            padded.append(padding + text if column.numeric else text + padding)
        return _GAP.join(padded).rstrip()

    required = [column for column in shown if not column.optional]
    short_first = sorted(required, key=lambda column: widths[column] > _SHORT_WIDTH)
    for column in reversed(short_first):
        if not column.numeric and span(widths.keys() & required) > console.width:
            del widths[column]
    for column in reversed(shown):
        if column.optional and span(widths) > console.width:
            del widths[column]
    above = [column for column in required if column not in widths and column.names_row]
    beneath = [column for column in required if column not in widths and not column.names_row]

    console.print(Text(line(column.header for column in widths), style="bold"), soft_wrap=True)
    console.print(Rule(style="none"), width=span(widths))
    for row in rows:
        for column in above:
            console.print(Text(row[column], overflow="fold"))
        print(line(row[column] for column in widths))
        if rest := [f"{column.header}: {row[column]}" for column in beneath if row[column]]:
            if console.width == _UNLIMITED_WIDTH:  # Rich takes seconds to fold a long run's samples.
                print(_GAP + _GAP.join(rest))
            else:
                console.print(Padding.indent(Text(_GAP.join(rest), overflow="fold"), len(_GAP)))
