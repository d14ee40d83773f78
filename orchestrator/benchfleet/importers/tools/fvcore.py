"""The table that fvcore's `benchmark` prints."""

import re
from collections.abc import Iterator

from benchfleet.importers.report import COUNT, NUMBER, ROW_END, UNIT, Found, Report, known_by, milliseconds
from benchfleet.importers.tables import damaged_rows, find_rows, table_end

TOOL = "fvcore"
_HEADER = re.compile(r"Benchmark Avg Time ?\(([^()]{1,12})\) Peak Time ?\(\1\) Iterations")
_FIGURES = re.compile(rf" ({NUMBER}) ({NUMBER}) ({COUNT}){ROW_END}")


@known_by("Peak Time")
def read(report: Report) -> Iterator[Found]:
    for header in _HEADER.finditer(report.flat):
        # fvcore prints only microseconds, and its mu seldom survives a change of encoding.
        unit = header[1] if re.fullmatch(UNIT, header[1]) and header[1] != "s" else "us"
        start, end = header.end(), table_end(report, header.end())
        rows = find_rows(report, _FIGURES, start, end, distinctive=False)
        yield from damaged_rows(report, rows, start, end)
        for row in rows:
            mean, peak, iterations = row.figures.groups()
            if float(mean) > float(peak) or re.match(rf"{NUMBER}$", row.tail):
                yield report.unread(row.offset, "these are not an average, a peak and a count")
                continue
            yield report.reading(
                row.offset,
                TOOL,
                name=row.name,
                run=start,
                mean_ms=milliseconds(mean, unit),
                max_ms=milliseconds(peak, unit),
                iterations=int(iterations),
            )
