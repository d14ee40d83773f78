"""Who is calling, and the tokens that say so."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from benchfleet.coordinator import revoked_code
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import tokens
from benchfleet_contract.errors import AccessError, InputError, NotFoundError
from benchfleet_contract.tokens import NewToken, Token, TokenRequest

REVOKED = "This token was revoked. Ask an admin for a new one."
DISABLED = "This token is off since a restore. Ask the lab's owner to run `benchfleet token enable`."

_SHORTEST_SECRET = 20
_ADOPTED_NAME = "BENCHFLEET_WORKER_TOKEN"


@dataclass(frozen=True)
class Caller:
    name: str
    role: str
    token_id: int | None
    """None for the owner: the account that runs the coordinator, and its built-in worker."""

    @property
    def is_owner(self) -> bool:
        return self.token_id is None


def new_secret() -> str:
    return "bf_" + secrets.token_hex(24)


def identify(coordinator: Coordinator, secret: str) -> Caller:
    with coordinator.database.read_once() as tx:
        token = tokens.with_secret(tx, secret)
    if token is None:
        raise AccessError("The coordinator doesn't know this token. Check BENCHFLEET_TOKEN.")
    if token.revoked_at:
        raise AccessError(REVOKED)
    if token.disabled_at:
        raise AccessError(DISABLED)
    return Caller(token.name, token.role, token.id)


def create_token(coordinator: Coordinator, request: TokenRequest) -> NewToken:
    secret, now = new_secret(), coordinator.now()
    if request.request_id:
        secret = "bf_" + tokens.hash_secret(f"{request.request_id} {request.role} {request.name}")[:48]
    with coordinator.database.write() as tx:
        if made := tokens.with_secret(tx, secret):
            if made.revoked_at:
                raise InputError(f"The token {request.name!r} of that request was revoked. Ask anew.")
            now = made.created_at
        elif tokens.name_is_taken(tx, request.name):
            raise InputError(f"A token named {request.name!r} exists. Revoke it, or pick another name.")
        else:
            tokens.add(tx, request.name, request.role, secret, now)
    return NewToken(name=request.name, role=request.role, created_at=now, revoked_at=None, secret=secret)


def adopt_worker_secret(coordinator: Coordinator, secret: str) -> None:
    """Accept a secret that a deployment chose, in place of the last such one. A revoked one stays revoked."""
    if len(secret) < _SHORTEST_SECRET:
        raise InputError(f"{_ADOPTED_NAME} must have at least {_SHORTEST_SECRET} random characters.")
    with coordinator.database.write() as tx:
        if tokens.with_secret(tx, secret) is None:
            tokens.revoke(tx, _ADOPTED_NAME, coordinator.now())
            tokens.add(tx, _ADOPTED_NAME, "worker", secret, coordinator.now())


def revoke_token(coordinator: Coordinator, name: str) -> None:
    with coordinator.database.write() as tx:
        if not tokens.revoke(tx, name, coordinator.now()):
            raise _no_such_token(name)
        revoked_code.cancel_unfinished(tx, coordinator.now())
    coordinator.work_changed.set()


def enable_tokens(coordinator: Coordinator, caller: Caller, names: Sequence[str]) -> None:
    """All of them or none."""
    if not caller.is_owner:
        raise AccessError("Only the lab's owner may enable a token, on the coordinator's home.")
    with coordinator.database.write() as tx:
        for name in names:
            if not tokens.enable(tx, name):
                raise _no_such_token(name)
    coordinator.work_changed.set()


def _no_such_token(name: str) -> NotFoundError:
    return NotFoundError(f"There is no valid token named {name!r}. `benchfleet token list` shows them.")


def list_tokens(coordinator: Coordinator) -> list[Token]:
    with coordinator.database.read() as tx:
        return tokens.listing(tx)
