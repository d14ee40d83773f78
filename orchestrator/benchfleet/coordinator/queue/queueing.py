"""Queueing jobs, and keeping each lane's devices in step with the lab."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.fleet_view import FleetView
from benchfleet.coordinator.placement.planning import Placement
from benchfleet.coordinator.placement.targets import Target
from benchfleet.store import devices, jobs, lanes, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.tables.queue import SweepRow
from benchfleet_contract.sweeps import PlacedCase, Purpose

PlacedJob = tuple[Mapping[str, Any], Placement]
"""With its `case_columns`."""


def case_columns(placed: PlacedCase) -> dict[str, Any]:
    """What a job keeps of its case. Its results take these params, whatever later versions would give."""
    return {
        "name": placed.case.name,
        "runtime": placed.case.runtime,
        "params": placed.case.series_params(),
        "spec": placed.case.public().model_dump(mode="json", exclude_defaults=True),
        "priority": placed.priority,
        "labels": placed.labels,
        "queue_timeout_s": placed.queue_timeout,
    }


def enqueue(
    tx: Transaction,
    purpose: Purpose,
    placed: Sequence[PlacedJob],
    fleet: Sequence[StoredDevice],
    now: datetime,
    *,
    share: str,
    **sweep_columns: Any,
) -> SweepRow:
    """Store a sweep that fits one transaction."""
    targets = dict.fromkeys(placement.target for _, placement in placed if not placement.skip_reason)
    lane_ids = open_lanes(tx, share, targets, fleet)
    sweep = sweeps.new(share=share, created_at=now, **sweep_columns)
    return jobs.add_with_sweep(tx, sweep, job_rows(purpose, placed, lane_ids, now), now)


def job_rows(
    purpose: Purpose, placed: Iterable[PlacedJob], lane_ids: Mapping[Target, int], now: datetime
) -> list[dict[str, Any]]:
    return [
        {
            **of_case,
            "purpose": purpose,
            "state": "skipped" if placement.skip_reason else "queued",
            "error": placement.skip_reason,
            "backend": placement.backend,
            "lane_id": None if placement.skip_reason else lane_ids[placement.target],
            "pinned": placement.device is not None,
            "device_id": placement.device.id if placement.device else None,
            "finished_at": now if placement.skip_reason else None,
        }
        for of_case, placement in placed
    ]


def current_fleet(coordinator: Coordinator, tx: Transaction) -> FleetView:
    if not (fleet := coordinator.fleet).is_current(tx):
        fleet = coordinator.fleet = FleetView.read(tx, coordinator.now())
    return fleet


def open_lanes(
    tx: Transaction,
    share: str,
    targets: Collection[Target],
    fleet: Sequence[StoredDevice],
    only_for: str | None = None,
) -> dict[Target, int]:
    """With `only_for`, they are new ones for that sweep, and stay closed."""
    has_devices = lanes.find_or_add(tx, share, [each.model_dump(mode="json") for each in targets], only_for)
    lane_ids = dict(zip(targets, has_devices, strict=True))
    _match(tx, {lane: target for target, lane in lane_ids.items() if not has_devices[lane]}, fleet)
    return lane_ids


def reopen(tx: Transaction, targets: Mapping[int, Target], fleet: Sequence[StoredDevice]) -> None:
    _match(tx, {lane_id: targets[lane_id] for lane_id in lanes.reopen(tx, targets)}, fleet)


def rematch(tx: Transaction, now: datetime) -> None:
    """After a device has come or gone, or changed its worker, name, labels or offers."""
    lanes.note_fleet_change(tx)
    unpinned = {lane.id: lane.target for lane in lanes.open_lanes(tx) if lane.target["device_id"] is None}
    if unpinned:
        targets = {lane_id: Target(**target) for lane_id, target in unpinned.items()}
        lanes.clear_devices(tx, targets)
        _match(tx, targets, devices.everything(tx, now))


def _match(tx: Transaction, targets: Mapping[int, Target], fleet: Sequence[StoredDevice]) -> None:
    """Give each lane, which has none, the devices that take its jobs."""
    if not targets:
        return
    by_id = {device.id: device for device in fleet}

    def backends(target: Target) -> dict[int, str | None]:
        # A pinned job stays with its device. If that has lost the backend, the job fails there and says why.
        takers = target.takers(fleet) if target.device_id is None else [by_id[target.device_id]]
        return {device.id: target.backend_on(device) for device in takers}

    lanes.add_devices(tx, {lane_id: backends(target) for lane_id, target in targets.items()})
