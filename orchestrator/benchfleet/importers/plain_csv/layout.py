"""Where a table begins in a file as people save it, and which of its rows are data."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import TextIO

from benchfleet.importers.lines import bounded_lines
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import SINGLE_FIGURES

_TITLE_LINES = 50
_MOST_CELLS = 100_000
_SYNONYMS = {"avg_ms": "mean_ms", "average_ms": "mean_ms", "p50_ms": "median_ms", "std_ms": "stdev_ms"}
_SYNONYMS |= {"stddev_ms": "stdev_ms"}
_DATE_SYNONYMS = ("timestamp", "date")
_TOTALS = {"total", "totals", "grand total"}
_MAY_DECORATE = re.compile("|".join(["ms", *_TOTALS]))
# benchmark_model's profile has a name and `avg ms` too, but its rows are layers of one run.
_LAYER_PROFILE = {"node_type", "times_called"}


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    titles: list[str]
    fields: list[str]

    @property
    def is_ours(self) -> bool:
        return {"id", "source", "validity", "purpose"} <= set(self.fields)


def find_header(start_of_file: str, *, needs_timing: bool = True) -> Header | None:
    """The first line with a `name` column and a `*_ms` one, or else any other."""
    for number, line in enumerate(re.split(r"\r\n?|\n", start_of_file)[:_TITLE_LINES], 1):
        for separator in ",;\t|":
            titles = [title.strip() for title in next(csv.reader([line], _dialect(separator)), [])]
            fields = [field_of(title) for title in titles]
            if set(fields) >= _LAYER_PROFILE:
                return None
            has_figures = any(f.endswith("_ms") for f in fields) if needs_timing else len(fields) > 1
            # Google Benchmark's table has real_time, and may have a counter that ends in _ms.
            if "name" in fields and "real_time" not in fields and has_figures:
                if "measured_at" not in fields and (dated := [f for f in _DATE_SYNONYMS if f in fields]):
                    fields[fields.index(dated[0])] = "measured_at"
                return Header(number, separator, titles, fields)
    return None


def _dialect(separator: str) -> type[csv.Dialect]:
    return type("Spaced", (csv.excel,), {"delimiter": separator, "skipinitialspace": True})


def field_of(title: str) -> str:
    field = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z\d])(?=Ms$|At$)", "_", title).casefold()).strip("_")
    return _SYNONYMS.get(field, field)


def read_rows(open_text: Callable[[], TextIO], header: Header) -> Iterator[tuple[int, list[str]]]:
    """Those below the header that may hold a result, each with its line."""
    with open_text() as text:
        reader = csv.reader(islice(bounded_lines(text), header.line, None), _dialect(header.separator))
        line = header.line + 1
        try:
            for row in reader:
                if len(row) > _MOST_CELLS:
                    raise InputError(f"line {line} is over the limit of {_MOST_CELLS:,} cells")
                cells = [cell.strip() for cell in row]
                if cells != header.titles and not _is_decoration(cells, header):
                    yield line, cells
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"line {line}: {error}") from None


def _is_decoration(cells: list[str], header: Header) -> bool:
    """An empty row, a comment, a code fence, a row of units, or a total of the rows above."""
    if (
        len(cells) > 1
        and cells[1]
        and cells[0][:1].isalnum()
        and not _MAY_DECORATE.match(cells[0].casefold())
    ):
        return False
    filled = [
        (field, cell) for field, cell in zip(chain(header.fields, repeat(None)), cells, strict=False) if cell
    ]
    if all(cell.strip("()[]").casefold() in ("ms", "mb", "%", "-") for _, cell in filled):
        return True
    if len(filled) == 1:
        return cells[0].startswith(("#", "```"))
    if filled[0][1].casefold().rstrip(":") not in _TOTALS:
        return False
    # A benchmark that is called total fills the other columns too.
    described = [field for field, _ in filled if field not in SINGLE_FIGURES]
    return len(described) < len(set(header.fields).difference(SINGLE_FIGURES)) and all(
        field in SINGLE_FIGURES or re.fullmatch(r"[-+\u2212]?[\d.,]+ ?%?", cell) for field, cell in filled[1:]
    )
