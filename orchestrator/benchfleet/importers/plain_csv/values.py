"""Numbers and dates, as people and spreadsheets spell them."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal, cast

from dateutil import parser

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["dmy", "mdy"]

_GROUPING = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Nearly all are written so, and have one reading.
_PLAIN = r"(?![1-9]\d{0,2}\.\d{3}(?!\d))\d++(?:\.\d++)?+"
_PLAIN_NUMBER, _PLAIN_NUMBERS = re.compile(_PLAIN), re.compile(rf"{_PLAIN}(?: {_PLAIN})*+")
_POINT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_WITH_MARK: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?"),
    "comma": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_LONGEST_DATE = 100
_EPOCH = re.compile(r"(\d{10})(\.\d+|\d{3})?")
_SPREADSHEET_DAYS = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


class AmbiguousError(Exception):
    """The value has two readings, and nothing in the file says which is meant."""


def marks_shown(texts: Iterable[str]) -> set[DecimalMark]:
    """The decimal marks that these numbers can't be read without."""
    shown: set[DecimalMark] = set()
    for text in texts:
        if len(fitting := _fitting_marks(_bare(text))) == 1:
            shown.update(fitting)
    return shown


def read_number(text: str, file_mark: Callable[[str], DecimalMark | None]) -> float:
    """`file_mark` is asked only about a number such as 1,234."""
    if _PLAIN_NUMBER.fullmatch(text) or (_POINT_OR_THOUSANDS.fullmatch(text) and file_mark(text) == "point"):
        return float(text)
    bare = _bare(text)
    fitting = _fitting_marks(bare)
    if not fitting or not any(map(str.isdigit, bare)):
        raise ValueError(f"{text!r} is not a number")
    mark = file_mark(bare) if len(fitting) > 1 and _EITHER_MARK.fullmatch(bare) else fitting[0]
    if mark is None:
        raise AmbiguousError(
            f"{text!r} may have a decimal mark or a thousands separator. "
            "Say which with --decimal point or --decimal comma"
        )
    return float(bare.replace(",", "") if mark == "point" else bare.replace(".", "").replace(",", "."))


def read_numbers(text: str, file_mark: Callable[[str], DecimalMark | None]) -> list[float]:
    if _PLAIN_NUMBERS.fullmatch(text):
        return list(map(float, text.split()))
    return [read_number(each, file_mark) for each in re.split(r",?\s+|[;|]\s*", text)]


def _bare(text: str) -> str:
    return _GROUPING.sub("", text.strip())


def _fitting_marks(bare: str) -> list[DecimalMark]:
    return [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(bare)]


def orders_shown(texts: Iterable[str]) -> set[DateOrder]:
    """The orders of day and month that these dates can't be read without."""
    shown: set[DateOrder] = set()
    for text in texts:
        if (found := _YEAR_LAST.search(text)) and max(int(found[1]), int(found[3])) > 12:
            shown.add("dmy" if int(found[1]) > 12 else "mdy")
    return shown


def read_date(text: str, file_order: Callable[[str], DateOrder | None]) -> datetime:
    """`file_order` is asked only about a date such as 01/02/2024, and is given its separator."""
    if len(text) > _LONGEST_DATE:
        raise ValueError(f"{text[:_LONGEST_DATE]!r} is too long for a date")
    if epoch := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(f"{epoch[1]}.{(epoch[2] or '0').lstrip('.')}"), UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelt_date(text, file_order)


def _spelt_date(text: str, file_order: Callable[[str], DateOrder | None]) -> datetime:
    order: DateOrder | None = "mdy"
    if (found := _YEAR_LAST.search(text)) and int(found[1]) != int(found[3]):
        order = next(iter(orders_shown([text])), None) or file_order(found[2])
    if order is None:
        raise AmbiguousError(
            f"{text!r} may have the day or the month first. Say which with --date-order dmy or mdy"
        )
    # dateutil reads GMT+2 as POSIX does, as two hours behind; people mean ahead.
    spelt = re.sub(r"\b(?:GMT|UTC)(?=[+-]\d)", "", text)
    try:
        # It also fills in what is missing from a default, so two defaults show whether anything was.
        one, other = (
            parser.parse(spelt, default=datetime(n, n, n, tzinfo=UTC), dayfirst=order == "dmy", tzinfos=_zone)
            for n in (4, 8)
        )
    except (parser.ParserError, OverflowError):
        raise ValueError(f"{text!r} is not a date") from None
    except LookupError as error:
        raise ValueError(f"{text!r} names the zone {error}; give an offset such as +01:00") from None
    if one != other:
        raise ValueError(f"{text!r} is not a whole date")
    return cast(datetime, one)


def _zone(name: str | None, offset_s: int | None) -> tzinfo:
    if name and offset_s is None:
        raise LookupError(name)
    return timezone(timedelta(seconds=offset_s or 0))
