"""A session stands for a token on the dashboard, until it expires, is ended, or the token is revoked."""

import secrets
from datetime import timedelta

from benchfleet.coordinator.access import DISABLED, Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import sessions, tokens
from benchfleet_contract.errors import AccessError

LIFETIME = timedelta(days=14)


def begin(coordinator: Coordinator, token_secret: str) -> str:
    """Return the new session's secret."""
    with coordinator.database.read() as tx:
        token = tokens.with_secret(tx, token_secret)
    if token is None:
        raise AccessError("This lab doesn't know that token.")
    if token.revoked_at:
        raise AccessError("That token was revoked. Ask an admin for a new one.")
    if token.disabled_at:
        raise AccessError(DISABLED)
    if token.role == "worker":
        raise AccessError("A worker's token can't sign in. Use one with the role read, submit or admin.")
    secret, now = secrets.token_urlsafe(32), coordinator.now()
    with coordinator.database.write() as tx:
        sessions.add(tx, secret, token.id, now + LIFETIME)
    return secret


def identify(coordinator: Coordinator, secret: str) -> Caller | None:
    with coordinator.database.read() as tx:
        token = sessions.valid_token(tx, secret, coordinator.now())
    return None if token is None else Caller(token.name, token.role, token.id)


def end(coordinator: Coordinator, secret: str) -> None:
    with coordinator.database.write() as tx:
        sessions.remove(tx, secret)
