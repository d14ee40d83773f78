"""The source of boards. Each is only ever asked from a thread of its own."""

import threading
import time
from collections.abc import Sequence

from benchfleet_worker.config_ssh import SshSettings
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.devices.ssh.board import Board
from benchfleet_worker.transports.ssh.connection import SILENCE_S

_FIRST_ANSWER_S = 5.0
_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 20.0
_REFRESH_S = 300.0


class _Watch:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.checker: threading.Thread | None = None
        self._checked_at = float("-inf")
        self._retry_s = 0.0

    def check_if_due(self) -> None:
        if self.checker and self.checker.is_alive():
            return
        waited_s = time.monotonic() - self._checked_at
        idle = not any(device.transport.running for device in self.board.devices)
        if waited_s >= self._retry_s if self.board.trouble else idle and waited_s >= _REFRESH_S:
            self.checker = threading.Thread(target=self._check, name="ssh probe", daemon=True)
            self.checker.start()

    def _check(self) -> None:
        self.board.check()
        longer_s = min(2 * self._retry_s or _FIRST_RETRY_S, _LAST_RETRY_S)
        self._retry_s = longer_s if self.board.trouble else 0.0
        self._checked_at = time.monotonic()


class SshSource:
    def __init__(
        self, worker: str, settings: SshSettings, cache_limit_bytes: int, silence_s: float = SILENCE_S
    ) -> None:
        hosts = dict.fromkeys(settings.hosts)
        self._watches = [
            _Watch(Board(worker, host, settings, cache_limit_bytes, silence_s)) for host in hosts
        ]
        self._first_answers_by = time.monotonic() + _FIRST_ANSWER_S

    def scan(self) -> Sequence[LabDevice]:
        for watch in self._watches:
            watch.check_if_due()
        for watch in self._watches:  # A one-off command scans once, and must see the boards that are there.
            if watch.checker:
                watch.checker.join(self._first_answers_by - time.monotonic())
        self._first_answers_by = 0.0
        return [device for watch in self._watches for device in watch.board.devices]

    def close(self) -> None:
        for watch in self._watches:
            watch.board.close()
