"""The server's watch over due times."""

import logging
import threading
from datetime import datetime, timedelta

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.schedules.firing import fire_due
from benchfleet.store import schedules
from benchfleet.store.database import Record
from benchfleet_contract.errors import BenchfleetError

log = logging.getLogger(__name__)

CHECK_INTERVAL_S = 1
# A firing that could not even be recorded is still due, and each try may download gigabytes.
_RETRY_AFTER = timedelta(minutes=1)


class Timekeeper:
    """Each firing has a thread, so one schedule's slow download delays no other."""

    def __init__(self) -> None:
        self._tries: dict[tuple[int, int], tuple[threading.Thread, datetime]] = {}

    def fire_schedules(self, coordinator: Coordinator) -> list[threading.Thread]:
        """Start what is due and not under way, and return those threads."""
        now = coordinator.now()
        with coordinator.database.read() as tx:
            due = schedules.due(tx, now)
        self._tries = {
            key: (thread, began)
            for key, (thread, began) in self._tries.items()
            if thread.is_alive() or now < began + _RETRY_AFTER
        }
        started = []
        for schedule in due:
            if (key := (schedule.id, schedule.revision)) not in self._tries:
                thread = threading.Thread(target=_fire, args=(coordinator, schedule), daemon=True)
                thread.start()
                self._tries[key] = (thread, now)
                started.append(thread)
        return started


def _fire(coordinator: Coordinator, schedule: Record) -> None:
    try:
        fire_due(coordinator, schedule)
    except BenchfleetError as error:
        log.warning("Schedule %s will be tried again: %s", schedule.name, error)
