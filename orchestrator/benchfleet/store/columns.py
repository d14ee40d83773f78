"""Column types that behave alike on SQLite and PostgreSQL."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, TypeDecorator

# SQLite numbers a primary key by itself only when its type is spelt INTEGER.
RowId = BigInteger().with_variant(Integer, "sqlite")
_USUAL_CHARS = len("2026-01-01 00:00:00.000000")


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops the zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC) if value else None

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], datetime | None]:
        """One call for a value, where `process_result_value` would make three."""
        return _from_text if dialect.name == "sqlite" else lambda at: at and at.astimezone(UTC)


def _from_text(text: str | None) -> datetime | None:
    if text and len(text) == _USUAL_CHARS and text[19] == ".":
        return datetime.fromisoformat(text + "+00:00")  # Setting the zone afterwards takes longer.
    at = datetime.fromisoformat(text) if text else None
    return at and (at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC))


def read_json(stored: str | bytes) -> Any:
    """Ten times as fast as the standard library on a short text, but it refuses half a surrogate pair."""
    try:
        return from_json(stored)
    except (ValueError, TypeError):
        return json.loads(stored)
