"""The devices as they were at the fleet's last change, so that a submission needn't read them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from benchfleet.coordinator.placement.planning import Placement
from benchfleet.coordinator.placement.targets import Target
from benchfleet.store import devices, lanes
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice

_MOST_TARGETS = 200


@dataclass(frozen=True)
class FleetView:
    """While its revision is the database's, what can run where is current. What is online or busy is not."""

    revision: str | None = None
    devices: Sequence[StoredDevice] = ()
    _placements: dict[tuple[Target, bool], list[Placement]] = field(default_factory=dict)

    @classmethod
    def read(cls, tx: Transaction, now: datetime) -> Self:
        return cls(lanes.revision(tx), devices.everything(tx, now))

    def is_current(self, tx: Transaction) -> bool:
        return self.revision is not None and self.revision == lanes.revision(tx)

    @property
    def placements(self) -> dict[tuple[Target, bool], list[Placement]]:
        if len(self._placements) > _MOST_TARGETS:
            self._placements.clear()
        return self._placements
