"""The thread that starts jobs and ends lost attempts. Changes wake it; its timer is only a safety net."""

import logging
import threading
import time
from collections.abc import Sequence
from datetime import datetime

from benchfleet.coordinator import revoked_code
from benchfleet.coordinator.attempts import steps
from benchfleet.coordinator.context import Coordinator, Send
from benchfleet.coordinator.queue import changes
from benchfleet.coordinator.queue.assignment import Dispatch, assign, send_all
from benchfleet.coordinator.queue.departures import end_jobs_of_resting_devices, end_stranded_jobs
from benchfleet.coordinator.queue.waiting import expire_overdue
from benchfleet.coordinator.trouble import Trouble
from benchfleet.store import attempts, lanes, redating
from benchfleet_contract.errors import UnavailableError

log = logging.getLogger(__name__)

_UPKEEP_INTERVAL_S = 1.0
# Another embedded run frees devices without a way to wake this one.
_EMBEDDED_POLL_S = 0.25
_SENDS_PER_LEASE = 5
_LONGEST_PAUSE_S = 0.25


class Scheduler:
    def __init__(self, coordinator: Coordinator, send: Send) -> None:
        self._coordinator, self._send = coordinator, send
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="scheduler", daemon=True)
        self._sending = Trouble("Sending jobs to the broker")
        self._resent_at = coordinator.now()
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

    def upkeep(self, last_at: datetime | None = None) -> datetime:
        """Takes and returns the time of an upkeep. A long gap shows that the coordinator was away."""
        coordinator = self._coordinator
        with coordinator.database.write(durable=False) as tx:
            now = coordinator.now()
            if last_at is None:  # A restore or an older release may have left some.
                revoked_code.cancel_unfinished(tx, now)
            if doubt := coordinator.database.clock.take_doubt():
                redating.follow_jump(tx, doubt)
            if last_at and abs(now - last_at) > coordinator.lease / 2:
                self._reap_from, self._resent_at = now + coordinator.lease, now
            if now >= max(self._reap_from, coordinator.workers_heard_by or now):
                steps.reap(coordinator, tx, now)
                end_stranded_jobs(tx, now)
                expire_overdue(coordinator, tx, now)
            end_jobs_of_resting_devices(tx, coordinator.attended_shares, now)
            changes.resume(coordinator, tx, now)
            lanes.close_finished(tx)
            if coordinator.attended_shares:
                lanes.change_shares(tx, coordinator.attended_shares, attended_until=now + coordinator.lease)
        return now

    def dispatch(self) -> None:
        self._send_all(assign(self._coordinator))

    def resend(self) -> None:
        """A broker can lose a message, and a repeated one does nothing."""
        coordinator, now = self._coordinator, self._coordinator.now()
        sent_before = now - coordinator.lease / _SENDS_PER_LEASE
        if coordinator.broker_scope.built_in_worker or self._resent_at > sent_before:
            return
        self._resent_at = now
        with coordinator.database.read() as tx:
            unstarted = attempts.unstarted(tx)
        # A worker that has an attempt renews its lease, even while it waits to start it.
        late = [each for each in unstarted if each.lease_until - coordinator.lease < sent_before]
        self._send_all([Dispatch(each.id, each.worker) for each in late])

    def _send_all(self, dispatches: Sequence[Dispatch]) -> None:
        if not dispatches:
            return
        fault = send_all(self._coordinator, self._send, dispatches)
        self._coordinator.faults.see("broker", str(fault) if fault else None)
        if fault:
            self._sending.note(fault)
        else:
            self._sending.clear()

    def _run(self) -> None:
        interval_s = min(_UPKEEP_INTERVAL_S, self._coordinator.lease.total_seconds() / 8)
        poll_s = min(interval_s, _EMBEDDED_POLL_S) if self._coordinator.embedded else interval_s
        next_upkeep, upkeep_at = 0.0, None
        scheduling = Trouble("Scheduling")
        while not self._stopping.is_set():
            self._coordinator.work_changed.clear()
            began = time.monotonic()
            try:
                if time.monotonic() >= next_upkeep:
                    next_upkeep = time.monotonic() + interval_s
                    upkeep_at = self.upkeep(upkeep_at)
                    self.resend()
                self.dispatch()
                scheduling.clear()
            except UnavailableError as error:
                scheduling.note(error)
            except Exception:
                # Without this thread the lab would accept jobs and never run one.
                log.exception("The scheduler failed and will try again")
            # Woken already, so jobs end faster than rounds do. A pause lets the next round serve many.
            if self._coordinator.work_changed.is_set() and not self._coordinator.embedded:
                self._stopping.wait(min(_LONGEST_PAUSE_S, 4 * (time.monotonic() - began)))
            self._coordinator.work_changed.wait(poll_s)
