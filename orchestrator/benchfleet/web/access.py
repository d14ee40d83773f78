"""Who is looking at a page, and who may post its forms."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from benchfleet.coordinator.access import Caller
from benchfleet_contract.errors import AccessError

SESSION_COOKIE = "benchfleet_session"
CSRF_FIELD = "csrf"
# No token has this id, and None would mean the owner.
ANONYMOUS = Caller("anonymous", "read", -1)
_RANK = {"read": 1, "submit": 2, "admin": 3}


@dataclass(frozen=True)
class Visit:
    caller: Caller | None = None
    cookie: str = ""
    """Random before signing in, so that the sign-in form has a CSRF token too."""
    signed_in: bool = False

    @property
    def csrf_token(self) -> str:
        return hmac.digest(self.cookie.encode(), b"csrf", "sha256").hex()

    def can(self, role: str) -> bool:
        """Whether the forms that need this role, or a lesser one, would be accepted."""
        return self.signed_in and self.caller is not None and _RANK[self.caller.role] >= _RANK[role]


def visit_of(request: Request) -> Visit:
    return getattr(request.state, "visit", Visit())


async def check_csrf(request: Request) -> None:
    """The application depends on this, so no form can forget it."""
    if request.method in ("GET", "HEAD"):
        return
    visit, sent = visit_of(request), str((await request.form()).get(CSRF_FIELD, ""))
    # A site on another port or subdomain can plant a cookie, but can't forge this header.
    is_ours = request.headers.get("sec-fetch-site", "same-origin") in ("same-origin", "none")
    # Another tab may have changed the session. These two forms need none, so the browser's word is enough.
    if request.scope["path"] in ("/login", "/logout") and is_ours and _browser_vouches(request):
        return
    if not (is_ours and visit.cookie and hmac.compare_digest(sent.encode(), visit.csrf_token.encode())):
        raise AccessError("This form has expired, or came from another site. Reload its page and try again.")


def _browser_vouches(request: Request) -> bool:
    """Over plain HTTP, a browser sends only the origin."""
    own = f"{request.url.scheme}://{request.url.netloc}"
    return request.headers.get("sec-fetch-site") == "same-origin" or request.headers.get("origin") == own


async def _viewer(request: Request) -> Caller:
    caller = visit_of(request).caller
    if caller is None:
        raise AccessError("Sign in to see this page.")
    return caller


def actor(*roles: str) -> Callable[[Request], Awaitable[Caller]]:
    """For `Depends`: a signed-in caller with one of these roles, or a greater one."""

    async def check(request: Request) -> Caller:
        visit, caller = visit_of(request), await _viewer(request)
        if not any(map(visit.can, roles)):
            raise AccessError(f"This needs a token with the role {' or '.join(roles)}, not {caller.role}.")
        return caller

    return check


Viewer = Annotated[Caller, Depends(_viewer)]
Submitter = Annotated[Caller, Depends(actor("submit", "admin"))]
Admin = Annotated[Caller, Depends(actor("admin"))]
