"""Each device's use, and its share of failed and suspect runs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta

from benchfleet.coordinator.context import Coordinator
from benchfleet.store import device_usage
from benchfleet.store.devices import StoredDevice
from benchfleet_contract.devices import DeviceDay, Usage

_DAY = timedelta(days=1)
_Counted = Mapping[tuple[int, date], Counter[str]]


def totals(coordinator: Coordinator, devices: Sequence[StoredDevice], days: int) -> dict[int, Usage]:
    """By the device's id, over today and the days before it."""
    return _totals(devices, *_read(coordinator, devices, days))


def daily(coordinator: Coordinator, devices: Sequence[StoredDevice], days: int) -> list[DeviceDay]:
    """For each device, every day that it was in the lab, idle ones too."""
    return _daily(devices, *_read(coordinator, devices, days))


def of_one(coordinator: Coordinator, device: StoredDevice, days: int) -> tuple[Usage, list[DeviceDay]]:
    read = _read(coordinator, [device], days)
    return _totals([device], *read)[device.id], _daily([device], *read)


def _totals(
    devices: Sequence[StoredDevice], start: datetime, now: datetime, counted: _Counted
) -> dict[int, Usage]:
    sums: dict[int, Counter[str]] = defaultdict(Counter)
    for (device_id, _), counts in counted.items():
        sums[device_id].update(counts)
    return {each.id: Usage(**_figures(sums[each.id], now - _joined(each, start))) for each in devices}


def _daily(
    devices: Sequence[StoredDevice], start: datetime, now: datetime, counted: _Counted
) -> list[DeviceDay]:
    midnights = [start + number * _DAY for number in range((now - start).days + 1)]
    return [
        DeviceDay(
            device=each.name,
            day=midnight.date(),
            **_figures(
                counted[each.id, midnight.date()], min(now, midnight + _DAY) - _joined(each, midnight)
            ),
        )
        for each in devices
        for midnight in midnights
        if _joined(each, midnight) < midnight + _DAY
    ]


def _read(
    coordinator: Coordinator, devices: Sequence[StoredDevice], days: int
) -> tuple[datetime, datetime, _Counted]:
    now = coordinator.now()
    start = datetime.combine(now.astimezone(UTC).date(), time(), UTC) - (days - 1) * _DAY
    with coordinator.database.read() as tx:
        return start, now, device_usage.by_day(tx, [each.id for each in devices], start, now)


def _joined(device: StoredDevice, earliest: datetime) -> datetime:
    return max(device.added_at or earliest, earliest)


def _figures(counts: Counter[str], period: timedelta) -> dict[str, float | None]:
    failed = counts["failed"] + counts["faults"]
    runs, busy_s = counts["succeeded"] + failed, counts["busy_ms"] / 1000
    return {
        "runs": runs,
        "failed": failed,
        "lab_faults": counts["faults"],
        "suspect": counts["suspect"],
        "failed_pct": _pct(failed, runs),
        "suspect_pct": _pct(counts["suspect"], runs),
        "busy_s": busy_s,
        "busy_pct": _pct(busy_s, period.total_seconds()),
    }


def _pct(part: float, whole: float) -> float | None:
    return round(min(100 * part / whole, 100), 3) if whole > 0 else None
