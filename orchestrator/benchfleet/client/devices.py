"""The client's methods that list and manage devices."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from benchfleet.connection import Connection, Lab, Listing, Stream, segment
from benchfleet.dataframes import Rows
from benchfleet.notation.moments import When, end_of_reservation
from benchfleet_contract.devices import USAGE_DAYS, Device, DeviceChange, DeviceDay, HealthCheck


class DeviceMethods:
    _connection: Connection
    _lab: Lab

    def devices(self, *selectors: str, usage_days: int | None = None) -> Rows[Device]:
        """With `usage_days`, each has its `usage` over that many days."""
        params = {"selector": selectors} | ({} if usage_days is None else {"usage_days": usage_days})
        with self._lab.working():
            return self._connection.rows(Device, self._connection.send("GET", "/devices", params=params))

    def device_usage(self, *selectors: str, days: int = USAGE_DAYS) -> Rows[DeviceDay]:
        """A row for each device and day, up to today."""
        response = self._connection.send(
            "GET", "/devices/usage", params={"selector": selectors, "days": days}
        )
        return self._connection.rows(DeviceDay, response)

    def rename_device(self, name: str, new_name: str) -> Device:
        return self._change_device(name, DeviceChange(name=new_name))

    def label_device(self, name: str, labels: Mapping[str, str], *, remove: Sequence[str] = ()) -> Device:
        return self._change_device(name, DeviceChange(set_labels=dict(labels), remove_labels=tuple(remove)))

    def drain_device(self, name: str) -> Device:
        """Let the device finish its job, and give it no more."""
        return self._change_device(name, DeviceChange(drained=True))

    def resume_device(self, name: str) -> Device:
        """Give it jobs again, after a drain, a quarantine or its retirement."""
        return self._change_device(name, DeviceChange(drained=False))

    def retire_device(self, name: str, *, reason: str | None = None) -> Device:
        """It gets no more jobs or checks, and keeps its history."""
        path = f"/devices/{segment(name)}/retire"
        return self._connection.one(Device, "POST", path, json={"reason": reason})

    def replace_device(self, old: str, new: str, *, reason: str | None = None) -> Device:
        """Retire `old`, and give its name, labels, history and queued jobs to `new`, which is returned."""
        path = f"/devices/{segment(old)}/replace"
        return self._connection.one(Device, "POST", path, json={"new": new, "reason": reason})

    def reserve_device(self, name: str, *, person: str | None = None, until: When | None = None) -> Device:
        """Keep it for one submitter's jobs, by default yours. `until` may be a span, such as 2h."""
        end = None if until is None else end_of_reservation(until, datetime.now(UTC)).isoformat()
        body = {"reserved_for": person, "reserved_until": end}
        return self._connection.one(Device, "PUT", f"/devices/{segment(name)}/reservation", json=body)

    def release_device(self, name: str) -> Device:
        return self._connection.one(Device, "DELETE", f"/devices/{segment(name)}/reservation")

    @Listing
    def health_checks(self, device: str | None = None, *, limit: int | None = None) -> Stream[HealthCheck]:
        """Newest first."""
        return self._connection.pages(HealthCheck, "/devices/checks", {"device": device}, limit)

    def _change_device(self, name: str, change: DeviceChange) -> Device:
        body = change.model_dump(mode="json")
        with self._lab.working():
            return self._connection.one(Device, "PATCH", f"/devices/{segment(name)}", json=body)
