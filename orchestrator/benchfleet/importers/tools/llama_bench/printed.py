"""Finds llama-bench's tests in each form that it prints. Their fields are named as in its JSON."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from benchfleet.importers.report import Found, Report

# Whatever a code page has made of the sign.
_PLUS_MINUS = r"(?:[^\x00-\x7f]{1,3}|\?{1,2}|\+/?-|&plusmn;)"
_FIGURE = r"(?:\d{1,9}+(?:[.,']\d{1,9}+){0,3}+|-?nan(?:\(ind\))?|inf)"
_TEST = r"(?:pp ?(?P<n_prompt>\d{1,9})(?: ?\+ ?tg ?(?P<then>\d{1,9}))?|tg ?(?P<n_gen>\d{1,9}))"
_RESULT = re.compile(
    rf"(?<!\S){_TEST}(?: ?@ ?d(?P<n_depth>\d{{1,9}}))?"
    rf"(?: (?P<avg_ts>{_FIGURE})(?: ?{_PLUS_MINUS} ?(?P<stddev_ts>{_FIGURE}))?)?(?!\S)"
)
_SECOND_RATE = re.compile(rf" {_FIGURE} ?{_PLUS_MINUS} ?\d")
_BACKEND = r"GPU BLAS|(?:CPU|BLAS|CUDA|ROCm|HIP|Vulkan|OpenCL|Metal|MTL|SYCL|RPC|Kompute)(?:[,+]\w+)*"
_SIZES = rf"(?P<size>{_FIGURE} ?[MG]i?B) (?P<params>{_FIGURE} ?[MB])"
_SETTINGS = r"(?P<settings>(?: \S+)*) $"
_ROW = re.compile(rf"[-:| ]*+(?P<model_type>.+?) {_SIZES} (?P<backends>GPU BLAS|[A-Za-z]\S*){_SETTINGS}")
_ROW_WITHOUT_SIZES = re.compile(rf"[-:| ]*+(?P<model_type>.+?) (?P<backends>{_BACKEND}){_SETTINGS}")
_HEADER = re.compile(r"(?i)\bmodel (?:(?:model_)?size )?(?:\w*params )?backends? ((?:\S+ ){0,40}?)test t/s")
_BUILD = re.compile(r"\bbuild ?: (\w{1,40}) \((\d{1,9})\)")
_LONGEST_ROW = 400
_SPELT_OUT = {
    "ngl": "n_gpu_layers",
    "threads": "n_threads",
    "sm": "split_mode",
    "nkvo": "no_kv_offload",
    "fa": "flash_attn",
    "mmap": "use_mmap",
    "dio": "use_direct_io",
    "lm": "load_mode",
    "embd": "embeddings",
    "nopo": "no_op_offload",
    "noh": "no_host",
    "dev": "devices",
    "ts": "tensor_split",
    "ot": "tensor_buft_overrides",
    "fitt": "fit_target",
    "fitc": "fit_min_ctx",
}
# Old builds escape nothing, and a log's lines break into a record, so this is not left to a JSON parser.
_PAIR = re.compile(
    r'([{]\s?)?"(\w{1,40})" ?: ?(?:"((?:[^"\\]|\\.){0,2000}+)"|\[([^\[\]"]*+)\]|([^\s"{}\[]++))'
)
_WORD = re.compile(r"\w")
_ESCAPE = re.compile(r'\\[\\"/]|(?:\\u[\da-f]{4})+')


class Test(NamedTuple):
    offset: int
    fields: dict[str, str]
    run: int = 0
    """Where its run's output starts, with lines such as the devices that it found."""
    twin: int = 0
    """How many rows above it in its table look the same, as those of two files of one type do."""


def in_markdown(report: Report) -> Iterator[Test | Found]:
    """Cells are told apart by what they hold, since a paste may have lost its bars or its line breaks."""
    text = report.flat
    headers, builds = list(_HEADER.finditer(text)), list(_BUILD.finditer(text))
    marks = sorted([*headers, *builds, *_RESULT.finditer(text)], key=re.Match.start)
    titles: list[str] | None = None
    rows: list[Test] = []
    seen: Counter[str] = Counter()
    edge = start = last_row = 0
    bare_header = None
    for mark in marks:
        if mark.re is not _RESULT:
            build = {"build_commit": mark[1], "build_number": mark[2]} if mark.re is _BUILD else {}
            yield from (row._replace(fields=row.fields | build) for row in rows)
            rows, seen, start = [], Counter(), last_row
            if mark.re is _HEADER:
                yield from _without_rows(report, bare_header, mark.start())
                titles, bare_header = [_SPELT_OUT.get(each, each) for each in mark[1].lower().split()], mark
        else:
            row = _row(report, mark, edge, titles)
            if row is None:
                continue
            last_row, bare_header = mark.end(), None
            if isinstance(row, Found):
                yield row
            else:
                case = repr([value for field, value in row.fields.items() if not field.endswith("_ts")])
                rows.append(row._replace(run=start, twin=seen[case]))
                seen[case] += 1
        edge = mark.end()
    yield from rows
    yield from _without_rows(report, bare_header, len(text))


