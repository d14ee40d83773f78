"""How errors travel over HTTP."""

import ipaddress

import httpx

from benchfleet_contract.errors import (
    AccessError,
    BenchfleetError,
    ConflictError,
    InputError,
    NotFoundError,
    UnavailableError,
)

API_PREFIX = "/api/v1"
NEXT_CURSOR_HEADER = "X-Next-Cursor"
PROBLEM_HEADER = "X-Lab-Problem"
"""What is wrong with the lab's database, disk or broker, percent-encoded. It comes once for each."""
MAX_PAGE_ROWS = 1000
MAX_PAGE_BYTES = 2 * 2**20
MAX_EXPORT_PAGE_ROWS = 4000

_ERROR_BY_STATUS: dict[int, type[BenchfleetError]] = {
    400: InputError,
    401: AccessError,
    403: AccessError,
    404: NotFoundError,
    409: ConflictError,
    413: InputError,
    422: InputError,
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def raise_for_reply(response: httpx.Response) -> None:
    """Raise the error that a coordinator's reply stands for. A failed reply's body must have been read."""
    if response.is_success:
        return
    try:
        detail = str(response.json()["detail"])
    except (ValueError, KeyError, TypeError):
        # Not the coordinator's own words, so its status can't be taken at face value: a proxy, say.
        raise UnavailableError(
            f"{response.url.copy_with(query=None)} answered {response.status_code} {response.reason_phrase}. "
            "Is a benchfleet coordinator running there?"
        ) from None
    raise _ERROR_BY_STATUS.get(response.status_code, UnavailableError)(detail)
