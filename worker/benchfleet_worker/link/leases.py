"""What a worker knows of its attempts' leases."""

import threading
from collections.abc import Iterable

from benchfleet_contract.uptime import uptime_s
from benchfleet_worker.faults import Stopped

_POLL_S = 0.05


class Leases:
    """A lease is counted from when the request that renewed it was sent, so it never seems too long."""

    def __init__(self) -> None:
        self.length_s = 0.0
        self._renewed_at: dict[str, float] = {}
        self._changing = threading.Lock()

    def begin(self, attempt: str, asked_at: float) -> None:
        with self._changing:
            self._renewed_at[attempt] = asked_at

    def renew(self, attempts: Iterable[str], asked_at: float) -> None:
        with self._changing:
            for attempt in self._renewed_at.keys() & attempts:
                self._renewed_at[attempt] = max(asked_at, self._renewed_at[attempt])

    def end(self, attempt: str) -> None:
        with self._changing:
            self._renewed_at.pop(attempt, None)

    def wait_until_sure(self, attempt: str, stop: threading.Event) -> None:
        """Once a lease may have run out, only a heartbeat can tell: it renews it, or sets `stop`."""
        while uptime_s() - self._renewed_at[attempt] >= self.length_s:
            if stop.wait(_POLL_S):
                raise Stopped
