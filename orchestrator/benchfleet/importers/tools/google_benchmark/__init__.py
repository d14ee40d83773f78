"""Google Benchmark's console, JSON and CSV output, and TensorFlow's older table."""

from collections.abc import Iterator

from benchfleet.importers.report import Found, Report, known_by
from benchfleet.importers.tools.google_benchmark.console import read_console
from benchfleet.importers.tools.google_benchmark.records import read_csv, read_json


@known_by("real_time", "cpu_time", r"Benchmark +(?:Wall )?Time", r"s ++[\d.]{1,20}+ ?[num]?s +\d")
def read(report: Report) -> Iterator[Found]:
    yield from read_console(report)
    yield from read_json(report)
    yield from read_csv(report)
