"""The source of phones. It costs next to nothing on a machine without adb."""

import time
from collections.abc import Sequence
from pathlib import Path

from benchfleet_worker.devices.base import DeviceSource, LabDevice
from benchfleet_worker.transports.adb.server import AdbServer

_START_INTERVAL_S = 60.0


class AdbSource:
    def __init__(self, worker: str, home: Path, cache_limit_bytes: int) -> None:
        self._worker = worker
        self._home = home
        self._cache_limit_bytes = cache_limit_bytes
        self._server = AdbServer.from_environment()
        self._roster: DeviceSource | None = None
        self._next_start = 0.0

    def scan(self) -> Sequence[LabDevice]:
        if not (self._server.is_listening() or self._start_server()):
            self._roster = None
            return []
        if self._roster is None:
            from benchfleet_worker.devices.android.roster import Roster  # adbutils is slow to import

            self._roster = Roster(self._server, self._worker, self._home, self._cache_limit_bytes)
        return self._roster.scan()

    def _start_server(self) -> bool:
        if time.monotonic() < self._next_start:
            return False
        self._next_start = time.monotonic() + _START_INTERVAL_S
        self._roster = None  # A new server numbers its connections afresh.
        return self._server.start()
