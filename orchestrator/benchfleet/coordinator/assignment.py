"""Giving free devices their next job: by priority, then fair share, then age."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from benchfleet.coordinator.claims import Claims
from benchfleet.coordinator.context import Coordinator
from benchfleet.store import attempts, jobs, lanes
from benchfleet.store.database import Record, Transaction

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Dispatch:
    attempt: str
    worker: str


def assign(coordinator: Coordinator) -> list[Dispatch]:
    """Record an attempt for every job that can start now. The caller sends them once this has committed."""
    with coordinator.database.write(durable=False) as tx:
        return _Round(coordinator, tx).play()


def _warmth(seat: Record) -> float:
    """Of the devices that may take a job, the coolest does. Unknown is not cool."""
    return math.inf if seat.temperature_c is None else float(seat.temperature_c)


class _Round:
    def __init__(self, coordinator: Coordinator, tx: Transaction) -> None:
        self._coordinator, self._tx, self._now = coordinator, tx, coordinator.now()
        self._seats: dict[int, list[Record]] = defaultdict(list)
        for seat in sorted(lanes.free_seats(tx, self._now), key=_warmth):
            if coordinator.reach.includes(seat.worker, seat.built_in):
                self._seats[seat.lane_id].append(seat)
        heads = lanes.heads(tx, self._seats) if self._seats else []
        self._heads = {head.lane_id: head for head in heads if self._is_ours(head) or self._is_attended(head)}
        occupied = lanes.occupied(tx) if self._heads else []
        self._claims = Claims(row.claims for row in occupied)
        self._running = Counter(row.share for row in occupied)
        self._last_start = {head.share: head.last_started_at or _NEVER for head in heads}
        self._taken_devices: set[int] = set()

    def play(self) -> list[Dispatch]:
        dispatches = []
        while self._heads:
            head = self._heads.pop(min(self._heads.values(), key=self._rank).lane_id)
            seats = self._seats[head.lane_id]
            free = [
                s for s in seats if s.device_id not in self._taken_devices and self._admits(s, head.share)
            ]
            if not free:
                continue
            clear = next((seat for seat in free if not self._claims.block(seat.claims)), None)
            # A job that can't start here still holds its place, or a stream of lesser jobs would starve it.
            held = clear or free[0]
            self._taken_devices.add(held.device_id)
            self._claims.add(held.claims)
            if clear and self._is_ours(head):
                dispatches.append(self._start(head, clear))
                if len(free) > 1:
                    self._heads |= {row.lane_id: row for row in lanes.heads(self._tx, [head.lane_id])}
        return dispatches

    def _rank(self, head: Record) -> tuple[int, int, datetime, int]:
        return -head.priority, self._running[head.share], self._last_start[head.share], head.job_id

    def _admits(self, seat: Record, share: str) -> bool:
        if share == lanes.HEALTH_SHARE:
            return True
        # An embedded lab runs no check, so it must not wait for one.
        held = seat.quarantine if self._coordinator.embedded else seat.held
        reserved = seat.reserved_for and (seat.reserved_until is None or seat.reserved_until > self._now)
        # An embedded run's share ends with a tab and its submitter's name.
        return not held and (not reserved or share.rpartition("\t")[2] == seat.reserved_for)

    def _is_attended(self, head: Record) -> bool:
        return head.attended_until is not None and bool(head.attended_until > self._now)

    def _is_ours(self, head: Record) -> bool:
        if self._coordinator.embedded:
            return head.share in self._coordinator.attended_shares
        return not self._is_attended(head)

    def _start(self, head: Record, seat: Record) -> Dispatch:
        self._running[head.share] += 1
        self._last_start[head.share] = started_at = self._coordinator.now()
        lanes.change_shares(self._tx, [head.share], last_started_at=started_at)
        jobs.take(self._tx, head.job_id, seat.device_id, seat.backend)
        attempt = attempts.add(
            self._tx,
            job_id=head.job_id,
            device_id=seat.device_id,
            worker=seat.worker,
            backend=seat.backend,
            sent_at=started_at,
            lease_until=started_at + self._coordinator.lease,
        )
        return Dispatch(attempt, seat.worker)
