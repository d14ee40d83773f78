"""Retiring a device, and giving its name, labels and history to another."""

from collections.abc import Sequence
from datetime import datetime

from benchfleet.coordinator import alerts
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.devices.fleet import public
from benchfleet.coordinator.placement.selectors import device_named
from benchfleet.coordinator.placement.targets import retirement
from benchfleet.coordinator.queue.departures import clear_retired
from benchfleet.coordinator.queue.queueing import rematch
from benchfleet.store import devices, edits, health, imported_devices, replacements, series_edits
from benchfleet.store.database import Database, Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet_contract.devices import Device, Replacement, Retirement
from benchfleet_contract.errors import ConflictError, InputError
from benchfleet_contract.transfer import CarriedDevice

# A board is the same computer, whether a worker reaches it over SSH or runs on it.
_COMPUTERS = {"cpu", "ssh"}
_LONGEST_STEM = 180


def retire(coordinator: Coordinator, caller: Caller, name: str, wanted: Retirement) -> Device:
    with coordinator.database.write() as tx:
        now = coordinator.now()
        device = device_named(tx, name, now)
        if not device.retired_at:
            _retire(tx, device, caller.name, wanted.reason, now)
            edits.record(tx, caller.name, "retire device", name, wanted.reason, now)
            _move_jobs(tx, now)
        retired = device_named(tx, name, now)
    _catch_up(coordinator)
    return public(retired)


def replace(coordinator: Coordinator, caller: Caller, name: str, wanted: Replacement) -> Device:
    """Returns the replacement, under its new name. Running it again finishes one that was interrupted."""
    now = coordinator.now()
    was_drained = _hand_over_ahead(coordinator.database, name, wanted.new, now)
    with coordinator.database.write() as tx:
        old, new = _replaceable(tx, name, wanted.new, now)
        _swap(tx, old, new, caller.name, wanted.reason, now)
        devices.change(tx, old.id, drained=was_drained)
        replacement = device_named(tx, name, now)
    _catch_up(coordinator)
    return public(replacement)


def restore_devices(tx: Transaction, arriving: Sequence[CarriedDevice], by: str, now: datetime) -> None:
    """A replacement that arrives takes over here too, from a device that an earlier export brought."""
    imported_devices.restore(tx, arriving)
    for carried in arriving:
        if carried.replaced_by:
            fleet = {device.key: device for device in devices.everything(tx, now)}
            old, new = fleet.get(carried.key), fleet.get(carried.replaced_by)
            # What this lab knows at first hand, or has been told already, stands.
            if not old or old.worker or old.replaced_by or old.name == carried.name:
                continue
            if new and not new.retired_at:
                when = carried.retired_at or now
                _swap(tx, old, new, carried.retired_by or by, carried.retired_reason, when)
    rematch(tx, now)


def _hand_over_ahead(database: Database, old_name: str, new_name: str, now: datetime) -> bool:
    """A long history goes in short transactions, which leaves little for the one that swaps the devices.

    Returns whether the old one was drained before.
    """
    with database.read() as tx:
        old, new = _replaceable(tx, old_name, new_name, now)
        handed_over = replacements.series_to_hand_over(tx, old.id)
        parts = replacements.unmarked_results(tx, handed_over, new.key)
    if not parts[1:] and not old.drained:
        return False
    with database.write() as tx:
        _replaceable(tx, old_name, new_name, now)
        devices.change(tx, old.id, drained=True)  # A job that began meanwhile would stop the swap.
    for ids in parts:
        with database.write_slice() as tx:
            replacements.mark_results(tx, ids, old.key, new.key, now)
    series_edits.repoint_in_turns(database, handed_over, device_id=new.id)
    return old.drained


def _replaceable(
    tx: Transaction, old_name: str, new_name: str, now: datetime
) -> tuple[StoredDevice, StoredDevice]:
    old, new = device_named(tx, old_name, now), device_named(tx, new_name, now)
    if old.id == new.id:
        raise InputError(f"{old.name} can't replace itself. Name the old device, and then the new one.")
    if old.replaced_by:
        raise ConflictError(f"{retirement(old)}. It has no name or history left to give.")
    if old.kind != new.kind and {old.kind, new.kind} != _COMPUTERS:
        raise InputError(
            f"{new.name} (kind={new.kind}) can't carry on the history of {old.name} (kind={old.kind})."
        )
    check = health.pending_on(tx, old.id)
    if old.job and not (check and check.state == "running"):
        raise ConflictError(
            f"{old.name} is busy with job {old.job}, whose result belongs in its history. "
            f"Run `benchfleet devices drain {old.name}`, and replace it once that job has ended."
        )
    return old, new


def _swap(
    tx: Transaction, old: StoredDevice, new: StoredDevice, by: str, reason: str | None, now: datetime
) -> None:
    handed_over = replacements.series_to_hand_over(tx, old.id)
    for ids in replacements.unmarked_results(tx, handed_over, new.key):
        replacements.mark_results(tx, ids, old.key, new.key, now)
    series_edits.repoint(tx, handed_over, device_id=new.id)
    _retire(tx, old, by, reason, now)
    retired_name = devices.free_name(tx, f"{old.name[:_LONGEST_STEM]}-retired")
    devices.change(tx, old.id, name=retired_name, former_names=[])
    # What the new one's worker says of it, such as its rack, is more recent than what the old one's said.
    inherited = {key: value for key, value in old.worker_labels.items() if key not in new.worker_labels}
    devices.change(
        tx,
        new.id,
        name=old.name,
        labels=new.user_labels | inherited | old.user_labels,
        former_names=sorted({*old.former_names, *new.former_names, new.name}),
        **devices.NOT_RETIRED,
    )
    replacements.succeed(tx, old.key, new.key)
    edits.record(tx, by, "replace device", f"{old.name} ({old.key}) by {new.name} ({new.key})", reason, now)
    _move_jobs(tx, now)


def _retire(tx: Transaction, device: StoredDevice, by: str, reason: str | None, now: datetime) -> None:
    devices.change(tx, device.id, retired_at=now, retired_by=by, retired_reason=reason or None)


def _move_jobs(tx: Transaction, now: datetime) -> None:
    rematch(tx, now)
    clear_retired(tx, now)


def _catch_up(coordinator: Coordinator) -> None:
    goes_on = True
    while goes_on:
        with coordinator.database.write_slice() as tx:
            goes_on = clear_retired(tx, coordinator.now())
    coordinator.work_changed.set()
    alerts.refresh_before_reply(coordinator)
