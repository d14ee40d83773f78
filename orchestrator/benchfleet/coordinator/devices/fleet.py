"""Devices as users list and change them."""

import re
from collections.abc import Sequence
from datetime import timedelta

from benchfleet.coordinator import services
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.devices import usage
from benchfleet.coordinator.health.standing import IN_SERVICE
from benchfleet.coordinator.placement.selectors import (
    OWN_KEYS,
    asks_for_state,
    device_named,
    matching,
    named_outright,
)
from benchfleet.coordinator.placement.targets import disconnection, way_back
from benchfleet.coordinator.queue.queueing import rematch
from benchfleet.store import attempts, devices, edits
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet_contract.devices import Device, DeviceChange, DeviceDay, Usage
from benchfleet_contract.errors import InputError


def list_devices(
    coordinator: Coordinator, selectors: Sequence[str], usage_days: int | None = None
) -> list[Device]:
    found = chosen(whole_fleet(coordinator), selectors)
    used = usage.totals(coordinator, found, usage_days) if usage_days else {}
    fault = services.storage_fault(coordinator)
    return [public(device, used.get(device.id), fault) for device in found]


def list_usage(coordinator: Coordinator, selectors: Sequence[str], days: int) -> list[DeviceDay]:
    return usage.daily(coordinator, chosen(whole_fleet(coordinator), selectors), days)


def whole_fleet(coordinator: Coordinator) -> list[StoredDevice]:
    with coordinator.database.read() as tx:
        return devices.everything(tx, coordinator.now())


def one_device(coordinator: Coordinator, name: str) -> StoredDevice:
    with coordinator.database.read() as tx:
        return device_named(tx, name, coordinator.now())


def chosen(fleet: Sequence[StoredDevice], selectors: Sequence[str]) -> list[StoredDevice]:
    """A retired device is listed only when it is asked for, by its state or its name."""
    asked_for = named_outright(selectors, fleet)
    asked_for |= {device.id for device in matching(filter(asks_for_state, selectors), fleet)}
    found = matching(selectors, fleet) if selectors else fleet
    return [device for device in found if not device.retired_at or device.id in asked_for]


def change_device(coordinator: Coordinator, caller: Caller, name: str, change: DeviceChange) -> Device:
    for key in change.set_labels:
        if key.casefold() in OWN_KEYS or re.search("[,=]|!$", key):
            raise InputError(f"{key!r} can't be a device's label, because a selector couldn't match it.")
    with coordinator.database.write() as tx:
        device = device_named(tx, name, coordinator.now())
        new_name = change.name or name
        if new_name != name:
            _require_free_name(coordinator, tx, new_name)
        kept = {key: value for key, value in device.user_labels.items() if key not in change.remove_labels}
        drained = device.drained if change.drained is None else change.drained
        devices.change(tx, device.id, name=new_name, labels=kept | change.set_labels, drained=drained)
        if change.drained is False and (device.quarantine or (device.held and not device.drained)):
            # A device that can no longer load the workload would otherwise go straight back.
            devices.change(tx, device.id, **IN_SERVICE, ran_reference=False, check_due_at=None)
        if change.drained is False and device.retired_at:
            devices.change(tx, device.id, **devices.NOT_RETIRED)
            edits.record(tx, caller.name, "resume device", name, None, coordinator.now())
        rematch(tx, coordinator.now())
        changed = device_named(tx, new_name, coordinator.now())
    coordinator.work_changed.set()
    return public(changed)


def _require_free_name(coordinator: Coordinator, tx: Transaction, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise InputError(f"A device's name has only letters, digits, '.', '_' and '-', so not {name!r}.")
    every = devices.with_history_only(tx, coordinator.now())
    if any(device.name.casefold() == name.casefold() for device in every):
        raise InputError(f"A device is named {name!r} already, in the lab or in imported results.")


def public(device: StoredDevice, used: Usage | None = None, storage_fault: str | None = None) -> Device:
    backends: dict[str, list[str]] = {}
    for offer in device.offers:
        if not offer.unavailable:
            backends.setdefault(offer.runtime, []).extend([offer.backend] if offer.backend else [])
    live = device.worker_alive and device.reported_state == "online"
    worker_is_away = device.worker is not None and not device.worker_alive
    remedy = device.remedy or (way_back(device) if device.quarantine else None)
    if device.retired_at:
        attached = "" if disconnection(device) else "it is still attached; "
        remedy = f"{attached}`benchfleet devices resume {device.name}` brings it back"
    elif worker_is_away and storage_fault:
        remedy = storage_fault
    elif worker_is_away and device.job:
        remedy = f"its worker, {device.worker}, is stopping or has fallen silent"
    elif worker_is_away:
        remedy = f"start its worker, {device.worker}"
    shown = {"state": device.state, "labels": device.labels, "remedy": remedy, "backends": backends}
    on_demand = sorted({each.runtime for each in device.offers if each.on_demand} & {*backends})
    outdated = {} if live else {"temperature_c": None, "battery_pct": None}
    return Device.model_validate(vars(device) | shown | outdated | {"on_demand": on_demand, "usage": used})


def recent_faults(
    coordinator: Coordinator, period: timedelta, limit: int, device: str | None = None
) -> Sequence[attempts.Fault]:
    with coordinator.database.read() as tx:
        return attempts.since(tx, coordinator.now() - period, limit, device)
