"""The server's watch over due times."""

import logging
import threading
from datetime import datetime, timedelta

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.schedules.firing import fire_due
from benchfleet.store import schedules
from benchfleet.store.schedules import StoredSchedule
from benchfleet_contract.errors import BenchfleetError

log = logging.getLogger(__name__)

CHECK_INTERVAL_S = 1
# A firing that could not even be recorded is still due, and each try may download gigabytes.
_RETRY_AFTER = timedelta(minutes=1)


class Timekeeper:
    """Each firing has a thread, so one schedule's slow download delays no other."""

    def __init__(self) -> None:
        self._tries: dict[tuple[int, int], _Try] = {}

    def fire_schedules(self, coordinator: Coordinator) -> list[threading.Thread]:
        """Start what is due and not under way, and return those threads."""
        now = coordinator.now()
        with coordinator.database.read() as tx:
            due = schedules.due(tx, now)
        self._tries = {
            key: each
            for key, each in self._tries.items()
            if each.is_alive() or each.began_at <= now < each.again_at
        }
        started: list[threading.Thread] = []
        for schedule in due:
            if (key := (schedule.id, schedule.revision)) not in self._tries:
                self._tries[key] = _Try(coordinator, schedule, now)
                self._tries[key].start()
                started.append(self._tries[key])
        return started


class _Try(threading.Thread):
    def __init__(self, coordinator: Coordinator, schedule: StoredSchedule, began_at: datetime) -> None:
        super().__init__(daemon=True)
        self._coordinator, self._schedule = coordinator, schedule
        self.began_at, self.again_at = began_at, began_at + _RETRY_AFTER

    def run(self) -> None:
        try:
            self.again_at = fire_due(self._coordinator, self._schedule) or self.again_at
        except BenchfleetError as error:
            log.warning("Schedule %s will be tried again: %s", self._schedule.name, error)
