"""The JSON and CSV formats, which name their fields alike."""

import csv
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from benchfleet.importers.report import COUNT, NUMBER, UNIT, Found, Report, given, milliseconds
from benchfleet.importers.tools.google_benchmark.cases import (
    Context,
    Entry,
    mark_aggregates,
    readings,
    run_date,
)

_OWN_FIELDS = re.compile(
    r"(?:run_|aggregate_)?name|run_type|\w*_index|repetitions|threads|iterations|(?:real|cpu)_time|\w+_unit"
    r"|label|error_\w+|items_per_second"
)
_STRING = r'"(?:[^"\\]|\\.){0,4000}+"'
# Each record is decoded alone, so a report that was cut short still gives the ones it finished.
_JSON_PART = re.compile(r'"context" ?: ?(?=\{)|"benchmarks" ?: ?\[|(?=\{ ?"\w{1,40}" ?:)')
_FLAT_OBJECT = re.compile(rf'\{{(?:[^{{}}"]|{_STRING}){{0,20000}}+\}}')
_CSV_HEADER = re.compile(r'"?name"?([,; ])"?iterations"?\1"?real_time"?\1"?cpu_time\S*')
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json(report: Report) -> Iterator[Found]:
    if '"real_time"' not in report.flat and '"cpu_time"' not in report.flat:
        return
    context, entries = Context(), list[Entry]()
    for part in _JSON_PART.finditer(report.flat):
        if part[0]:
            yield from _json_readings(report, entries, context)
            if entries or "context" in part[0]:
                following = report.flat[part.end() : part.end() + 20_000]
                context = _context(following.partition('"context"')[0].partition('"benchmarks"')[0])
            entries = []
            continue
        text = _FLAT_OBJECT.match(report.flat, part.start())
        record = _decoded(text[0]) if text else {}
        if "name" in record and record.keys() & {"real_time", "cpu_time", "error_occurred", "skipped"}:
            entry = _entry(report, part.start(), record)
            if isinstance(entry, Entry):
                entries.append(entry)
            elif entry:
                yield entry
        elif not record and re.match(r'\{ ?"name"', report.flat[part.start() : part.start() + 10]):
            yield report.unread(part.start(), "this benchmark's JSON is cut short or damaged")
    yield from _json_readings(report, entries, context)


def _json_readings(report: Report, entries: list[Entry], context: Context) -> Iterator[Found]:
    if all(entry.repetition is None and entry.aggregate is None for entry in entries):
        mark_aggregates(entries)
    return readings(report, entries, replace(context, run=entries[0].offset if entries else None))


def _decoded(text: str) -> dict[str, object]:
    try:
        value, _ = _DECODER.raw_decode(re.sub(r"(?<=: )-?(?:nan|inf)\b", "NaN", text))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _context(text: str) -> Context:
    # Windows builds have written the program's path without escaping it.
    fields = _decoded(text) or _decoded(text.replace("\\", "/"))
    facts = {key: _typed(value) for key, value in fields.items() if isinstance(value, str | bool)}
    host = str(fields.get("host_name") or "")[:200]
    return Context(run_date(str(facts.pop("date", ""))), host or None, facts)


def _typed(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(rf"-?{NUMBER}", value) and abs(float(value)) < 1e300:
        return int(value) if value.isdigit() else float(value)
    return value


def read_csv(report: Report) -> Iterator[Found]:
    headers = list(_CSV_HEADER.finditer(report.text))
    for header, end in zip(
        headers, [*(each.start() for each in headers[1:]), len(report.text)], strict=False
    ):
        separator = header[1]
        columns = _cells(report.rest_of_line(header.start()) if separator == " " else header[0], separator)
        entries = []
        # Names are quoted, which shows where rows began if their line breaks are gone.
        for row in re.compile(r'(?:[^\n ]| (?!"[^"\n]{1,2000}",))+').finditer(report.text, header.end(), end):
            cells = _cells(row[0], separator)
            if len(cells) < 2 or not (cells[1].isdigit() or (len(cells) > 3 and _is_row(row[0], cells))):
                continue
            if cells[0].count("[") > cells[0].count("]"):  # Another tool's shape, such as [1,3,224,224].
                continue
            record = dict(zip(columns, cells, strict=False))
            if "time_unit" in columns:
                record.setdefault("time_unit", "")
            entry = _entry(report, row.start(), record)
            if isinstance(entry, Entry):
                entries.append(entry)
            elif entry:
                yield entry
        mark_aggregates(entries)
        yield from readings(report, entries, Context(run=header.end()))


def _is_row(text: str, cells: list[str]) -> bool:
    return not cells[1] or bool(re.match(r'"[^"]*+"(?! ?:)', text))


def _cells(row: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([row], delimiter=separator))
    except csv.Error:
        return [row, ""]


def _entry(report: Report, offset: int, record: Mapping[str, object]) -> Entry | Found | None:
    """None for the rows of a complexity fit, which are no times."""
    name = str(record["name"])
    if name.endswith(("_BigO", "_RMS")) or (name.endswith("_cv") and not record.get("time_unit")):
        return None
    if any(str(record.get(flag)).lower() == "true" for flag in ("error_occurred", "skipped")):
        return Entry(
            offset, name, error=str(record.get("error_message") or record.get("skip_message") or "skipped")
        )
    real, cpu, rate = (
        text if re.fullmatch(NUMBER, text := str(record.get(key))) else None
        for key in ("real_time", "cpu_time", "items_per_second")
    )
    count, repetition = (
        int(text) if re.fullmatch(COUNT, text := str(record.get(key))) else None
        for key in ("iterations", "repetition_index")
    )
    unit, aggregate = str(record.get("time_unit", "ns")), str(record.get("aggregate_name") or "")
    if record.get("aggregate_unit") == "percentage":
        return None
    if real is None or not re.fullmatch(UNIT, unit):
        return report.unread(offset, f"{name[:200]} has no real_time with a known unit")
    counters = {
        key: _typed(value) for key, value in record.items() if value and not _OWN_FIELDS.fullmatch(key)
    }
    return Entry(
        offset,
        name.removesuffix(f"_{aggregate}") if aggregate else name,
        real_ms=milliseconds(real, unit),
        cpu_ms=milliseconds(cpu, unit),
        iterations=count,
        items_per_s=float(rate) if rate else None,
        details=given(counters=counters, label=record.get("label")),
        aggregate=aggregate or None,
        repetition=repetition,
    )
