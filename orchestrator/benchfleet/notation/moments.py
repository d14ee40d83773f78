"""Points in time, as `--since`, `--until` and their keywords in Python take them. No zone means UTC."""

from datetime import date, datetime, timedelta

from benchfleet_contract.errors import InputError
from benchfleet_contract.times import read_moment, read_seconds

When = str | date | timedelta
"""An age, a date or a time."""


def parse_since(given: When, now: datetime) -> datetime:
    return _moment(_text(given), now, "--since")


def parse_until(given: When, now: datetime) -> datetime:
    return _moment(_text(given), now, "--until")


def end_of_reservation(given: When, now: datetime) -> datetime:
    """A span counts forwards."""
    text = _text(given)
    when = text.strip().lower().removeprefix("in ")
    try:
        if when == "tomorrow":
            return parse_until("today", now) + timedelta(days=1)
        if when[:1].isdecimal() and when[-1].isalpha() and not when.endswith("z"):
            return now + timedelta(seconds=read_seconds(when))
        return parse_until(when, now)
    except (InputError, ValueError, OverflowError):
        raise InputError(
            f"--until takes a span such as 2h or 3d, or a date or time such as 2026-01-31T18:00, not {text!r}"
        ) from None


def _text(given: When) -> str:
    if isinstance(given, timedelta):
        return f"{given.total_seconds()}s"
    return given.isoformat() if isinstance(given, date) else str(given)


def _moment(text: str, now: datetime, option: str) -> datetime:
    try:
        return read_moment(text, now, is_end=option == "--until")
    except ValueError as error:
        raise InputError(f"{option} {error}, not {text!r}") from None
