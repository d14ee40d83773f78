"""The thread that starts jobs and ends lost attempts. Changes wake it; its timer is only a safety net."""

import logging
import threading
import time
from collections.abc import Callable

from benchfleet.coordinator import lifecycle
from benchfleet.coordinator.assignment import assign
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import lanes
from benchfleet_contract.errors import UnavailableError

log = logging.getLogger(__name__)

_UPKEEP_INTERVAL_S = 1.0
# Another embedded run frees devices without a way to wake this one.
_EMBEDDED_POLL_S = 0.25


class Scheduler:
    def __init__(self, coordinator: Coordinator, send: Callable[[str, str], None]) -> None:
        """`send` takes a worker's name and an attempt's id."""
        self._coordinator, self._send = coordinator, send
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="scheduler", daemon=True)
        # Workers can't renew leases while the coordinator is away, so they get one lease to come back.
        self._reap_from = coordinator.now() + (0 if coordinator.embedded else 1) * coordinator.lease

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._coordinator.work_changed.set()
        self._thread.join()
        if self._coordinator.attended_shares:
            with self._coordinator.database.write() as tx:
                lanes.change_shares(tx, self._coordinator.attended_shares, attended_until=None)

    def upkeep(self) -> None:
        coordinator = self._coordinator
        with coordinator.database.write(durable=False) as tx:
            if coordinator.now() >= self._reap_from:
                lifecycle.reap(coordinator, tx)
            lanes.close_finished(tx)
            if coordinator.attended_shares:
                until = coordinator.now() + coordinator.lease
                lanes.change_shares(tx, coordinator.attended_shares, attended_until=until)

    def dispatch(self) -> None:
        dispatches = assign(self._coordinator)
        for index, dispatch in enumerate(dispatches):
            try:
                self._send(dispatch.worker, dispatch.attempt)
            except UnavailableError as error:
                if self._coordinator.broker_fault is None:
                    log.warning("The broker takes no jobs: %s", error)
                self._coordinator.broker_fault = str(error)
                lifecycle.withdraw(self._coordinator, [unsent.attempt for unsent in dispatches[index:]])
                return
            self._coordinator.broker_fault = None

    def _run(self) -> None:
        poll_s = _EMBEDDED_POLL_S if self._coordinator.embedded else _UPKEEP_INTERVAL_S
        next_upkeep = 0.0
        while not self._stopping.is_set():
            self._coordinator.work_changed.clear()
            try:
                if time.monotonic() >= next_upkeep:
                    next_upkeep = time.monotonic() + _UPKEEP_INTERVAL_S
                    self.upkeep()
                self.dispatch()
            except UnavailableError as error:
                log.warning("%s", error)
                self._reap_from = self._coordinator.now() + self._coordinator.lease
            except Exception:
                # Without this thread the lab would accept jobs and never run one.
                log.exception("The scheduler failed and will try again")
            self._coordinator.work_changed.wait(poll_s)
