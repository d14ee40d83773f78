"""The coordinator's routes for workers."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import quote

import httpx
from pydantic import JsonValue, TypeAdapter, ValidationError

from benchfleet_contract.attempts import (
    Assignment,
    Heartbeat,
    HeartbeatReply,
    Outcome,
    PhaseReport,
    Step,
    Steps,
)
from benchfleet_contract.base import Message
from benchfleet_contract.commands import ProgramOutput
from benchfleet_contract.errors import UnavailableError
from benchfleet_contract.failover import REPEATABLE, SILENCE_S, FailoverClient
from benchfleet_contract.http import raise_for_reply
from benchfleet_contract.pace import Pace
from benchfleet_contract.transfer import Entry
from benchfleet_worker.link.backlog import Answers, Backlog
from benchfleet_worker.link.heartbeats import BriefHeartbeats

_BRIEF_S = 5
_BULK_S = 30
# Each is read by its own attempt, so one that this worker can't read fails no other.
_ASSIGNMENTS = TypeAdapter(list[dict[str, JsonValue]])

T = TypeVar("T")


class CoordinatorClient:
    def __init__(self, url: str, token: str, take_steps: Callable[[bytes], bytes] | None = None) -> None:
        """`take_steps` is that route of a coordinator in this process. Its device idles during each step."""
        self._take_steps = take_steps
        self._backlog = Backlog(self._post_steps)
        self._heartbeats = BriefHeartbeats()
        # Drop an idle connection before a server or a proxy does.
        self._http = FailoverClient(url, token, limits=httpx.Limits(max_connections=None, keepalive_expiry=3))
        self._url = self._http.where

    def heartbeat(self, worker: str, heartbeat: Heartbeat) -> HeartbeatReply:
        route, read = f"/workers/{worker}/heartbeat", HeartbeatReply.model_validate_json
        reply = self._heartbeats.send(heartbeat, lambda body: self._post(route, body, read, _BRIEF_S))
        # Another coordinator must be found well within a lease.
        self._http.silence_s = min(SILENCE_S, reply.lease_s / 4)
        return reply

    def start(self, attempt: str, claim: str, stop: threading.Event) -> Assignment | None:
        """None if it was stopped while it waited its turn."""
        step = Step(attempt=attempt, claim=claim)
        answer = self._backlog.send("start", lambda: None if stop.is_set() else step, _BULK_S)
        return None if answer is None and stop.is_set() else Assignment.model_validate(answer)

    def phases(self, attempt: str, reports: list[PhaseReport]) -> None:
        step = Step(attempt=attempt, phases=reports)
        self._backlog.send("phases", lambda: step, _BRIEF_S)

    def finish(self, attempt: str, outcome: Callable[[], Outcome]) -> None:
        self._backlog.send("outcome", lambda: Step(attempt=attempt, outcome=outcome()), _BULK_S)

    def read_output(self, attempt: str, output: ProgramOutput) -> list[Entry]:
        """The coordinator has the readers of tools' reports."""
        route = f"/attempts/output?attempt={quote(attempt)}"
        return self._post(route, output, TypeAdapter(list[Entry]).validate_json, _BULK_S)

    def download(self, sha256: str) -> Generator[bytes, None, None]:
        with self._reaching(), self._http.stream("GET", f"/artifacts/{sha256}", timeout=_BULK_S) as response:
            if not response.is_success:
                response.read()
                raise_for_reply(response)
            pace = Pace(f"Can't download a file from {self._url}")
            for chunk in response.iter_bytes():
                pace.count(len(chunk))
                yield chunk

    def close(self) -> None:
        self._http.close()

    def _post_steps(self, steps: list[Step], timeout_s: float) -> Answers:
        body, read = Steps(steps=steps), _ASSIGNMENTS.validate_json
        if self._take_steps and not self._http.is_closed:
            given = read(self._take_steps(body.model_dump_json().encode()))
        else:
            given = self._post("/attempts/steps", body, read, timeout_s)
        return {str(each.get("attempt")): each for each in given}

    def _post(self, route: str, body: Message, read: Callable[[bytes], T], timeout_s: float) -> T:
        with self._reaching():
            headers = {"Content-Type": "application/json"}
            response = self._http.post(
                route,
                content=body.model_dump_json(),
                headers=headers,
                timeout=timeout_s,
                extensions=REPEATABLE,
            )
        raise_for_reply(response)
        try:
            return read(response.content)
        except ValidationError:
            raise UnavailableError(f"What answers at {self._url} is not a benchfleet coordinator") from None

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx.RequestError as error:
            raise UnavailableError(f"The coordinator at {self._url} did not answer: {error}") from error
        except RuntimeError:
            if not self._http.is_closed:
                raise
            raise UnavailableError("The worker has stopped") from None
