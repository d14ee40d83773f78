"""Keeping each lane's devices in step with the lab."""

from collections.abc import Sequence
from datetime import datetime

from benchfleet.coordinator.targets import Target
from benchfleet.store import devices, lanes
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice


def open_lane(tx: Transaction, lane_id: int, target: Target, fleet: Sequence[StoredDevice]) -> None:
    # A pinned job stays with its device. If that has lost the backend, the job fails there and says why.
    takers = target.takers(fleet) if target.device_id is None else target.candidates(fleet)
    lanes.open_for(tx, lane_id, {device.id: target.backend_on(device) for device in takers})


def rematch(tx: Transaction, now: datetime) -> None:
    """After a device has come, or changed its name, labels or offers."""
    unpinned = [lane for lane in lanes.open_lanes(tx) if lane.target["device_id"] is None]
    fleet = devices.everything(tx, now) if unpinned else []
    for lane in unpinned:
        open_lane(tx, lane.id, Target(**lane.target), fleet)
