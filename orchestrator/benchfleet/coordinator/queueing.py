"""Keeping each lane's devices in step with the lab."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from benchfleet.coordinator.targets import Target
from benchfleet.store import devices, lanes
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice


def open_lanes(
    tx: Transaction, share: str, targets: Collection[Target], fleet: Sequence[StoredDevice]
) -> dict[Target, int]:
    lane_ids = lanes.find_or_add(tx, share, [target.model_dump(mode="json") for target in targets])
    reopen(tx, dict(zip(lane_ids, targets, strict=True)), fleet)
    return dict(zip(targets, lane_ids, strict=True))


def reopen(tx: Transaction, targets: Mapping[int, Target], fleet: Sequence[StoredDevice]) -> None:
    _match(tx, {lane_id: targets[lane_id] for lane_id in lanes.reopen(tx, targets)}, fleet)


def rematch(tx: Transaction, now: datetime) -> None:
    """After a device has come or gone, or changed its worker, name, labels or offers."""
    lanes.note_fleet_change(tx)
    unpinned = {lane.id: lane.target for lane in lanes.open_lanes(tx) if lane.target["device_id"] is None}
    if unpinned:
        targets = {lane_id: Target(**target) for lane_id, target in unpinned.items()}
        _match(tx, targets, devices.everything(tx, now))


def _match(tx: Transaction, targets: Mapping[int, Target], fleet: Sequence[StoredDevice]) -> None:
    by_id = {device.id: device for device in fleet}

    def backends(target: Target) -> dict[int, str | None]:
        # A pinned job stays with its device. If that has lost the backend, the job fails there and says why.
        takers = target.takers(fleet) if target.device_id is None else [by_id[target.device_id]]
        return {device.id: target.backend_on(device) for device in takers}

    lanes.set_devices(tx, {lane_id: backends(target) for lane_id, target in targets.items()})
