"""What a worker's heartbeat changes: its own standing, its devices, its leases."""

import hashlib
from datetime import datetime, timedelta
from importlib.metadata import version
from typing import Any

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.queue.queueing import rematch
from benchfleet.store import attempts, device_reports, devices
from benchfleet.store.database import Transaction
from benchfleet.store.tables.fleet import DeviceRow
from benchfleet_contract.attempts import PROTOCOL_VERSION, Greeting, Heartbeat, HeartbeatReply
from benchfleet_contract.devices import DeviceReport
from benchfleet_contract.errors import AccessError, ConflictError, InputError

_GONE = "its worker no longer sees it"
# A worker beats every 2 s.
_SILENCE_S, _WATCH_S, _IN_FLIGHT_S = 8, 3, 1
# Writing the leases of more at every heartbeat would cost as much as their jobs do.
_MANY_ATTEMPTS = 100
_OF_EVERY_REPORT = {"kind", "state", "remedy", "labels"}
_OF_A_PRESENT_DEVICE = _OF_EVERY_REPORT | {"model", "offers", "claims", "facts"}


def beat(coordinator: Coordinator, caller: Caller, name: str, heartbeat: Heartbeat) -> HeartbeatReply:
    _require_reach(coordinator, caller)
    with coordinator.database.write(durable=False) as tx:
        now = coordinator.now()
        before = device_reports.find(tx, name)
        was_alive = before is not None and before.alive_until > now
        is_anothers = before and before.token_id != caller.token_id and not before.revoked_at
        if is_anothers and (was_alive or attempts.worker_has_any(tx, name)):
            raise AccessError(f"A worker named {name} is running under another token. Pick another name.")
        is_new = before is not None and before.process not in (None, heartbeat.process)
        is_restart = is_new and before and heartbeat.lock is not None and heartbeat.lock == before.lock
        if is_restart:
            attempts.end_leases(tx, name, heartbeat.attempts, now)
        elif is_new and before and not _has_left(tx, before, heartbeat, now):
            return HeartbeatReply(stop=[], lease_s=coordinator.lease.total_seconds(), name_is_taken=True)
        device_reports.save(
            tx,
            name,
            token_id=caller.token_id,
            version=heartbeat.version,
            runs_code_of=heartbeat.runs_code_of,
            process=heartbeat.process,
            lock=heartbeat.lock,
            seen_at=now,
            alive_until=now if heartbeat.leaving else now + coordinator.lease,
        )
        changed, digest = (set(), None) if heartbeat.leaving else _take_devices(tx, name, heartbeat, now)
        moves_jobs = changed - {"state", "remedy"} or _reach_changed(before, caller, heartbeat)
        if moves_jobs:
            rematch(tx, now)
        spare = coordinator.lease / 2 if len(heartbeat.attempts) > _MANY_ATTEMPTS else timedelta()
        wanted = attempts.renew(tx, name, heartbeat.attempts, now + coordinator.lease, spare)
        if heartbeat.leaving:
            on_their_way = {each.id for each in attempts.unstarted(tx) if each.worker == name}
            attempts.withdraw(tx, on_their_way - set(heartbeat.attempts), now)
    if changed or moves_jobs or heartbeat.leaving or not was_alive:
        coordinator.work_changed.set()
    stop = [attempt for attempt in heartbeat.attempts if attempt not in wanted]
    return HeartbeatReply(stop=stop, lease_s=coordinator.lease.total_seconds(), devices_digest=digest)


def _has_left(tx: Transaction, holder: device_reports.Worker, newcomer: Heartbeat, now: datetime) -> bool:
    """Whether the name's last process is gone. Raises once it has shown that it lives."""
    is_leaving, silent_s = holder.alive_until <= holder.seen_at, (now - holder.seen_at).total_seconds()
    if newcomer.leaving:
        return False
    if is_leaving and not attempts.worker_has_any(tx, holder.name):
        return True
    if not is_leaving and 0 <= silent_s < newcomer.waited_s - _IN_FLIGHT_S:
        raise ConflictError(
            f"Another worker named {holder.name} is running, and keeps the name. "
            "If this is a copy of its machine or its home, give it a name of its own with --name."
        )
    # The newcomer must have watched, since a holder's silence may have been the coordinator's absence.
    return abs(silent_s) >= _SILENCE_S and newcomer.waited_s >= _WATCH_S


def require_protocol(worker: Greeting) -> None:
    if worker.protocol != PROTOCOL_VERSION:
        raise ConflictError(
            f"This worker (benchfleet {worker.version}) speaks protocol {worker.protocol}, and the "
            f"coordinator (benchfleet {version('benchfleet')}) speaks {PROTOCOL_VERSION}. "
            "Install the same benchfleet on both."
        )


