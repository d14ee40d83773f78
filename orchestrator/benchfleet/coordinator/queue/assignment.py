"""Giving free devices their next job: by priority, then fair share, then age."""

import heapq
import uuid
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator.context import Coordinator, Send
from benchfleet.coordinator.queue.claims import Claims
from benchfleet.store import attempts, scheduling
from benchfleet.store.database import Transaction
from benchfleet.store.lanes import HEALTH_SHARE
from benchfleet.store.scheduling import FreeDevice, Head, Queued
from benchfleet_contract.attempts import MAX_STEPS_AT_ONCE
from benchfleet_contract.errors import UnavailableError

_NEVER = datetime.min.replace(tzinfo=UTC)
# Most rounds start a few jobs, so a lane's other idle devices are read only if these don't do.
_FIRST_DEVICES = 16
_FEW_LANES = 3
# The rest follow in the next rounds, so that a large fleet doesn't hold up the writer.
_MOST_STARTS = 1000


@dataclass(frozen=True)
class Dispatch:
    attempt: str
    worker: str


def assign(coordinator: Coordinator) -> list[Dispatch]:
    """Record an attempt for every job that can start now. The caller sends them once this has committed."""
    with coordinator.database.write(durable=False) as tx:
        started = _Round(coordinator, tx, scheduling.every_head(tx, _FEW_LANES)).play()
    if len(started) == _MOST_STARTS:
        coordinator.work_changed.set()
    return started


def assign_if_quiet(coordinator: Coordinator, tx: Transaction) -> list[Dispatch]:
    """A round within a submission. In a busy lab it is left to the scheduler, whose rounds serve many."""
    heads = scheduling.every_head(tx, _FEW_LANES)
    return [] if heads is None else _Round(coordinator, tx, heads).play()


def send_all(coordinator: Coordinator, send: Send, dispatches: Sequence[Dispatch]) -> UnavailableError | None:
    """A message for each worker. What the broker doesn't take is queued again, and its error returned."""
    messages = [
        (worker, [each.attempt for each in own[start : start + MAX_STEPS_AT_ONCE]])
        for worker, own in grouped(dispatches, lambda each: each.worker).items()
        for start in range(0, len(own), MAX_STEPS_AT_ONCE)
    ]
    for index, (worker, attempt_ids) in enumerate(messages):
        try:
            send(worker, *attempt_ids)
        except UnavailableError as error:
            with coordinator.database.write() as tx:
                attempts.withdraw(
                    tx, [each for _, ids in messages[index:] for each in ids], coordinator.now()
                )
            return error
    return None


@dataclass
class _Lane:
    id: int
    share: str
    is_ours: bool
    """Otherwise another process runs its jobs, which only hold their place here."""
    jobs: deque[Queued]
    devices: deque[FreeDevice]
    has_unread_devices: bool
    started: int = 0

    @property
    def rank(self) -> tuple[int, int]:
        return -self.jobs[0].priority, self.jobs[0].id

    def __lt__(self, other: Self) -> bool:
        return self.rank < other.rank


