"""Which of a lab's coordinators does the work that only one may: scheduling, notices and collection."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.services import storage_fault
from benchfleet.coordinator.trouble import Trouble
from benchfleet.store.membership import Membership, joined

log = logging.getLogger(__name__)

_WAKE = "wake"
_MOST_TOLD_CHARS = 1000
_STOP_WAIT_S = 5


class Election:
    """A thread that keeps this coordinator known to the others. It never waits for the writer's lock."""

    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator
        self.leader: Coordinator | None = None
        """While this one leads: the coordinator whose writes are fenced. Each term has a new one."""
        self.follows = False
        """Another leads. While the database is away, neither holds."""
        self.changed = threading.Event()
        self._lease_s = coordinator.lease.total_seconds()
        self._tick_s = min(1.0, self._lease_s / 8)
        self._standing, self._stopping = threading.Event(), threading.Event()
        self._others: set[str] = set()
        self._held = ExitStack()

    def join(self) -> set[str]:
        """Returns the coordinators that were there first. This one can't lead before `stand`."""
        member = self._held.enter_context(joined(self._coordinator.database))
        earlier = self._others = member.others()
        self._thread = threading.Thread(target=self._run, args=[member], name="election", daemon=True)
        self._thread.start()
        return earlier

    def stand(self) -> None:
        """Return once it is known who leads, or that the database is away."""
        self._standing.set()
        self._coordinator.work_changed.set()
        self.changed.wait()

    def leave(self) -> None:
        self._stopping.set()
        self._coordinator.work_changed.set()
        self._thread.join(_STOP_WAIT_S)

    def _run(self, member: Membership | None) -> None:
        trouble = Trouble("Keeping in touch with the database")
        while not self._stopping.is_set():
            with trouble.noting(), self._held:
                member = member or self._held.enter_context(joined(self._coordinator.database))
                self._take_part(member, trouble)
            member = None
            self.leader, self.follows = None, False
            self.changed.set()
            self._stopping.wait(self._tick_s)

    def _take_part(self, member: Membership, trouble: Trouble) -> None:
        work_changed, next_tick = self._coordinator.work_changed, 0.0
        while not self._stopping.is_set():
            is_undecided = self._standing.is_set() and not (self.leader or self.follows)
            if is_undecided or time.monotonic() >= next_tick:
                next_tick = time.monotonic() + self._tick_s
                self._tick(member)
                trouble.clear()
            wait_s = max(0.0, next_tick - time.monotonic())
            if not self.leader and work_changed.wait(wait_s):
                work_changed.clear()
                member.tell(_WAKE)
            while told := member.hear(wait_s if self.leader else 0):
                self._heed(told)
                if self.leader:
                    break

    def _heed(self, told: list[str]) -> None:
        for message in told:
            if message != _WAKE:
                service, _, fault = message.partition(" ")
                self._coordinator.faults.hear(service, fault)
            elif self.leader:
                self._coordinator.work_changed.set()

    def _tick(self, member: Membership) -> None:
        coordinator = self._coordinator
        frozen = member.cut_off_frozen(self._lease_s / 2)
        for name in frozen:
            log.warning("Cut %s off from the database: it has been silent for half a lease", name)
        others, patient_until = member.others(), coordinator.now() + coordinator.lease
        # Workers need time to find another coordinator, and no heartbeat counts while none can be stored.
        is_deaf, self._others = frozen or self._others - others or storage_fault(coordinator), others
        for each in filter(None, (coordinator, self.leader)):
            heard_by = each.workers_heard_by
            each.workers_heard_by = patient_until if is_deaf else heard_by and min(heard_by, patient_until)
        for service, fault in coordinator.faults.seen.items():
            if others:
                member.tell(f"{service} {fault[:_MOST_TOLD_CHARS]}")
        if not self.leader:  # Only the leader watches the broker.
            coordinator.faults.see("broker", None)
        if self._standing.is_set() and not self.leader:
            if fenced := member.try_to_lead():
                self.leader = replace(coordinator, database=fenced, workers_heard_by=patient_until)
                self.follows = False
                log.info("This coordinator leads")
                self.changed.set()
            elif not self.follows:
                self.follows = True
                log.info("Another coordinator leads, and this one follows")
                self.changed.set()


class Duties:
    """A thread that starts and stops the leader's work as the election goes."""

    def __init__(
        self,
        election: Election,
        work: Callable[[Coordinator], AbstractContextManager[object]],
        worker: Callable[[], AbstractContextManager[object]],
    ) -> None:
        """`work` lasts for one term. `worker` outlasts an outage of the database, until another leads."""
        self._election, self._work, self._worker = election, work, worker
        self._term: Coordinator | None = None
        self._working = ExitStack()
        self._lent: ExitStack | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="duties", daemon=True)

    def start(self) -> None:
        """What fails at the start is the caller's to report."""
        self._election.stand()
        self._follow_election()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._election.changed.set()
        if self._thread.is_alive():
            self._thread.join()
        self._working.close()
        if self._lent:
            self._lent.close()

    def _run(self) -> None:
        trouble = Trouble("Taking the lead")
        while not self._stopping.is_set():
            self._election.changed.clear()
            with trouble.noting():
                self._follow_election()
            self._election.changed.wait(1)

    def _follow_election(self) -> None:
        leader = self._election.leader
        if leader is not self._term:
            self._working.close()
            self._term = None
        if self._election.follows and self._lent:
            self._lent.close()
            self._lent = None
        if leader and not self._term:
            if not self._lent:
                lent = ExitStack()
                lent.enter_context(self._worker())
                self._lent = lent
            self._working.enter_context(self._work(leader))
            self._term = leader
