"""Signing in and out."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from benchfleet.api.dependencies import Lab
from benchfleet.coordinator import sessions
from benchfleet.web.access import SESSION_COOKIE, visit_of
from benchfleet.web.listings import local_address, see
from benchfleet.web.rendering import page
from benchfleet_contract.errors import AccessError

router = APIRouter()


@router.get("/login")
def sign_in_form(request: Request, target: Annotated[str, Query(alias="next")] = "/") -> Response:
    reply = page(request, "login.html", target=target)
    if not request.cookies.get(SESSION_COOKIE):
        _set_cookie(request, reply, visit_of(request).cookie)
    return reply


@router.post("/login")
def sign_in(
    request: Request,
    lab: Lab,
    token: Annotated[str, Form()] = "",
    target: Annotated[str, Form(alias="next")] = "/",
) -> Response:
    try:
        secret = sessions.begin(lab, token.strip())
    except AccessError as error:
        return page(request, "login.html", 401, target=target, problem=str(error))
    sessions.end(lab, visit_of(request).cookie)
    reply = see(local_address(target))
    _set_cookie(request, reply, secret)
    return reply


@router.post("/logout")
def sign_out(request: Request, lab: Lab) -> Response:
    sessions.end(lab, visit_of(request).cookie)
    reply = see("/login")
    reply.delete_cookie(SESSION_COOKIE)
    return reply


def _set_cookie(request: Request, reply: Response, value: str) -> None:
    is_https = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    lifetime_s = int(sessions.LIFETIME.total_seconds())
    # Lax, so that a link from a chat message opens signed in.
    reply.set_cookie(SESSION_COOKIE, value, lifetime_s, secure=is_https, httponly=True, samesite="lax")
