"""The lab to talk to: BENCHFLEET_URL, else the `serve` on this home, else one in this process."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, ClassVar

from pydantic import ValidationError

from benchfleet.connection import Lab
from benchfleet.lab.announcement import running_server
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError
from benchfleet_contract.settings import Settings

if TYPE_CHECKING:
    from benchfleet_worker.transports.local import LocalTransport


def served_lab(settings: Settings) -> Lab | None:
    if settings.url:
        return Lab(settings.url, settings.token)
    server = running_server(settings.home)
    return Lab(server.url, settings.token or server.secret) if server else None


def lab_of_program(token: str | None) -> Lab:
    try:
        settings = Settings(token=token) if token else Settings()
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"BENCHFLEET_{str(problem['loc'][0]).upper()}: {problem['msg']}") from None
    if lab := served_lab(settings):
        return lab
    from benchfleet_worker.storage.leftovers import MARK_VARIABLE

    if MARK_VARIABLE in os.environ:
        # A job imports its function's file. One that runs itself as it is imported would never end.
        raise InputError('A job can\'t start a lab. Put Client() under `if __name__ == "__main__":`.')
    return EmbeddedLab.join(settings)


def head_start(settings: Settings, first_case: Case | None) -> "LocalTransport | None":
    if not (first_case and first_case.function):
        return None
    from benchfleet.lab.head_start import warmed_transport

    return warmed_transport(settings.home, first_case)


class EmbeddedLab(Lab):
    """A process's clients share one, and with it one built-in worker.

    Its worker lives only while a call needs it, so an idle notebook holds no device and no process.
    """

    embedded = True
    _open: ClassVar[dict[object, "EmbeddedLab"]] = {}
    _joining = threading.RLock()  # A client that is collected leaves at any moment, in any thread.

    @classmethod
    def join(cls, settings: Settings, warmed: "LocalTransport | None" = None) -> "EmbeddedLab":
        key = (os.getpid(), settings.model_dump_json())
        with cls._joining:
            lab = cls._open.get(key) or cls(settings, key, warmed)
            lab._clients += 1
            cls._open[key] = lab
            return lab

    def __init__(self, settings: Settings, key: tuple[int, str], warmed: "LocalTransport | None") -> None:
        from benchfleet.coordinator.access import new_secret
        from benchfleet.lab.assembly import Assembly
        from benchfleet.lab.http_server import listen

        self._settings, self._key, self._warmed = settings, key, warmed
        self._clients = self._calls = 0
        self._starting = threading.Lock()
        self._work: ExitStack | None = None
        self.keeps_worker = False
        secret = new_secret()
        with ExitStack() as parts:
            self._assembly = parts.enter_context(
                Assembly(settings, listen("127.0.0.1", 0), secret, embedded=True)
            )
            self._assembly.start_api()
            self._parts = parts.pop_all()
        super().__init__(self._assembly.url, secret)

    @contextmanager
    def working(self, first_case: Case | None = None) -> Iterator[None]:
        with self._starting:
            if self._work is None:
                warmed, self._warmed = self._warmed or head_start(self._settings, first_case), None
                self._work = self._assembly.start_work(warmed)
            self._calls += 1
        try:
            yield
        finally:
            with self._starting:
                self._calls -= 1
                if self._work and not (self._calls or self.keeps_worker):
                    work, self._work = self._work, None
                    work.close()
                    self._assembly.coordinator.attended_shares = frozenset()

    def attend(self, sweep: str) -> None:
        from benchfleet.coordinator.queue.submissions import attend

        attend(self._assembly.coordinator, sweep)

    def await_end(self, seconds: float) -> None:
        ended = self._assembly.coordinator.attempt_ended
        ended.wait(seconds)
        ended.clear()

    def leave(self) -> None:
        if self._key[0] != os.getpid():  # A forked child's exit must not stop its parent's lab.
            return
        with self._joining:
            self._clients -= 1
            if not self._clients:
                del self._open[self._key]
                self._parts.close()
