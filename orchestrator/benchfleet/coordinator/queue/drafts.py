"""A sweep between its request and the commit that accepts it. All the slow work is done without the lock.

One of many jobs is stored beforehand, in slices. It is `preparing` meanwhile, in lanes of its own that stay
closed until it is accepted.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any, get_args

from benchfleet.coordinator import services
from benchfleet.coordinator.access import REVOKED, Caller
from benchfleet.coordinator.artifacts import check_external_data
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.fleet_view import FleetView
from benchfleet.coordinator.placement.planning import place
from benchfleet.coordinator.placement.targets import Target
from benchfleet.coordinator.queue import changes, queueing
from benchfleet.coordinator.queue.queueing import PlacedJob
from benchfleet.coordinator.quotas import require_room_in_queue
from benchfleet.store import jobs, lanes, metrics, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.identifiers import random_id
from benchfleet.store.tables.queue import SweepRow
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.errors import AccessError, UnavailableError
from benchfleet_contract.metrics import Metric
from benchfleet_contract.sweeps import JobState, Sweep, SweepRequest

EMBEDDED_SHARE_PREFIX = "\tembedded "
"""No token's name holds a tab, so no submitter's share can start like this."""


class PostedAlready(Exception):
    """Another request with the same id has got there first."""


class Needs:
    """What a request's cases ask of the lab, each thing once."""

    def __init__(self, request: SweepRequest) -> None:
        self.artifacts: set[Artifact] = set()
        self._models: set[Artifact] = set()
        self._declared: dict[tuple[str, Metric], None] = {}
        self._budgets: dict[str, None] = {}
        self._compared: set[str] = set()
        for side in request.sides():
            self.artifacts.update(side.artifacts)
            self._models.update([side.model, *(stage.model for stage in side.stages)])
            self._declared |= dict.fromkeys(side.declared_metrics.items())
            self._budgets |= dict.fromkeys(side.budgets)
            self._compared.add(side.pairing.metric)

    def check_external_data(self, coordinator: Coordinator) -> None:
        check_external_data(coordinator, self.artifacts, self._models)

    def check_budgets(self, tx: Transaction) -> None:
        metrics.check_budgets(tx, self._budgets, dict(self._declared.keys()))

    def declare_metrics(self, tx: Transaction) -> None:
        self.check_budgets(tx)
        metrics.declare(tx, self._declared)
        for name in self._compared:
            metrics.get(tx, name)


