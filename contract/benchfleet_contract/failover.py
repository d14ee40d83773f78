"""The HTTP client that workers and users share. It finds a coordinator that answers, among one or several."""

import threading
import time
from concurrent.futures import Future, wait
from typing import Any

import httpx

from benchfleet_contract.errors import InputError
from benchfleet_contract.http import API_PREFIX, is_loopback
from benchfleet_contract.redaction import public_address

REPEATABLE = {"repeatable": True}
"""The `extensions` of a POST that does nothing more when it arrives twice."""

SILENCE_S = 2.0
# A request that can't be repeated is given up only when there is little hope left.
_SILENCES_BEFORE_GIVING_UP = 5
_EXTRA_TRIES = 2
_GATEWAY_FAILED = (502, 504)


def coordinator_addresses(urls: str) -> list[httpx.URL]:
    """The root of the API at each of the comma-separated addresses."""
    addresses = []
    for url in [each.strip() for each in urls.split(",") if each.strip()] or [urls]:
        try:
            address = httpx.URL(url.rstrip("/") + API_PREFIX + "/")
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            # A piece could be the middle of a password that has a comma.
            shown = public_address(urls) if "://" in urls else public_address(f"://{urls}")[3:]
            raise InputError(
                f"{shown!r} is not a coordinator's address. BENCHFLEET_URL must look like http://HOST:PORT, "
                "or several of those with commas between."
            )
        addresses.append(address)
    return addresses


def origin(address: httpx.URL) -> str:
    return f"{address.scheme}://{address.netloc.decode()}"


class FailoverClient(httpx.Client):
    """It stays with a coordinator for as long as that answers."""

    def __init__(self, urls: str, token: str | None, **options: Any) -> None:
        self._addresses = coordinator_addresses(urls)
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("The token has characters that no benchfleet token has. Copy it again.")
        self.where = " or ".join(map(origin, self._addresses))
        self.silence_s = SILENCE_S
        """How long a coordinator may ignore a probe before another is tried."""
        self._current, self._heard_at = self._addresses[0], float("-inf")
        is_remote = not all(is_loopback(each.host) for each in self._addresses)
        super().__init__(
            base_url=self._current,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            # Loading certificates is slow, and plain HTTP has no use for them.
            verify=any(each.scheme == "https" for each in self._addresses) and httpx.create_ssl_context(),
            # No proxy of the environment's can reach this host's loopback.
            trust_env=is_remote,
            mounts={origin(each): None for each in self._addresses if is_remote and is_loopback(each.host)},
            **options,
        )

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        """A request is sent again if it never left, or if that does no harm."""
        repeatable = request.method in ("GET", "HEAD", "PUT") or "repeatable" in request.extensions
        several = len(self._addresses) > 1
        # Behind a load balancer, the same address leads to another coordinator the next time.
        for _ in range(len(self._addresses) - 1 + _EXTRA_TRIES):
            address = self._choose()
            try:
                response = self._send_to(address, request, repeatable, options)
            except httpx.TransportError as error:
                unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                dropped = isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError) and not unsent
                moved = several and self._leave(address)
                if not ((moved and (unsent or repeatable)) or (dropped and repeatable)):
                    raise
            else:
                moved = several and response.status_code in (*_GATEWAY_FAILED, 503) and self._leave(address)
                if not (repeatable and (moved or response.status_code in _GATEWAY_FAILED)):
                    return response
                response.close()
        return self._send_to(self._current, request, repeatable, options)

    def silent_addresses(self) -> list[str]:
        return [origin(each) for each in self._addresses if each != self._current and not self._answers(each)]

    def _choose(self) -> httpx.URL:
        """A frozen coordinator still accepts connections, so after a pause it is asked first."""
        address = self._current
        is_doubtful = len(self._addresses) > 1 and time.monotonic() - self._heard_at > self.silence_s
        if is_doubtful and not self._answers(address):
            self._leave(address)
        return self._current

    def _leave(self, address: httpx.URL) -> bool:
        """Whether another has taken its place."""
        if self._current == address:
            place = self._addresses.index(address)
            others = self._addresses[place + 1 :] + self._addresses[:place]
            self._current = next(filter(self._answers, others), address)
        return self._current != address

    def _answers(self, address: httpx.URL) -> bool:
        """A request without a token is refused at once, however busy the database is."""
        probe = httpx.Request(
            "HEAD", address, extensions={"timeout": httpx.Timeout(self.silence_s).as_dict()}
        )
        try:
            if super().send(probe).is_server_error:
                return False
        except httpx.TransportError:
            return False
        self._heard_at = time.monotonic()
        return True

    def _send_to(
        self, address: httpx.URL, request: httpx.Request, repeatable: bool, options: dict[str, Any]
    ) -> httpx.Response:
        send = super().send
        if len(self._addresses) == 1:
            return send(request, **options)
        aimed = _aimed(request, self._addresses[0], address)
        reply: Future[httpx.Response] = Future()

        def carry() -> None:
            try:
                reply.set_result(send(aimed, **options))
            except BaseException as error:  # noqa: BLE001 - it is raised in the caller's thread
                reply.set_exception(error)

        # A long answer can't be told from a frozen coordinator, except by asking on the side.
        threading.Thread(target=carry, name="request", daemon=True).start()
        silences = 0
        while not wait([reply], self.silence_s / 2).done:
            silences = 0 if self._current == address and self._answers(address) else silences + 1
            is_lost = silences >= (1 if repeatable else _SILENCES_BEFORE_GIVING_UP)
            if is_lost and self._leave(address) and not reply.done():
                raise httpx.ReadTimeout(f"{origin(address)} fell silent, and may yet do what it was asked")
        response = reply.result()
        if address == self._current:
            self._heard_at = time.monotonic()
        return response


def _aimed(request: httpx.Request, built_for: httpx.URL, address: httpx.URL) -> httpx.Request:
    rest = request.url.raw_path.removeprefix(built_for.raw_path)
    headers = request.headers.copy()
    headers["Host"] = address.netloc.decode()
    url = address.copy_with(raw_path=address.raw_path + rest)
    return httpx.Request(
        request.method, url, headers=headers, stream=request.stream, extensions=request.extensions
    )