class _Round:
    def __init__(self, coordinator: Coordinator, tx: Transaction, heads: Sequence[Head] | None) -> None:
        """Without `heads`, there are many, so only those of the free devices' lanes are read."""
        self._coordinator, self._tx, self._now = coordinator, tx, coordinator.now()
        self._taken_devices: set[int] = set()
        self._lanes_by_share: dict[str, list[_Lane]] = defaultdict(list)
        self._last_start: dict[str, datetime] = {}
        devices: Mapping[int, Sequence[FreeDevice]]
        if heads is None:
            free = scheduling.best_free_devices(tx, self._now, _FIRST_DEVICES)
            devices = grouped(free, lambda device: device.lane_id)
            heads = scheduling.heads(tx, devices) if devices else []
        else:
            devices = {
                head.lane_id: scheduling.best_free_devices_for(tx, head, self._now, _FIRST_DEVICES)
                for head in heads
            }
        for head in heads:
            if devices[head.lane_id]:
                self._enter(head, devices[head.lane_id])
        self._running = Counter(scheduling.running_by_share(tx) if len(self._lanes_by_share) > 1 else {})

    def play(self) -> list[Dispatch]:
        started: list[tuple[Queued, dict[str, Any]]] = []
        last_starts = {}
        while self._lanes_by_share and len(started) < _MOST_STARTS:
            share = min(self._lanes_by_share, key=self._rank)
            lanes = self._lanes_by_share[share]
            lane = heapq.heappop(lanes)
            if device := self._take_device(lane):
                started.append((lane.jobs.popleft(), self._start(lane, device)))
                last_starts[share] = self._last_start[share]
                if self._advance(lane):
                    heapq.heappush(lanes, lane)
            if not lanes:
                del self._lanes_by_share[share]
        if started:
            scheduling.record(self._tx, started, last_starts, self._now)
        return [Dispatch(attempt["id"], attempt["worker"]) for _, attempt in started]

    def _enter(self, head: Head, devices: Sequence[FreeDevice]) -> None:
        attended = head.attended_until is not None and head.attended_until > self._now
        embedded = self._coordinator.embedded
        is_ours = head.share in self._coordinator.attended_shares if embedded else not attended
        if is_ours or attended:
            usable = self._usable(devices, head.share)
            lane = _Lane(
                head.lane_id, head.share, is_ours, deque([head]), usable, len(devices) == _FIRST_DEVICES
            )
            heapq.heappush(self._lanes_by_share[head.share], lane)
            self._last_start[head.share] = head.last_started_at or _NEVER

    def _rank(self, share: str) -> tuple[int, int, datetime, int]:
        priority, age = self._lanes_by_share[share][0].rank
        return priority, self._running[share], self._last_start[share], age

    def _usable(self, devices: Iterable[FreeDevice], share: str) -> deque[FreeDevice]:
        broker_scope = self._coordinator.broker_scope
        return deque(
            s for s in devices if broker_scope.includes(s.worker, s.built_in) and self._admits(s, share)
        )

    def _admits(self, device: FreeDevice, share: str) -> bool:
        if share == HEALTH_SHARE:
            return True
        # An embedded lab runs no check, so it must not wait for one.
        held = device.quarantine if self._coordinator.embedded else device.held
        reserved = device.reserved_for and (
            device.reserved_until is None or device.reserved_until > self._now
        )
        # An embedded run's share ends with a tab and its submitter's name.
        return not held and (not reserved or share.rpartition("\t")[2] == device.reserved_for)

    @cached_property
    def _claims(self) -> Claims:
        return Claims(scheduling.held_claims(self._tx))

    def _take_device(self, lane: _Lane) -> FreeDevice | None:
        """The device that the lane's next job starts on, if there is one."""
        clear = self._clear_device(lane)
        if clear is None and lane.has_unread_devices:
            lane.devices = self._usable(scheduling.free_devices_of(self._tx, lane.id, self._now), lane.share)
            lane.has_unread_devices = False
            clear = self._clear_device(lane)
        # A job that can't start here still holds its place, or a stream of lesser jobs would starve it.
        if held := clear or next(iter(lane.devices), None):
            self._taken_devices.add(held.device_id)
            if held.claims:
                self._claims.add(held.claims)
        return clear if lane.is_ours else None

    def _clear_device(self, lane: _Lane) -> FreeDevice | None:
        self._drop_taken(lane)
        free = (device for device in lane.devices if device.device_id not in self._taken_devices)
        return next(
            (device for device in free if not (device.claims and self._claims.block(device.claims))), None
        )

    def _drop_taken(self, lane: _Lane) -> None:
        while lane.devices and lane.devices[0].device_id in self._taken_devices:
            lane.devices.popleft()

    def _start(self, lane: _Lane, device: FreeDevice) -> dict[str, Any]:
        self._running[lane.share] += 1
        self._last_start[lane.share] = sent_at = self._coordinator.now()
        lane.started += 1
        return {
            "id": uuid.uuid4().hex,
            "device_id": device.device_id,
            "worker": device.worker,
            "backend": device.backend,
            "sent_at": sent_at,
            "lease_until": sent_at + self._coordinator.lease,
        }

    def _advance(self, lane: _Lane) -> bool:
        """Whether the lane has another job, and perhaps a device for it."""
        self._drop_taken(lane)
        if not lane.jobs and (lane.devices or lane.has_unread_devices):
            lane.jobs.extend(
                scheduling.next_jobs(
                    self._tx, lane.id, lane.started, min(len(lane.devices), _MOST_STARTS) or 1
                )
            )
        return bool(lane.jobs)
