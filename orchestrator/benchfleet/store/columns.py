"""Column types that behave alike on SQLite and PostgreSQL."""

import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, TypeDecorator

# SQLite numbers a primary key by itself only when its type is spelt INTEGER.
RowId = BigInteger().with_variant(Integer, "sqlite")


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops the zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC) if value else None

    def result_processor(self, dialect: Dialect, coltype: object) -> Callable[[Any], datetime | None]:
        """One call for a value, where `process_result_value` would make three."""
        if dialect.name == "sqlite":
            return lambda text: text and datetime.fromisoformat(text + "Z")
        return lambda at: at and at.astimezone(UTC)


def read_json(stored: str | bytes) -> Any:
    """Ten times as fast as the standard library on a short text, but it refuses half a surrogate pair."""
    try:
        return from_json(stored)
    except (ValueError, TypeError):
        return json.loads(stored)