def _require_reach(coordinator: Coordinator, caller: Caller) -> None:
    if coordinator.broker_scope.built_in_worker and not caller.is_owner:
        raise InputError(
            "This coordinator has no broker, so only its built-in worker gets jobs. "
            "Start `benchfleet serve` with BENCHFLEET_BROKER_URL set."
        )


def _reach_changed(before: device_reports.Worker | None, caller: Caller, heartbeat: Heartbeat) -> bool:
    """Whether the worker now takes other jobs than it did."""
    return before is not None and (
        before.runs_code_of != heartbeat.runs_code_of or (before.token_id is None) != caller.is_owner
    )


def _take_devices(
    tx: Transaction, worker: str, heartbeat: Heartbeat, now: datetime
) -> tuple[set[str], str | None]:
    """What has changed, and a digest of the worker's devices if they are all stored as it has them."""
    changed = set() if heartbeat.devices_as_in else take_stock(tx, worker, heartbeat.devices, now)
    stored = device_reports.report_keys(tx, worker)
    digest = hashlib.sha256(" ".join(sorted(stored)).encode()).hexdigest()
    if not heartbeat.devices_as_in:
        # One that another worker holds is asked for again each time, since that worker may go away.
        return changed, digest if len(stored) == len(heartbeat.devices) else None
    device_reports.save_readings(tx, worker, {key: dict(each) for key, each in heartbeat.readings.items()})
    return changed, digest if digest == heartbeat.devices_as_in else None


def take_stock(tx: Transaction, worker: str, reports: list[DeviceReport], now: datetime) -> set[str]:
    """Returns the columns that have changed, readings aside. `key` stands for a device that came or went."""
    reported = {report.key: report for report in reports}
    stored = {row.key: row for row in device_reports.held_or_keyed(tx, worker, reported)}
    changed: set[str] = set()
    readings, new = {}, []
    for key, report in reported.items():
        device, report_key = stored.get(key), _key_of(worker, report)
        reading = {"temperature_c": report.temperature_c, "battery_pct": report.battery_pct}
        if device is None:
            columns = _standing(worker, report) | reading | {"added_at": now, "absent_since": now}
            new.append((report.suggested_name, columns | {"key": key, "report_key": report_key}))
            changed.add("key")
        elif device.worker == worker or _may_take_over(device, report, now):
            if device.report_key != report_key:
                changes = _differences(device_reports.in_full(tx, device.id), _standing(worker, report))
                devices.change(tx, device.id, **changes, **_leaving(device, now), report_key=report_key)
                changed |= changes.keys()
            if (device.temperature_c, device.battery_pct) != (report.temperature_c, report.battery_pct):
                readings[key] = reading
    devices.add_all(tx, new)
    device_reports.save_readings(tx, worker, readings)
    for device in stored.values():
        if device.key not in reported and device.remedy != _GONE:
            # A phone that was never authorised is known only by an address, which may not be its identity.
            if not device_reports.in_full(tx, device.id).offers and devices.forget_if_unused(tx, device.id):
                changed.add("key")
            else:
                gone = {"state": "offline", "remedy": _GONE, "report_key": None}
                devices.change(tx, device.id, **gone, **_leaving(device, now))
                changed.add("state")
    return changed


def _leaving(device: device_reports.LastReport, now: datetime) -> dict[str, datetime]:
    """If the device turns out to be away, it was last there now."""
    return {"absent_since": now} if device.state == "online" else {}


def _may_take_over(device: device_reports.LastReport, report: DeviceReport, now: datetime) -> bool:
    """Two workers can see one phone. It stays where it is for as long as it works there."""
    worker_is_away = device.alive_until is None or device.alive_until <= now
    return worker_is_away or (device.state != "online" and report.state == "online")


def _key_of(worker: str, report: DeviceReport) -> str:
    steady = report.model_dump_json(exclude={"temperature_c", "battery_pct"})
    return hashlib.sha256(f"{worker} {steady}".encode()).hexdigest()


def _standing(worker: str, report: DeviceReport) -> dict[str, Any]:
    # A device that is away can't be asked what it is, so the last answer stands.
    is_away = report.state != "online" and not report.offers
    columns = report.model_dump(mode="json", include=_OF_EVERY_REPORT if is_away else _OF_A_PRESENT_DEVICE)
    return {"worker": worker, "worker_labels": columns.pop("labels"), **columns}


def _differences(device: DeviceRow, columns: dict[str, Any]) -> dict[str, Any]:
    return {column: value for column, value in columns.items() if getattr(device, column) != value}
