"""The one way that anything is downloaded from a server other than the coordinator."""

import io
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from email.utils import mktime_tz, parsedate_tz
from typing import BinaryIO

import httpx
import tenacity

from benchfleet_contract.errors import BusyError, InputError, RefusedError, UnavailableError
from benchfleet_contract.limits import (
    MAX_DOWNLOAD_TRIES,
    MAX_DOWNLOAD_WAIT_S,
    MAX_LISTING_BYTES,
    MAX_REDIRECTS,
)
from benchfleet_contract.pace import Pace
from benchfleet_contract.redaction import public_address

_BACKOFF = tenacity.wait_exponential(0.5)
_LONGEST_RETRY_AFTER_S = 86400


def download(
    url: str,
    file: BinaryIO | None,
    *,
    headers: Mapping[str, str] | None = None,
    prepare: Callable[[httpx.Request], None] = lambda request: None,
    watch: Callable[[int], None] = lambda size: None,
    is_enough: Callable[[httpx.Response], bool] = lambda reply: False,
    direct: bool = False,
) -> list[httpx.Response]:
    """Write the content into `file`, or with none ask only for headers. Returns each redirect and the reply.

    `prepare` sees every request before it is sent, and `watch` the size as it grows. Either may raise.
    A reply that `is_enough` is neither followed nor read. `direct` passes by the environment's proxies.
    """
    failed = f"Can't download {public_address(url)}"
    trusted = httpx.create_ssl_context()
    trusted.load_default_certs()  # A company's mirror may have a certificate that only the system trusts.
    usual = {"Accept-Encoding": "identity", "Cache-Control": "no-cache"}

    def once() -> list[httpx.Response]:
        transport = httpx.HTTPTransport(verify=trusted) if direct else None
        client = httpx.Client(timeout=30, headers=usual, verify=trusted, transport=transport)
        with client as http, Pace(failed) as pace:
            return follow(http, pace)

    def follow(http: httpx.Client, pace: Pace) -> list[httpx.Response]:
        method = "GET" if file else "HEAD"
        request = http.build_request(method, url, headers=headers, extensions={"trace": pace.trace})
        replies: list[httpx.Response] = []
        # Left to follow redirects, httpx reads each one's body into memory, however long it is.
        while len(replies) <= MAX_REDIRECTS:
            prepare(request)
            watch(0)
            with closing(http.send(request, stream=True)) as reply:
                replies.append(reply)
                if not reply.is_error and is_enough(reply):
                    return replies
                if reply.next_request is None:
                    _check_status(failed, reply)
                    if file:
                        _save(failed, reply, file, watch, pace)
                    return replies
            request = reply.next_request  # It has no Authorization if it is for another origin.
        raise InputError(f"{public_address(url)} is over the limit of {MAX_REDIRECTS} redirects")

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type((BusyError, httpx.ReadError, httpx.RemoteProtocolError)),
        wait=_pause_s,
        stop=lambda state: (
            state.attempt_number >= MAX_DOWNLOAD_TRIES
            or state.idle_for + state.upcoming_sleep > MAX_DOWNLOAD_WAIT_S
        ),
        reraise=True,
    )
    try:
        return retrying(once)
    except httpx.InvalidURL as error:
        raise InputError(f"{public_address(url)} is not a valid address: {error}") from None
    except httpx.LocalProtocolError:  # Its message quotes the header, which may be a login.
        raise InputError(f"{failed}: its token holds a character that can't be sent") from None
    except httpx.RequestError as error:
        raise UnavailableError(f"{failed}: {error}") from None


def _check_status(failed: str, reply: httpx.Response) -> None:
    message = f"{failed}: {reply.status_code} {reply.reason_phrase}"
    if reply.is_server_error or reply.status_code in (408, 429):
        wait_s = _retry_after_s(reply.headers)
        raise BusyError(f"{message}, and asked to wait {wait_s:.0f} s" if wait_s else message, wait_s)
    if reply.is_client_error:
        raise RefusedError(message, reply.status_code, reply.headers)
    if not reply.is_success:
        raise UnavailableError(message)


def _retry_after_s(headers: httpx.Headers) -> float:
    asked = headers.get("Retry-After", "").strip()
    if asked.isascii() and asked.isdigit():
        return min(float(asked), _LONGEST_RETRY_AFTER_S)
    try:
        then, now = parsedate_tz(asked), parsedate_tz(headers.get("Date", ""))
        # By the server's own clock, since a board's may be far off.
        wait_s = mktime_tz(then) - (mktime_tz(now) if now else time.time()) if then else 0
    except (ValueError, OverflowError):
        return 0
    return min(max(wait_s, 0), _LONGEST_RETRY_AFTER_S)


def _pause_s(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return max(_BACKOFF(state), error.retry_after_s if isinstance(error, BusyError) else 0)


def _save(
    failed: str, reply: httpx.Response, file: BinaryIO, watch: Callable[[int], None], pace: Pace
) -> None:
    # Layers of compression multiply, so that one chunk could fill memory.
    if (encoding := reply.headers.get("Content-Encoding", "identity")).lower() not in ("identity", "gzip"):
        raise InputError(f"{failed}: it is encoded as {encoding!r}")
    watch(int(reply.headers.get("Content-Length", 0)))
    file.seek(0)
    file.truncate()
    for chunk in reply.iter_bytes():
        file.write(chunk)
        pace.count(len(chunk))
        watch(file.tell())
        if isinstance(file, io.BytesIO) and file.tell() > MAX_LISTING_BYTES:
            raise InputError(
                f"{failed}: it is over the limit of {MAX_LISTING_BYTES // 2**20} MB for a listing"
            )
