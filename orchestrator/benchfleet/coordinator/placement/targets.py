"""Which devices can run a case, and why the others can't."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict

from benchfleet.coordinator.placement.selectors import matching
from benchfleet.store.devices import StoredDevice
from benchfleet_contract.runtimes import default_backend


@dataclass(frozen=True)
class BrokerScope:
    """The workers that this coordinator's broker gets to."""

    built_in_worker: str | None
    """Set when the broker is in memory: then only that worker. Otherwise, every worker outside."""

    def includes(self, worker: str | None, built_in: bool) -> bool:
        return worker == self.built_in_worker if self.built_in_worker else worker is not None and not built_in


class Target(BaseModel):
    """What a lane's jobs ask of a device."""

    model_config = ConfigDict(frozen=True)

    runtime: str
    backend: str | None
    runs_code: bool
    from_owner: bool
    selectors: tuple[str, ...] = ()
    device_id: int | None = None
    against: tuple[str, str | None] | None = None
    """The runtime and backend of a comparison's side B."""
    among: tuple[int, ...] | None = None
    """The devices that selectors with `state=` matched at submission. They aren't asked again."""
    patience_s: int | None = None
    """How long a pinned job's device may be away. None if it was asked for by name."""
    avoid: tuple[int, ...] = ()
    """The devices that have shown that they can't run these jobs, for a reason of the lab's."""

    def candidates(self, devices: Sequence[StoredDevice]) -> list[StoredDevice]:
        if self.device_id is not None:
            return [device for device in devices if device.id == self.device_id]
        if self.among is not None:
            heirs = {(successor(each, devices) or each).id for each in devices if each.id in self.among}
            return [device for device in devices if device.id in heirs and not device.retired_at]
        if self.selectors:
            return [device for device in matching(self.selectors, devices) if not device.retired_at]
        # With nothing asked for, the answer must not depend on which device happens to be free.
        kinds = ("cpu", "gpu") if self.backend or (self.against and self.against[1]) else ("cpu",)
        return [device for device in devices if device.kind in kinds and not device.retired_at]

    def backend_on(self, device: StoredDevice) -> str | None:
        return self.backend or default_backend(self.runtime, device.kind)

    def obstacle(self, device: StoredDevice) -> str | None:
        """Why the device can't run these jobs, however long they wait."""
        if device.retired_at:
            return retirement(device)
        if device.id in self.avoid:
            return f"{device.name} has failed to run this job"
        if not device.offers:
            return absence(device) or f"{device.name} offers no runtime"
        backend = self.backend_on(device)
        if backend == "cpu" and device.kind == "gpu":
            return f"{device.name} is a GPU, and the cpu backend never runs on one"
        offer = next((o for o in device.offers if (o.runtime, o.backend) == (self.runtime, backend)), None)
        if offer is None or offer.unavailable:
            cause = f": {offer.unavailable}" if offer else ""
            return f"{device.name} can't run {self.runtime}{f' on {backend}' if backend else ''}{cause}"
        trusted = device.runs_code_of == "anyone" or (device.runs_code_of == "owner" and self.from_owner)
        if self.runs_code and not trusted:
            # `owner` is the default of a built-in worker, and `serve` has no such flag.
            built_in = ", or for `serve`, put `runs_code_of: anyone` in its home's worker.yaml"
            return (
                f"this case runs the submitter's code, and {device.name}'s worker has not opted in "
                f"(start it with --allow-code{built_in if device.runs_code_of == 'owner' else ''})"
            )
        if self.against:
            side_b = {"runtime": self.against[0], "backend": self.against[1], "against": None}
            return self.model_copy(update=side_b).obstacle(device)
        return None

    def takers(self, devices: Sequence[StoredDevice]) -> list[StoredDevice]:
        return [device for device in self.candidates(devices) if self.obstacle(device) is None]


def is_inability(reason: str) -> bool:
    """Whether a job was skipped as something that its devices can't do, and not because they are away."""
    return bool(re.match(r"\S+ (can't run|is a GPU)", reason))


def absence(device: StoredDevice) -> str | None:
    """Why the device is away for now, if it is."""
    return disconnection(device) or (
        device.quarantine
        and f"{device.name} is quarantined, because {device.quarantine} ({way_back(device)})"
    )


def retirement(device: StoredDevice) -> str | None:
    if not device.retired_at:
        return None
    why = f": {device.retired_reason}" if device.retired_reason else ""
    return f"{device.name} was {'replaced' if device.replaced_by else 'retired'} by {device.retired_by}{why}"


def successor(device: StoredDevice, fleet: Sequence[StoredDevice]) -> StoredDevice | None:
    return next((each for each in fleet if each.key == device.replaced_by), None)


def departure(
    device: StoredDevice, fleet: Sequence[StoredDevice], patience_s: int, now: datetime | None
) -> str | None:
    """Why the device is not expected back soon. Without `now`, the length of its absence is no reason."""
    away = disconnection(device)
    if not away:
        return None
    if device.drained:
        return f"{device.name} is drained and {device.state}"
    if twin := _under_new_name(device, fleet):
        return (
            f"{away}, and that host's CPU is {twin.name} "
            f"(`benchfleet devices replace {device.name} {twin.name}` joins their histories)"
        )
    since = device.seen_at if device.reported_state == "online" else device.absent_since
    if now and (since is None or now - since > timedelta(seconds=patience_s)):
        return away + (f" (away since {since:%Y-%m-%d %H:%M} UTC)" if since else "")
    return None


def _under_new_name(device: StoredDevice, fleet: Sequence[StoredDevice]) -> StoredDevice | None:
    """A CPU's key holds its worker's name, so a renamed worker brings the same CPU as another device."""
    if device.kind != "cpu" or "host" not in device.facts or not device.seen_at:
        return None
    twins = (
        each
        for each in fleet
        if (each.kind, each.model, each.facts.get("host")) == ("cpu", device.model, device.facts["host"])
        and each.added_at
        and each.added_at > device.seen_at
        and not (each.retired_at or disconnection(each))
    )
    return next(twins, None)


def way_back(device: StoredDevice) -> str:
    return f"it returns when it passes a check under `serve`, or on `benchfleet devices resume {device.name}`"


def reservation(device: StoredDevice, submitter: str) -> str | None:
    """What keeps this submitter's jobs off the device, if it is someone else's."""
    if device.reserved_for in (None, submitter):
        return None
    until = f" until {device.reserved_until:%Y-%m-%d %H:%M} UTC" if device.reserved_until else ""
    return f"{device.name} is reserved for {device.reserved_for}{until}"


def disconnection(device: StoredDevice) -> str | None:
    if not device.worker_alive:
        return f"{device.name} is offline: " + (
            f"its worker, {device.worker}, is not running" if device.worker else "no worker holds it"
        )
    if device.reported_state != "online":
        return f"{device.name} is {device.reported_state}" + (f": {device.remedy}" if device.remedy else "")
    return None
