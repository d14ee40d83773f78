"""Devices, as workers report them and as users see them."""

from datetime import datetime
from typing import Literal

from benchfleet_contract.base import Labels, Message, Name

DeviceKind = Literal["cpu", "gpu", "android", "ssh"]
Claim = Literal["exclusive", "shared"]


class Offer(Message):
    """A backend that a device has, or would have but for `unavailable`."""

    runtime: Name
    backend: Name | None
    """None for a runtime that has no backends."""
    unavailable: str | None = None


class DeviceReport(Message):
    key: Name
    """The device's identity, whoever holds it and whatever it is called: `gpu:UUID`, `android:SERIAL`."""
    suggested_name: Name
    kind: DeviceKind
    state: Literal["online", "offline", "unauthorized"] = "online"
    remedy: str | None = None
    """What a person can do about a state other than online."""
    model: str | None = None
    offers: tuple[Offer, ...] = ()
    claims: dict[str, Claim] = {}
    """Resources that a job here occupies. Two devices that claim one, either exclusively, take turns."""
    facts: dict[str, str] = {}
    """Slow-changing facts that selectors can match, such as serial, os, arch and soc."""
    labels: Labels = {}
    """From the worker's configuration. Labels that users set win over these."""
    temperature_c: float | None = None
    battery_pct: float | None = None


class Device(Message):
    name: str
    kind: str
    state: str
    """idle, busy, drained, offline or unauthorized."""
    model: str | None
    worker: str | None
    labels: dict[str, str]
    temperature_c: float | None
    battery_pct: float | None
    key: str
    remedy: str | None
    job: str | None
    backends: dict[str, list[str]]
    facts: dict[str, str]
    seen_at: datetime | None


class DeviceChange(Message):
    name: Name | None = None
    set_labels: Labels = {}
    remove_labels: tuple[Name, ...] = ()
    drained: bool | None = None
