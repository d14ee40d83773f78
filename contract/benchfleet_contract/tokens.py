"""Access tokens."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from benchfleet_contract.base import Message, Name, Request

Role = Literal["read", "submit", "worker", "admin"]


class TokenRequest(Request):
    name: Name
    role: Role
    request_id: str | None = Field(default=None, min_length=32, max_length=200)
    """Random, and as secret as the token, which is made from it. A repeat gets the same token."""


class Enabling(Request):
    names: list[Name]


class Token(Message):
    name: str
    role: str
    created_at: datetime
    revoked_at: datetime | None
    disabled_at: datetime | None = None
    """When a restore turned it off. It works again once the owner enables it."""


class NewToken(Token):
    secret: str
    """Shown this once. Only its hash is stored."""
