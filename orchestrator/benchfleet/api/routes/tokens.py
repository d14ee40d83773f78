from fastapi import APIRouter

from benchfleet.api.dependencies import Admin, Lab
from benchfleet.coordinator import access
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.tokens import Enabling, NewToken, Token, TokenRequest

router = APIRouter(prefix=f"{API_PREFIX}/tokens", tags=["tokens"])


@router.post("")
def create_token(lab: Lab, _: Admin, request: TokenRequest) -> NewToken:
    return access.create_token(lab, request)


@router.get("")
def list_tokens(lab: Lab, _: Admin) -> list[Token]:
    return access.list_tokens(lab)


@router.post("/enable", status_code=204)
def enable_tokens(lab: Lab, caller: Admin, request: Enabling) -> None:
    access.enable_tokens(lab, caller, request.names)


@router.delete("/{name:path}", status_code=204)
def revoke_token(lab: Lab, _: Admin, name: str) -> None:
    access.revoke_token(lab, name)
