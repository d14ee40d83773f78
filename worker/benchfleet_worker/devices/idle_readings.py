"""Keeps the temperature and charge of idle phones and boards fresh."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import LabFault
from benchfleet_worker.storage.locks import are_free

READ_EVERY_S = 3.0
_FIRST_READING_S = 3.0


class IdleReadings:
    """The jobs' own locks say what is idle, so another benchfleet process's run is left in peace too."""

    def __init__(self, locks: Path) -> None:
        self._locks = locks
        self._readers: dict[str, tuple[threading.Thread, float]] = {}
        self._first = True

    def refresh(self, devices: Iterable[LabDevice]) -> None:
        """Each device is read on a thread. Only the first call waits, since a one-off command scans once."""
        for device in devices:
            report = device.report()
            if device.reads_quietly or report.state != "online":
                continue
            reader, began = self._readers.get(report.key, (None, float("-inf")))
            if (reader and reader.is_alive()) or time.monotonic() - began < READ_EVERY_S:
                continue
            if are_free(self._locks, [report.key, *report.claims]):
                reader = threading.Thread(target=_read, args=[device], name="idle reading", daemon=True)
                self._readers[report.key] = (reader, time.monotonic())
                reader.start()
        if self._first:
            self._first = False
            for reader, began in self._readers.values():
                reader.join(began + _FIRST_READING_S - time.monotonic())


def _read(device: LabDevice) -> None:
    with suppress(LabFault):  # Its source reports a broken link.
        device.conditions()