def _without_rows(report: Report, header: re.Match[str] | None, end: int) -> Iterator[Found]:
    if header is None:
        return
    errors = report.find(r"error: failed to \w+", header.end(), end)
    if errors := errors or report.find(r"error: failed to \w+", 0, report.stderr_end):
        yield report.unread(errors[0].start(), "llama-bench failed", tool_error=True)
    else:
        yield report.unread(header.start(), "found no readable row under this table's header")


def _row(report: Report, result: re.Match[str], edge: int, titles: list[str] | None) -> Test | Found | None:
    """None for a test's name in prose, or in someone's own table."""
    line_start, line_end = report.line_span(result.start())
    earliest = max(edge + bool(edge), result.start() - _LONGEST_ROW)
    offset = max(earliest, line_start)
    cells = _ROW.match(report.flat, offset, result.start())
    if cells is None and result["stddev_ts"]:
        cells = _ROW_WITHOUT_SIZES.match(report.flat, offset, result.start())
    if cells is None and result["stddev_ts"] and line_start > earliest:
        # A terminal or a mail wrapped it.
        offset = max(earliest, report.line_span(line_start - 1)[0])
        cells = _ROW.match(report.flat, offset, result.start())
    if cells is None:
        is_row = titles is not None and result["stddev_ts"]
        return report.unread(offset, "a llama-bench row needs its model and backend") if is_row else None
    is_whole = result["stddev_ts"] or (result.end() == line_end and re.search(r"[.,]\d\d$", result[0]))
    # With two decimals printed, 1,234 can only be someone's grouping of digits, or their comma.
    is_clear = is_whole and not re.fullmatch(r"\d+,\d{3}", result["avg_ts"])
    if not is_clear or _SECOND_RATE.match(report.flat, result.end(), max(line_end, result.end())):
        return report.unread(offset, "a llama-bench row needs one rate, such as 12.34 ± 0.56")
    fields = {name: value for name, value in (cells.groupdict() | result.groupdict()).items() if value}
    settings = fields.pop("settings", "").split()
    if titles is None or len(titles) != len(settings):
        if len(settings) != 1 or titles is not None or not settings[0].lstrip("-").isdecimal():
            return report.unread(offset, "this row needs its own header, which names its settings")
        titles = ["n_threads" if re.search(r"CPU|(?<!GPU )BLAS", fields["backends"]) else "n_gpu_layers"]
    if "then" in fields:
        fields["n_gen"] = fields.pop("then")
    return Test(offset, fields | dict(zip(titles, settings, strict=True)))


def in_json(report: Report) -> Iterator[Test]:
    """An array, or a record a line."""
    if '"n_gpu_layers"' not in report.flat and '"avg_ts"' not in report.flat:
        return
    records: list[tuple[int, int, dict[str, str]]] = []
    edge = start = 0
    for pair in _PAIR.finditer(report.flat):
        if pair[1] or not records or pair[2] in records[-1][2]:
            # Records with only brackets and commas between them are one run's.
            start = edge if _WORD.search(report.flat, edge, pair.start()) else start
            records.append((start, pair.start(), {}))
        value = (
            _ESCAPE.sub(lambda each: json.loads(f'"{each[0]}"'), pair[3])
            if pair[3]
            else (pair[4] or pair[5] or "").strip(", ")
        )
        records[-1][2][pair[2]], edge = value, pair.end()
    for run, offset, fields in records:
        if fields.keys() >= {"avg_ts", "n_gen"} or fields.keys() >= {"build_commit", "model_filename"}:
            yield Test(offset, fields, run)


def in_csv(report: Report) -> Iterator[Test | Found]:
    """Also as a spreadsheet saves it, or gives it to the clipboard."""
    titles: list[str] = []
    separator, start, last_row = ",", 0, 0
    for offset, line in zip(report.starts, report.lines, strict=False):
        if "avg_ts" in line.text and "n_gen" in line.text and ":" not in line.text:
            separator = max(",;\t", key=(line.tabbed or line.text).count)
            titles, start = _cells(line.tabbed or line.text, separator), last_row
            titles = [title.lower() for title in titles] if "avg_ts" in titles else []
        elif titles and any(cells := _cells(line.tabbed or line.text, separator)):
            # The lines of standard error may lie between the rows.
            if len(cells) == len(titles) or (len(cells) > len(titles) and not any(cells[len(titles) :])):
                fields = {title: cell for title, cell in zip(titles, cells, strict=False) if title}
                yield Test(offset, fields, start)
                last_row = offset + len(line.text)
            elif len(cells) > len(titles) / 2 or (len(cells) > 1 and line.text.startswith('"')):
                yield report.unread(offset, f"this row has {len(cells)} cells, and its header {len(titles)}")


def _cells(line: str, separator: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
