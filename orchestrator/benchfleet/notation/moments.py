"""Points in time, as `--since`, `--until` and their keywords in Python take them. No zone means UTC."""

from datetime import UTC, date, datetime, timedelta

from benchfleet.notation.values import seconds
from benchfleet.notation.written import Word
from benchfleet_contract.errors import InputError

When = str | date | timedelta
"""An age, a date or a time."""


def parse_since(given: When, now: datetime) -> datetime:
    return _moment(_text(given), now, "--since", timedelta())


def parse_until(given: When, now: datetime) -> datetime:
    return _moment(_text(given), now, "--until", timedelta(days=1))


def end_of_reservation(given: When, now: datetime) -> datetime:
    """A span counts forwards."""
    text = _text(given)
    when = text.strip().lower().removeprefix("in ")
    try:
        if when == "tomorrow":
            return parse_until("today", now) + timedelta(days=1)
        if when[:1].isdecimal() and when[-1].isalpha() and not when.endswith("z"):
            return now + timedelta(seconds=seconds(Word(when, "--until")))
        return parse_until(when, now)
    except (InputError, ValueError, OverflowError):
        raise InputError(
            f"--until takes a span such as 2h or 3d, or a date or time such as 2026-01-31T18:00, not {text!r}"
        ) from None


def _text(given: When) -> str:
    if isinstance(given, timedelta):
        return f"{given.total_seconds()}s"
    return given.isoformat() if isinstance(given, date) else str(given)


def _moment(text: str, now: datetime, option: str, into_day: timedelta) -> datetime:
    when = text.strip().lower().removesuffix(" ago")
    if when in ("today", "yesterday"):
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight - timedelta(days=when == "yesterday") + into_day
    try:
        if when[-1:].isalpha() and not when.endswith("z"):
            return now - timedelta(seconds=abs(seconds(Word(when, option))))
        moment = datetime.fromisoformat(when.upper())
        if len(when) <= len("2026-01-31"):
            moment += into_day
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{option} takes an age such as 12h or 7d, or a date such as 2026-01-31, not {text!r}"
        ) from None