class Draft:
    def __init__(
        self,
        coordinator: Coordinator,
        caller: Caller,
        request: SweepRequest,
        needs: Needs,
        fleet: FleetView,
        *,
        skip_unmatched: bool = False,
    ) -> None:
        self._coordinator, self._caller, self._request, self._needs = coordinator, caller, request, needs
        self._fleet, now = fleet, coordinator.now()
        # No heartbeat is stored either, so the devices would seem to have left.
        if (fault := services.storage_fault(coordinator)) and not all(
            each.worker_alive for each in fleet.devices
        ):
            raise UnavailableError(fault)
        self.placements = place(
            request,
            fleet.devices,
            coordinator.broker_scope,
            from_owner=caller.is_owner,
            wait_for_absent=not coordinator.embedded,
            skip_unmatched=skip_unmatched,
            now=now if now >= (coordinator.workers_heard_by or now) else None,
            known=None if skip_unmatched else fleet.placements,
        )
        self._size = sum(map(len, self.placements))
        self.is_large = self._size > jobs.PER_SLICE
        self._few = [] if self.is_large else list(self.jobs())
        self._preparing: SweepRow | None = None
        self._lane_ids: dict[Target, int] = {}
        # Each embedded run is a party of its own, so two runs by one person take turns job by job.
        prefix = f"{EMBEDDED_SHARE_PREFIX}{random_id(12)}\t" if coordinator.embedded else ""
        self._share = prefix + caller.name

    def jobs(self) -> Iterator[PlacedJob]:
        for placed, placements in zip(self._request.cases, self.placements, strict=True):
            columns = queueing.case_columns(placed)
            yield from ((columns, placement) for placement in placements)

    @contextmanager
    def prepared(self) -> Iterator[None]:
        """Call `accept` within it, or nothing is left of the sweep."""
        try:
            if self.is_large:
                self._store_slices()
            yield
        finally:
            if self._preparing:
                with suppress(UnavailableError):  # It was accepted, or else an upkeep discards it.
                    self._discard(self._preparing.id)

    def accept(self, tx: Transaction) -> SweepRow:
        """A refusal leaves no job that could start."""
        return self._store(tx, self._fleet if self._admit(tx) else self._fleet_now(tx))

    def accept_if_current(self, tx: Transaction) -> SweepRow | None:
        return self._store(tx, self._fleet) if self._admit(tx) else None

    def _store(self, tx: Transaction, fleet: FleetView) -> SweepRow:
        now = self._coordinator.now()
        if self._preparing:
            sweep = self._still_preparing(tx)
            queueing.reopen(tx, {lane: target for target, lane in self._lane_ids.items()}, fleet.devices)
            sweeps.note_change(tx, sweep.id, None, 0, now)
            sweep = sweeps.get(tx, sweep.uid)
        else:
            sweep = queueing.enqueue(tx, "user", self._few, fleet.devices, now, **self._sweep_columns())
        for sha256 in {file.sha256 for artifact in self._needs.artifacts for file in artifact.files}:
            self._coordinator.blobs.release(sha256)
        return sweep

    def summary(self, accepted: SweepRow) -> Sweep:
        """As it was accepted, which saves counting its jobs."""
        counts = dict.fromkeys(get_args(JobState), 0)
        for placement in chain(*self.placements):
            counts["skipped" if placement.skip_reason else "queued"] += 1
        return sweeps.public(accepted, counts, done=False)

    def _admit(self, tx: Transaction) -> bool:
        """Returns whether the fleet is still as the draft found it."""
        coordinator, caller = self._coordinator, self._caller
        found = sweeps.admission(tx, caller.token_id, caller.name, self._request.request_id)
        # Reading a sweep takes a while, and a revocation meanwhile would not have seen its jobs.
        if found.revoked_at:
            raise AccessError(REVOKED)
        if found.is_posted and not self._preparing:
            raise PostedAlready
        # Counting the token's queue is slow, and needless while the lab has never had that many jobs.
        if (found.last_job or 0) + self._size > coordinator.max_queued_jobs:
            require_room_in_queue(coordinator, tx, caller, self._size)
        self._needs.declare_metrics(tx)
        return found.fleet_revision is not None and found.fleet_revision == self._fleet.revision

    def _fleet_now(self, tx: Transaction) -> FleetView:
        fleet = queueing.current_fleet(self._coordinator, tx)
        if fleet.revision != self._fleet.revision:
            gone = {each.id for each in self._fleet.devices} - {each.id for each in fleet.devices}
            if gone and any(each.device and each.device.id in gone for each in chain(*self.placements)):
                raise UnavailableError("One of the sweep's devices left the lab as it was being stored.")
        return fleet

    def _sweep_columns(self) -> dict[str, Any]:
        return {
            **self._request.model_dump(include={"name", "project", "request_id"}),
            "share": self._share,
            "submitter": self._caller.name,
            "from_owner": self._caller.is_owner,
        }

    def _store_slices(self) -> None:
        coordinator, database = self._coordinator, self._coordinator.database
        with database.write(durable=False) as tx:
            self._admit(tx)
            lanes.add_share(tx, self._share)
            now = coordinator.now()
            sweep = sweeps.add(
                tx, created_at=now, change="preparing", changed_at=now, **self._sweep_columns()
            )
        self._preparing, stored = sweep, 0
        for placed in self._slices():
            targets = dict.fromkeys(each.target for _, each in placed if not each.skip_reason)
            new = [target for target in targets if target not in self._lane_ids]
            # The commit that accepts the sweep waits for the disk, and so for these too.
            with database.write_slice(durable=False) as tx:
                self._still_preparing(tx)
                fleet, now = self._fleet_now(tx), coordinator.now()
                self._lane_ids |= queueing.open_lanes(tx, self._share, new, fleet.devices, sweep.uid)
                jobs.add_all(
                    tx, sweep.id, queueing.job_rows("user", placed, self._lane_ids, now), now, stored
                )
                sweeps.note_change(tx, sweep.id, "preparing", stored + len(placed), now)
            stored += len(placed)
            if (stored // jobs.PER_SLICE).bit_count() == 1:  # Each time that it has doubled.
                with database.read_once() as tx:
                    jobs.refresh_statistics(tx)

    def _slices(self) -> Iterator[list[PlacedJob]]:
        """Each is made while the database stores the one before."""
        rest = self.jobs()
        with ThreadPoolExecutor(1, "draft") as maker:
            placed = list(islice(rest, jobs.PER_SLICE))
            while placed:
                following = maker.submit(lambda: list(islice(rest, jobs.PER_SLICE)))
                yield placed
                placed = following.result()

    def _still_preparing(self, tx: Transaction) -> SweepRow:
        sweep = self._preparing and sweeps.find(tx, self._preparing.id)
        if not (
            sweep and self._preparing and (sweep.uid, sweep.change) == (self._preparing.uid, "preparing")
        ):
            raise UnavailableError("The coordinator stalled while it stored the sweep, and has dropped it.")
        return sweep

    def _discard(self, sweep_id: int) -> None:
        with self._coordinator.database.write() as tx:
            changes.discard(tx, self._still_preparing(tx), self._coordinator.now())
        changes.finish(self._coordinator, sweep_id)
