"""What a worker's heartbeat changes: its own standing, its devices, its leases."""

from datetime import datetime
from importlib.metadata import version

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.queueing import rematch
from benchfleet.store import attempts, devices, workers
from benchfleet.store.database import Record, Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet_contract.attempts import PROTOCOL_VERSION, Greeting, Heartbeat, HeartbeatReply
from benchfleet_contract.devices import DeviceReport
from benchfleet_contract.errors import AccessError, ConflictError, InputError

_GONE = "its worker no longer sees it"


def beat(coordinator: Coordinator, caller: Caller, name: str, heartbeat: Heartbeat) -> HeartbeatReply:
    _require_reach(coordinator, caller)
    with coordinator.database.write(durable=False) as tx:
        now = coordinator.now()
        before = workers.find(tx, name)
        was_alive = before is not None and before.alive_until > now
        is_anothers = before and before.token_id != caller.token_id and not before.revoked_at
        if is_anothers and (was_alive or attempts.worker_has_any(tx, name)):
            raise AccessError(f"A worker named {name} is running under another token. Pick another name.")
        workers.save(
            tx,
            name,
            token_id=caller.token_id,
            version=heartbeat.version,
            runs_code_of=heartbeat.runs_code_of,
            seen_at=now,
            alive_until=now if heartbeat.leaving else now + coordinator.lease,
        )
        changed = not heartbeat.leaving and _take_stock(tx, name, heartbeat.devices, now)
        if changed or _policy_changed(before, heartbeat):
            rematch(tx, now)
        wanted = attempts.renew(tx, name, heartbeat.attempts, now + coordinator.lease)
        if heartbeat.leaving:
            on_their_way = {each.id for each in attempts.unstarted(tx) if each.worker == name}
            attempts.withdraw(tx, on_their_way - set(heartbeat.attempts))
    if changed or heartbeat.leaving or not was_alive:
        coordinator.work_changed.set()
    stop = [attempt for attempt in heartbeat.attempts if attempt not in wanted]
    return HeartbeatReply(stop=stop, lease_s=coordinator.lease.total_seconds())


def require_protocol(worker: Greeting) -> None:
    if worker.protocol != PROTOCOL_VERSION:
        raise ConflictError(
            f"This worker (benchfleet {worker.version}) speaks protocol {worker.protocol}, and the "
            f"coordinator (benchfleet {version('benchfleet')}) speaks {PROTOCOL_VERSION}. "
            "Install the same benchfleet on both."
        )


def _require_reach(coordinator: Coordinator, caller: Caller) -> None:
    if coordinator.reach.built_in_worker and not caller.is_owner:
        raise InputError(
            "This coordinator has no broker, so only its built-in worker gets jobs. "
            "Start `benchfleet serve` with BENCHFLEET_BROKER_URL set."
        )


def _policy_changed(before: Record | None, heartbeat: Heartbeat) -> bool:
    return before is not None and before.runs_code_of != heartbeat.runs_code_of


def _take_stock(tx: Transaction, worker: str, reports: list[DeviceReport], now: datetime) -> bool:
    """Bring the worker's devices up to date. True if that could change where a job may run."""
    reported = {report.key: report for report in reports}
    known = {device.key: device for device in devices.held_or_keyed(tx, worker, reported, now)}
    changed = False
    for key, report in reported.items():
        device = known.get(key)
        if device is None:
            devices.add(
                tx, key, report.suggested_name, worker=worker, **_standing(report), **_readings(report)
            )
            changed = True
        elif device.worker == worker or _may_take_over(device, report):
            changed |= _update(tx, device, worker, report)
    for device in known.values():
        if device.key not in reported and device.remedy != _GONE:
            # A phone that was never authorised is known only by an address, which may not be its identity.
            if device.offers or not devices.forget_if_unused(tx, device.id):
                devices.change(tx, device.id, state="offline", remedy=_GONE)
            changed = True
    return changed


def _may_take_over(device: StoredDevice, report: DeviceReport) -> bool:
    """Two workers can see one phone. It stays where it is for as long as it works there."""
    return not device.worker_alive or (device.reported_state != "online" and report.state == "online")


def _update(tx: Transaction, device: StoredDevice, worker: str, report: DeviceReport) -> bool:
    stored = {
        "worker": device.worker,
        "kind": device.kind,
        "state": device.reported_state,
        "remedy": device.remedy,
        "model": device.model,
        "offers": [offer.model_dump() for offer in device.offers],
        "claims": device.claims,
        "facts": device.facts,
        "worker_labels": device.worker_labels,
    }
    fresh = {"worker": worker, **_standing(report)}
    changes = {column: value for column, value in fresh.items() if stored[column] != value}
    if changes or (device.temperature_c, device.battery_pct) != (report.temperature_c, report.battery_pct):
        devices.change(tx, device.id, **changes, **_readings(report))
    return bool(changes)


def _standing(report: DeviceReport) -> dict[str, object]:
    known: dict[str, object] = {
        "kind": report.kind,
        "state": report.state,
        "remedy": report.remedy,
        "worker_labels": report.labels,
    }
    # A device that is away can't be asked what it is, so the last answer stands.
    if report.state != "online" and not report.offers:
        return known
    offers = [offer.model_dump() for offer in report.offers]
    return {**known, "model": report.model, "offers": offers, "claims": report.claims, "facts": report.facts}


def _readings(report: DeviceReport) -> dict[str, object]:
    return {"temperature_c": report.temperature_c, "battery_pct": report.battery_pct}
