"""Spans and points of time as people write them. Each reader raises ValueError with what it expected."""

import re
from datetime import UTC, datetime, timedelta

DECIMAL = r"(?:\d++\.?\d*|\.\d+)(?:e[-+]?\d+)?"
MOMENT = "an age such as 12h or 7d, or a date such as 2026-01-31"
_SECONDS_BY_UNIT = {
    "ms": 0.001,
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
    **dict.fromkeys(("w", "week", "weeks"), 604800.0),
}


def read_seconds(text: str) -> float:
    match = re.fullmatch(rf"([-+]?{DECIMAL})\s*([a-z]*)", text[:100])
    if not match or match[2] not in _SECONDS_BY_UNIT:
        raise ValueError("expected seconds, such as 0.5, 10s or 2m")
    return float(match[1]) * _SECONDS_BY_UNIT[match[2]]


def read_moment(text: str, now: datetime, *, is_end: bool) -> datetime:
    """No zone means UTC. As a period's end, a date includes its whole day."""
    when, into_day = text.strip().lower().removesuffix(" ago"), timedelta(days=is_end)
    if when in ("today", "yesterday"):
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight - timedelta(days=when == "yesterday") + into_day
    try:
        if when[-1:].isalpha() and not when.endswith("z"):
            return now - timedelta(seconds=abs(read_seconds(when)))
        moment = datetime.fromisoformat(when.upper())
        if len(when) <= len("2026-01-31"):
            moment += into_day
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"takes {MOMENT}") from None
