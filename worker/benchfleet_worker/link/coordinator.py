"""The coordinator's routes for workers."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager

import httpx
from pydantic import ValidationError

from benchfleet_contract.attempts import Assignment, Heartbeat, HeartbeatReply, Outcome, PhaseReports
from benchfleet_contract.base import Message
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.http import API_PREFIX, raise_for_reply

_BRIEF_S = 5
_BULK_S = 30
# However many devices report at once. More would only queue on the coordinator, time out and be sent again.
_STEPS_AT_ONCE = 4


class Coordinator:
    def __init__(self, url: str, token: str) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError(f"The coordinator's address must look like http://HOST:PORT, not {url!r}")
        if not (token.isascii() and token.strip().isprintable()):
            raise InputError("The token holds characters that no token has. Copy it again.")
        self._url = url
        self._steps = threading.Semaphore(_STEPS_AT_ONCE)
        self._http = httpx.Client(
            base_url=url.rstrip("/") + API_PREFIX,
            headers={"Authorization": f"Bearer {token.strip()}"},
            # Loading certificates is slow, and plain HTTP has no use for them.
            verify=address.scheme == "https" and httpx.create_ssl_context(),
            trust_env=address.host not in ("127.0.0.1", "localhost", "::1"),
            # Drop an idle connection before the server does, at 5 s.
            limits=httpx.Limits(max_connections=None, keepalive_expiry=3),
        )

    def heartbeat(self, worker: str, heartbeat: Heartbeat) -> HeartbeatReply:
        reply = self._post(f"/workers/{worker}/heartbeat", heartbeat)
        try:
            return HeartbeatReply.model_validate_json(reply)
        except ValidationError:
            raise UnavailableError(f"What answers at {self._url} is not a benchfleet coordinator") from None

    def start(self, attempt: str, claim: str) -> Assignment:
        """Asking again with the same `claim` gets the same answer, so a lost reply does no harm."""
        with self._in_turn(_BULK_S):
            reply = self._post(f"/attempts/{attempt}/start?claim={claim}", None, _BULK_S)
        return Assignment.model_validate_json(reply)

    def phases(self, attempt: str, reports: PhaseReports) -> None:
        with self._in_turn(_BRIEF_S):
            self._post(f"/attempts/{attempt}/phases", reports)

    def finish(self, attempt: str, outcome: Callable[[], Outcome]) -> None:
        """The outcome is asked for at the last moment, since it holds ages."""
        with self._in_turn(_BULK_S):
            self._post(f"/attempts/{attempt}/finish", outcome(), _BULK_S)

    def download(self, sha256: str) -> Generator[bytes, None, None]:
        with self._reaching(), self._http.stream("GET", f"/artifacts/{sha256}", timeout=_BULK_S) as response:
            if not response.is_success:
                response.read()
                raise_for_reply(response)
            yield from response.iter_bytes()

    def close(self) -> None:
        self._http.close()

    def _post(self, route: str, body: Message | None, timeout_s: float = _BRIEF_S) -> bytes:
        with self._reaching():
            response = self._http.post(
                route,
                content=body.model_dump_json() if body else None,
                headers={"Content-Type": "application/json"},
                timeout=timeout_s,
            )
        raise_for_reply(response)
        return response.content

    @contextmanager
    def _in_turn(self, timeout_s: float) -> Iterator[None]:
        if not self._steps.acquire(timeout=timeout_s):
            raise UnavailableError(f"The coordinator at {self._url} has not answered earlier requests")
        try:
            yield
        finally:
            self._steps.release()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            raise UnavailableError(f"The coordinator at {self._url} did not answer: {error}") from error
