"""The table in what a `command` printed, among its other lines."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from io import StringIO

from pydantic import ValidationError

from benchfleet.importers.cleaning import ESCAPES
from benchfleet.importers.plain_csv import TOOL, PlainCsv
from benchfleet.importers.plain_csv.layout import Header, field_of, find_header, read_rows
from benchfleet.importers.plain_csv.printed_rows import PrintedRows
from benchfleet.importers.plausibility import impossible_figure
from benchfleet.importers.rows import Row
from benchfleet_contract.imports import Reading, Unread
from benchfleet_contract.metrics import Metric
from benchfleet_contract.results import Figures
from benchfleet_contract.transfer import ImportOptions

_TIMINGS = {field for field in Figures.model_fields if field.endswith("_ms")}
_LONGEST_HEADER = 10_000
_JSON_OBJECT = re.compile(r"""\s*\{\s*["'].*\}\s*""")


def read_printed(stdout: str, name: str, metrics: Mapping[str, Metric]) -> list[Reading | Unread]:
    """Nothing if there is no table. Without a `name` column, its rows are called `name`."""
    lines = re.split(r"\r\n?|\n", ESCAPES.sub("", stdout))
    figures = _TIMINGS | set(map(field_of, metrics))
    if not (found := _table(lines, name, figures)):
        return []
    header, text, has_names = found
    open_text = partial(StringIO, text)
    own = {key: each for key, each in metrics.items() if field_of(key) in header.fields}
    options = ImportOptions(
        metrics=[f"{key}:{each.better}:{each.unit}".rstrip(":") for key, each in own.items()]
    )
    keys = [field or title for field, title in zip(header.fields, header.titles, strict=True)]
    cells = {line: dict(zip(keys, row, strict=False)) for line, row in read_rows(open_text, header)}
    rows = PrintedRows(keys, figures, cells)
    summaries = rows.summaries("name" if has_names else keys[1])
    items = (each for each in PlainCsv(open_text, header, options).rows() if each.line not in summaries)
    return [_reading(each, rows) if isinstance(each, Row) else each for each in items]


def _table(lines: list[str], name: str, figures: set[str]) -> tuple[Header, str, bool] | None:
    """With the other lines left blank, so that rows keep their numbers, and whether they have names."""
    hint = re.compile(
        "|".join(["ms", *(re.escape(each.partition("_")[0]) for each in figures)]), re.IGNORECASE
    )
    for index, line in enumerate(lines):
        if len(line) > _LONGEST_HEADER or _JSON_OBJECT.fullmatch(line) or not hint.search(line):
            continue
        for header, lead in _headers(line, name):
            if figures.intersection(header.fields):
                rows = (
                    lead + each if _is_row(each, line, header.separator) else ""
                    for each in lines[index + 1 :]
                )
                placed = Header(index + 1, header.separator, header.titles, header.fields)
                return placed, "\n" * (index + 1) + "\n".join(rows), not lead
    return None


def _headers(line: str, name: str) -> Iterator[tuple[Header, str]]:
    """Each with what its rows lack."""
    with suppress(csv.Error):
        if header := find_header(line, needs_timing=False):
            yield header, ""
            return
        separator = next((each for each in ",;\t" if each in line), ",")
        header = find_header(f"name{separator}{line}", needs_timing=False)
        # A sentence such as "done, wer" is no header if it has a figure in it.
        if header and not any(re.search(r"[:=]|^[\d.]+$", title) for title in header.titles):
            yield header, '"' + name.replace('"', '""') + '"' + separator


def _is_row(line: str, heading: str, separator: str) -> bool:
    if line == heading or _JSON_OBJECT.fullmatch(line):
        return False
    return separator in line if separator in heading else bool(re.match(r"\s*[-+]?[\d.]", line))


def _reading(row: Row, among: PrintedRows) -> Reading | Unread:
    fields = row.meant or row.literal
    labels, own = fields.get("labels", {}), among.params(row.line)
    params = {key: value for key, value in own.items() if key in labels} | fields.get("params", {})
    params |= {key: own[key] for key in params.keys() & own.keys() if isinstance(own[key], int)}
    if (number := among.occurrences[row.line]) > 1:
        params["occurrence"] = number
    fields = fields | {"params": params, "labels": {k: v for k, v in labels.items() if k not in params}}
    unread = partial(Unread, line=row.line, text=str(fields.get("name", "")))
    try:
        reading = Reading.model_validate(fields | {"tool": TOOL, "line": row.line})
    except ValidationError as error:
        problem = error.errors()[0]
        return unread(reason=f"{problem['loc'][0]}: {problem['msg']}")
    return unread(reason=reason) if (reason := impossible_figure(reading)) else reading
