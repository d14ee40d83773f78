"""Devices, as workers report them and as users see them."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime

from benchfleet_contract.base import Labels, Message, Name, Request, Text

HISTORY_ONLY = "imported"
"""The kind of a device that only imported results name. It is no part of the lab."""


def _of_the_lab(kind: str) -> str:
    if kind == HISTORY_ONLY:
        raise ValueError(f"the kind {kind} is reserved")
    return kind


DeviceKind = Annotated[Name, AfterValidator(_of_the_lab)]
"""cpu, gpu, android, ssh or a plug-in's, which only its worker needs to have installed."""
Claim = Literal["exclusive", "shared"]
DEVICE_STATES = (
    "idle",
    "busy",
    "reserved",
    "drained",
    "quarantined",
    "resting",
    "offline",
    "unauthorized",
    "retired",
)


class Offer(Message):
    """A backend that a device has, or would have but for `unavailable`."""

    runtime: Name
    backend: Name | None
    """None for a runtime that has no backends."""
    unavailable: str | None = None
    on_demand: bool = False
    """Its first job installs or downloads it."""


class DeviceReport(Message):
    key: Name
    """The device's identity, whoever holds it and whatever it is called: `gpu:UUID`, `android:SERIAL`."""
    suggested_name: Name
    kind: DeviceKind
    state: Literal["online", "resting", "offline", "unauthorized"] = "online"
    """It rests while its disk, or its worker's, can't be used."""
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


USAGE_DAYS, MAX_USAGE_DAYS = 7, 366
"""The period of the figures in a list of devices, and the longest that can be asked for."""


class Usage(Message):
    """What a device ran in some period. Health checks don't count."""

    runs: int
    """Tries at a job that succeeded or failed. One that was cancelled or handed back is none."""
    failed: int
    lab_faults: int
    """Of the failed runs, those that the device or its worker cut short. The rest were the job's doing."""
    suspect: int
    """Runs that left a suspect result."""
    failed_pct: float | None
    """Of `runs`. None if there were none."""
    suspect_pct: float | None
    busy_s: float
    """From each try's start to its end, with loading and cooling."""
    busy_pct: float | None
    """Of the part of the period that has passed since the device joined the lab."""


class _DeviceAndDay(Message):
    """A base of its own, so that these fields lead in JSON and CSV."""

    device: str
    day: date
    """In UTC."""


class DeviceDay(Usage, _DeviceAndDay):
    """One device's use on one day."""


class Device(Message):
    name: str
    kind: str
    state: str
    """idle, busy, reserved, drained, quarantined, resting, offline, unauthorized or retired."""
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
    drained: bool = False
    """It takes no more jobs, also while its state is busy or offline."""
    on_demand: list[str] = []
    """The runtimes among `backends` that their first job installs or downloads."""
    quarantine: str | None = None
    """Why it is quarantined, also while its state is offline."""
    health_warning: str | None = None
    reserved_for: str | None = None
    reserved_until: datetime | None = None
    retired_at: datetime | None = None
    retired_by: str | None = None
    retired_reason: str | None = None
    replaced_by: str | None = None
    """The key of the device that took its name and history."""
    usage: Usage | None = None
    """None unless it was asked for."""

    @property
    def shown_state(self) -> str:
        return "draining" if self.drained and self.state == "busy" else self.state


class DeviceChange(Message):
    name: Name | None = None
    set_labels: Labels = {}
    remove_labels: tuple[Name, ...] = ()
    drained: bool | None = None
    """False also lifts a quarantine, and brings a retired device back."""


class Retirement(Request):
    reason: Text | None = None


class Replacement(Retirement):
    new: Name
    """The name that the replacement has so far."""


class Reservation(Request):
    reserved_for: Name | None = None
    """A submitter's name. The default is the caller's."""
    reserved_until: AwareDatetime | None = None


class HealthCheck(Message):
    device: str
    job: str
    cause: str
    """scheduled, fault, failed check, quarantine or request."""
    verdict: str
    """pending, passed, failed or inconclusive."""
    detail: str | None
    median_ms: float | None
    """Of the reference workload. None unless that ran."""
    baseline_ms: float | None
    """The median of the device's earlier checks, once there are enough."""
    warning: str | None
    queued_at: datetime
    ended_at: datetime | None
