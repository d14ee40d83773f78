"""Finds the rows of a table of names and figures, with or without its line breaks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from benchfleet.importers.report import Found, Report

TABLE_HEADER = re.compile(r"Benchmark (?:Avg |Wall )?Time")
_LONGEST_NAME = 2000
_MOST_WORDS_IN_A_NAME = 24
_BRACKETS = (("<", ">"), ("[", "]"), ("(", ")"))
_LETTER = re.compile(r"[^\W\d]")
_IDENTIFIER = re.compile(r"[_/]")
_NAME_AND_FIGURE = re.compile(
    r"(?<!\S)(?=[A-Za-z][^\s_/=]{0,200}+[_/])[^\s=]{1,300}+(?<![:,.'\")])(?<!/s)"
    r"(?<!\.[a-z])(?<!\.[a-z]{2})(?<!\.[a-z]{3})"  # A file's name, as in a commit's list of changes.
    r" (?:[^\s=_/]{1,20} ){0,2}?-?\d[^\s_]{0,30}+(?!\S)"
)
_WORD_AND_FIGURES = re.compile(r"[A-Za-z]\S*+(?<!:)(?<!/s) (?:\S{1,20} )?-?\d\S*+ (?:-?\d|[num]?s\b)")


class Row(NamedTuple):
    offset: int
    name: str
    figures: re.Match[str]
    tail: str = ""
    """What follows the figures, such as counters and a label."""


def table_end(report: Report, start: int) -> int:
    header = TABLE_HEADER.search(report.flat, start)
    return header.start() if header else len(report.flat)


def find_rows(
    report: Report, figures: re.Pattern[str], start: int, end: int, *, distinctive: bool, headed: bool = True
) -> list[Row]:
    """`figures` begins with the space after a name. Unless it is distinctive, prose could match it too."""
    rows: list[Row] = []
    edge = start
    for match in figures.finditer(report.flat, start, end):
        line_start, line_end = report.line_span(match.start())
        offset = _name_start(report.flat, max(edge, match.start() - _LONGEST_NAME), match.start())
        adjacent = (headed or bool(rows)) and report.index_at(offset) - report.index_at(max(edge - 1, 0)) <= 1
        alone = line_start >= edge and not figures.search(report.flat, match.end(), min(line_end, end))
        if adjacent and alone and (distinctive or match.end() == line_end):
            spaced = report.flat[line_start : match.start()]
            first_word = spaced.partition(" ")[0]
            wrapped = "=" in first_word or report.flat.startswith("BM_", offset)
            if _LETTER.match(spaced) and not wrapped and (distinctive or _IDENTIFIER.search(first_word)):
                offset = min(offset, line_start)
        name = report.flat[offset : match.start()]
        starts_row = offset == line_start or (adjacent and not alone)
        ends_line = match.end() == line_end
        plausible = _IDENTIFIER.search(name) or (starts_row and (adjacent or distinctive))
        if _LETTER.search(name) and plausible and (distinctive or starts_row or adjacent or ends_line):
            rows.append(Row(offset, name, match))
            edge = match.end()
    limits = [*(row.offset for row in rows[1:]), end]
    return [
        row._replace(
            tail=report.rest_of_line(row.figures.end(), min(limit - row.figures.end(), 2000)).strip()
        )
        for row, limit in zip(rows, limits, strict=False)
    ]


def damaged_rows(
    report: Report, rows: list[Row], start: int, end: int, *, headed: bool = True
) -> Iterator[Found]:
    """What stands in or beside the table, looks like a row, and isn't among `rows`."""
    if headed and not rows:
        yield report.unread(report.line_span(start - 1)[0], "found no readable row under this table's header")
    gap_starts = [start, *(row.figures.end() for row in rows)]
    for gap, (left, right) in enumerate(zip(gap_starts, [*(row.offset for row in rows), end], strict=True)):
        adjacent = headed or gap > 0
        for index, piece in enumerate(report.text[left:right].split("\n")):
            if index == 0 and adjacent:
                match = _NAME_AND_FIGURE.search(piece) if len(report.line_at(left).text) > 200 else None
            else:
                match = _NAME_AND_FIGURE.match(piece) or _WORD_AND_FIGURES.match(piece)
                match = match if adjacent or (headed and piece.startswith("BM_")) else None
                adjacent = match is not None
            if match:
                yield report.unread(left + match.start(), "this row's figures don't fit its table's columns")
            left += len(piece) + 1


def _name_start(text: str, earliest: int, end: int) -> int:
    """A name is one word, apart from spaces inside brackets."""
    last_word = start = max(earliest, text.rfind(" ", earliest, end) + 1)
    for _ in range(_MOST_WORDS_IN_A_NAME):
        if (
            sum(text.count(close, start, end) - text.count(open_, start, end) for open_, close in _BRACKETS)
            <= 0
        ):
            return start
        if start == earliest:
            break
        start = max(earliest, text.rfind(" ", earliest, start - 1) + 1)
    return last_word
