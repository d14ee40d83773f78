"""What faults and checks do to a device: it is held, reconnected, quarantined or returned to service."""

import statistics
from datetime import datetime, timedelta

from benchfleet.coordinator.context import Coordinator
from benchfleet.store import devices, health, notices
from benchfleet.store.database import Transaction
from benchfleet.store.devices import StoredDevice
from benchfleet.store.health import Check
from benchfleet_contract.attempts import CheckOrders
from benchfleet_contract.results import Result
from benchfleet_contract.transfer import Entry

FAILURES_TO_RECONNECT, FAILURES_TO_QUARANTINE = 2, 3
IN_SERVICE = {"held": False, "failed_checks": 0, "quarantine": None}

_RECHECK_AFTER = timedelta(seconds=5)
_FIRST_BACK_OFF, _LONGEST_BACK_OFF = timedelta(seconds=30), timedelta(hours=1)
_BASELINE_CHECKS, _FEWEST_FOR_BASELINE = 30, 3
_WELL_OFF = 1.3
_MOST_REASON_CHARS = 500


def hold_for_check(coordinator: Coordinator, tx: Transaction, device_id: int, now: datetime) -> None:
    """After a fault, the device takes no other job until it has been checked."""
    if coordinator.check_interval:
        devices.change(tx, device_id, held=True, check_due_at=now)


def orders(tx: Transaction, device_id: int, now: datetime) -> CheckOrders:
    (device,) = devices.with_ids(tx, [device_id], now)
    return CheckOrders(
        ran_before=device.ran_reference,
        reconnect_on_failure=device.failed_checks + 1 >= FAILURES_TO_RECONNECT,
    )


def record_pass(
    coordinator: Coordinator,
    tx: Transaction,
    check: Check,
    timed: Result | Entry | None,
    detail: str | None,
    now: datetime,
) -> None:
    (device,) = devices.with_ids(tx, [check.device_id], now)
    timing = _timing(tx, device, timed) if timed else {}
    health.change(tx, check.id, verdict="passed", detail=detail, ended_at=now, **timing)
    devices.change(
        tx,
        device.id,
        **IN_SERVICE,
        ran_reference=device.ran_reference or timed is not None,
        health_warning=timing.get("warning"),
        check_due_at=_next_due(coordinator, now),
    )
    if device.quarantine:
        body = f"It has passed a health check. It was quarantined because {device.quarantine}"
        notices.add(
            tx,
            key=f"returned {check.id}",
            title=f"{device.name} is back in service",
            body=body,
            now=now,
            page="/devices",
        )


def record_failure(
    coordinator: Coordinator, tx: Transaction, check: Check, error: str, now: datetime
) -> None:
    (device,) = devices.with_ids(tx, [check.device_id], now)
    failures = device.failed_checks + 1
    reason = None
    if failures >= FAILURES_TO_QUARANTINE:
        reason = (
            f"it failed {failures} health checks in a row: {' '.join(error.split())[:_MOST_REASON_CHARS]}"
        )
    health.change(tx, check.id, verdict="failed", detail=error, ended_at=now)
    due_at = _next_due(coordinator, now, _wait_after(failures))
    devices.change(tx, device.id, held=True, failed_checks=failures, quarantine=reason, check_due_at=due_at)
    if reason and not device.quarantine:
        body = (
            f"It takes no jobs, because {reason}\nIt returns by itself once it passes a check. "
            f"`benchfleet devices health {device.name}` lists them."
        )
        notices.add(
            tx,
            key=f"quarantined {check.id}",
            title=f"{device.name} is quarantined",
            body=body,
            now=now,
            page="/devices",
        )


def leave_open(coordinator: Coordinator, tx: Transaction, check: Check, why: str, now: datetime) -> None:
    """The check said nothing about the device, so it neither keeps it held nor lifts its quarantine."""
    (device,) = devices.with_ids(tx, [check.device_id], now)
    health.change(tx, check.id, verdict="inconclusive", detail=why, ended_at=now)
    wait = _wait_after(device.failed_checks) if device.quarantine else _LONGEST_BACK_OFF
    devices.change(
        tx, device.id, held=bool(device.quarantine), check_due_at=_next_due(coordinator, now, wait)
    )


def _wait_after(failures: int) -> timedelta:
    if failures < FAILURES_TO_QUARANTINE:
        return _RECHECK_AFTER
    return min(_FIRST_BACK_OFF * (1 << min(failures - FAILURES_TO_QUARANTINE, 10)), _LONGEST_BACK_OFF)


def _next_due(coordinator: Coordinator, now: datetime, wait: timedelta = timedelta.max) -> datetime | None:
    return now + min(wait, coordinator.check_interval) if coordinator.check_interval else None


def _timing(tx: Transaction, device: StoredDevice, timed: Result | Entry) -> dict[str, object]:
    now_ms = timed.median_ms
    timing: dict[str, object] = {"median_ms": now_ms, "runtime_version": timed.runtime_version}
    earlier = health.latest_times_ms(tx, device.id, timed.runtime_version, _BASELINE_CHECKS)
    if not now_ms or len(earlier) < _FEWEST_FOR_BASELINE:
        return timing
    # From the quartiles, so that a device which always varies must move further.
    low, baseline, high = statistics.quantiles(earlier, method="inclusive")
    if not low / _WELL_OFF <= now_ms <= high * _WELL_OFF:
        causes = (
            f" ({', '.join(dict.fromkeys(each.code for each in timed.caveats))})" if timed.caveats else ""
        )
        timing["warning"] = (
            f"its reference time is {now_ms / baseline:.2f}x its usual {baseline:.3g} ms{causes}"
        )
    return timing | {"baseline_ms": baseline}
