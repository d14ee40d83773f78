"""What a table's other columns are: its dates, labels, or settings that change the work."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from benchfleet.importers.plain_csv import values
from benchfleet.importers.plausibility import latest_date


def _endings(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|_)(?:{words})(?:_(?:id|no|nr|num|number|index|idx|name|utc))?$")


# As pandas and spreadsheets write a count. Three zeros might be thousands.
WHOLE = re.compile(r"(-?\d{1,18})[.,]00?")
_WHEN = _endings(r"time|date|day|night|datetime|timestamp|ts|when|at|on|utc|start|started|created|unixtime")
_REVISION = _endings(r"commit|sha\d*|hash|git|rev|revision|version|ver|release|tag|build|pr|pipeline")
_REMARK = _endings(
    r"^id|^index|^idx|^no|run|trial|rep|repeat|repetition|attempt|try|round|iter|iteration|sample|seed|job|branch"
    r"|author|committer|user|by|notes?|comments?|remarks?|message|subject|url|link|status|project|submitter"
    r"|duration|elapsed|latency|throughput|accuracy|score|loss|temp|temperature|memory|rss|stddev|stdev"
)
_UNIT = re.compile(
    r"_(?:[mun]?s|secs?|seconds|[kmg]i?b|c|m?[wj]|pct|percent)$|(?:^|_)(?:[fq]ps|per_s|per_sec|per_second|p\d\d)(?:_|$)"
)
_SIZE = re.compile(
    r"^(?!model|file|binary|sample_size).*"
    r"(?:size|resolution|payload|height|depth|(?:^|_)(?:width|len|length|dims?)(?:_|$))"
)
_NEVER_A_DATE = re.compile("version|release|branch|expir|driver|firmware|patch")
_SPELT_DATE = re.compile(
    r"\d{4}([/-])\d\d?\1\d|\d{4}\.\d\d\.\d\d(?![\d.])|\d\d?([./-])\d\d?\2\d{4}|[A-Za-z]{3}.*\b\d{4}\b|\d:\d\d"
)
_EARLIEST = datetime(2010, 1, 1, tzinfo=UTC)
_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{7,64}")
_FRACTION = re.compile(r"\d*[.,]\d+")
_JUMP = 1.2
"""Times further apart than this ratio are more than noise."""


def names_a_time(field: str) -> bool:
    return bool(_WHEN.search(field))


def names_a_revision(field: str) -> bool:
    return bool(_REVISION.search(field))


def names_a_label(field: str) -> bool:
    return not _SIZE.search(field) and any(
        pattern.search(field) for pattern in (_WHEN, _REVISION, _REMARK, _UNIT)
    )


def holds_hashes(cells: Sequence[str]) -> bool:
    return sum(bool(_HASH.fullmatch(cell)) for cell in cells) * 2 > len(cells)


def holds_dates(field: str, cells: Sequence[tuple[str, float | None]]) -> bool:
    """Whether most of these cells, each with its row's time, are dates. A damaged one doesn't decide."""
    if _NEVER_A_DATE.search(field) or names_a_revision(field):
        return False
    return sum(_is_date(field, *cell) for cell in cells) * 2 > len(cells)


def _is_date(field: str, text: str, time_ms: float | None) -> bool:
    try:
        date = values.read_date(text, lambda _: "dmy")
    except (ValueError, OverflowError):
        return False
    if not re.fullmatch(r"\d+(?:[.,]\d+)?", text):
        return names_a_time(field) or bool(_SPELT_DATE.search(text))
    number = float(text.replace(",", "."))
    # A count of days looks like a duration in microseconds, and Unix time like one in nanoseconds.
    if not re.search("date|day|night|stamp", field):
        if number < 1e9 and not re.search(r"[.,]\d{5}", text):
            return False
        if time_ms and any(1 / _JUMP < number / (time_ms * unit) < _JUMP for unit in (1e3, 1e6)):
            return False
    return names_a_time(field) and _EARLIEST < date.replace(tzinfo=UTC) < latest_date()


def setting(text: str) -> int | float | str:
    if whole := WHOLE.fullmatch(text):
        return int(whole[1])
    if re.fullmatch(r"-?\d{1,18}", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d{1,18}\.\d{1,18}", text) and str(float(text)) == text else text


class Row(NamedTuple):
    series: str
    moment: str
    """Its date and revision, as far as the table gives them."""
    time_ms: float | None
    cells: Sequence[str]
    """Those of the columns in doubt."""


def possible_settings(rows: Iterable[Row], fields: Sequence[str]) -> list[int]:
    """The columns by which rows of one series may be different work. The rows spill to disk."""
    columns = len(fields)
    with closing(sqlite3.connect("")) as database:
        cells = "".join(f", c{index} TEXT" for index in range(columns))
        database.execute(f"CREATE TABLE rows (series TEXT, moment TEXT, time_ms REAL{cells})")
        database.executemany(
            f"INSERT INTO rows VALUES (?, ?, ?{', ?' * columns})", ((*row[:3], *row.cells) for row in rows)
        )
        return [
            index
            for index, field in enumerate(fields)
            if (_SIZE.search(field) and _differs(database, f"c{index}"))
            or _differs_at_one_moment(database, f"c{index}")
            or _times_follow(database, f"c{index}")
        ]


def _differs(database: sqlite3.Connection, column: str) -> bool:
    found = f"SELECT 1 FROM rows GROUP BY series HAVING count(DISTINCT {column}) > 1"
    return database.execute(found).fetchone() is not None


def _differs_at_one_moment(database: sqlite3.Connection, column: str) -> bool:
    groups = database.execute(
        f"SELECT count(DISTINCT {column}), min({column}), min(CAST({column} AS INTEGER)),"
        f" max(CAST({column} AS INTEGER)), min(time_ms), max(time_ms)"
        f" FROM rows GROUP BY series, moment HAVING count(DISTINCT {column}) > 1"
    )
    for distinct, example, first, last, fastest, slowest in groups:
        counts_runs = example.isdecimal() and last - first + 1 == distinct
        same_times = fastest is not None and slowest <= fastest * _JUMP
        if not (same_times and (counts_runs or _FRACTION.fullmatch(example))):
            return True
    return False


def _times_follow(database: sqlite3.Connection, column: str) -> bool:
    """Whether, in some series, the time jumps at most changes of the column. One jump is a regression."""
    changes = (
        f"SELECT series, {column} != lag({column}) OVER run AS changed,"
        " time_ms / lag(time_ms) OVER run AS ratio"
        " FROM rows WINDOW run AS (PARTITION BY series ORDER BY rowid)"
    )
    jumps = f"sum(ratio NOT BETWEEN {1 / _JUMP} AND {_JUMP})"
    found = f"SELECT 1 FROM ({changes}) WHERE changed GROUP BY series HAVING {jumps} > max(1, count(*) / 2.0)"
    return database.execute(found).fetchone() is not None
