"""The devices that a worker holds, kept fresh in the background."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchfleet_contract.devices import DeviceReport
from benchfleet_contract.errors import BenchfleetError
from benchfleet_worker.config import DeviceSettings, WorkerConfig
from benchfleet_worker.devices.base import DeviceSource, LabDevice
from benchfleet_worker.devices.host import host_resource
from benchfleet_worker.faults import LabFault
from benchfleet_worker.storage.claims import are_free

log = logging.getLogger(__name__)

SCAN_INTERVAL_S = 2.0
_FIRST_SCAN_S = 30.0
READ_EVERY_S = 3.0
_FIRST_READING_S = 3.0


@dataclass(frozen=True)
class HeldDevice:
    """A device, with the worker's configuration applied."""

    device: LabDevice
    report: DeviceReport
    cooldown_s: float
    """Its fixed sleep, which is also what `auto` falls back on."""
    settings: DeviceSettings = field(default_factory=DeviceSettings)


class Inventory:
    """Each source has a thread, so a hung phone delays neither a heartbeat nor another kind of device."""

    def __init__(
        self,
        sources: Mapping[str, Callable[[], DeviceSource]],
        config: WorkerConfig,
        on_change: Callable[[], None],
        locks: Path,
        why_resting: Callable[[str], str | None] = lambda key: None,
    ) -> None:
        self._locks, self._why_resting = locks, why_resting
        self._sources = sources
        self._made: dict[str, DeviceSource] = {}
        self._failing: set[str] = set()
        self._config = config
        self._on_change = on_change
        self._found: dict[str, list[LabDevice]] = {kind: [] for kind in sources}
        self._by_key: dict[str, LabDevice] = {}
        self._settings: dict[tuple[str, ...], DeviceSettings] = {}
        self._scanned = {kind: threading.Event() for kind in sources}
        self._stopping = threading.Event()

    def start(self) -> None:
        """Sources are made before any thread starts: two that import one package can each get half of it."""
        for kind in self._sources:
            with self._noting_failure(kind):
                self._source(kind)
        for kind in self._sources:
            threading.Thread(target=self._watch, args=(kind,), name=f"scan-{kind}", daemon=True).start()

    def wait_for_first_scan(self) -> None:
        deadline = time.monotonic() + _FIRST_SCAN_S
        for scanned in self._scanned.values():
            scanned.wait(max(0.0, deadline - time.monotonic()))

    def stop(self) -> None:
        self._stopping.set()

    def held(self) -> dict[str, HeldDevice]:
        devices = [self._configured(device) for found in self._found.values() for device in found]
        return {device.report.key: device for device in devices}

    def find(self, key: str) -> HeldDevice | None:
        if (device := self._by_key.get(key)) and device.report().key == key:
            return self._configured(device)
        found = [device for found in self._found.values() for device in found if device.report().key == key]
        return self._configured(found[-1]) if found else None

    def _configured(self, device: LabDevice) -> HeldDevice:
        report = device.report()
        names = report.key, report.suggested_name, report.kind
        if (settings := self._settings.get(names)) is None:
            settings = self._settings[names] = self._config.settings_for(report)
        if settings.claims or settings.labels:
            report = _with_settings(report, settings)
        if report.state == "online" and (reason := self._why_resting(report.key)):
            report = report.model_copy(update={"state": "resting", "remedy": reason})
        cooldown_s = settings.cooldown if isinstance(settings.cooldown, float) else device.default_cooldown_s
        return HeldDevice(device, report, cooldown_s, settings)

    def _source(self, kind: str) -> DeviceSource:
        if kind not in self._made:
            self._made[kind] = self._sources[kind]()
        return self._made[kind]

    @contextmanager
    def _noting_failure(self, kind: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if kind not in self._failing:
                is_bug = not isinstance(error, BenchfleetError)
                log.error("Looking for %s devices failed: %s", kind, error, exc_info=is_bug)
            self._found[kind] = []
            self._failing.add(kind)
        else:
            self._failing.discard(kind)

    def _watch(self, kind: str) -> None:
        states: dict[str, str] = {}
        readings = IdleReadings(self._locks)
        while not self._stopping.is_set():
            with self._noting_failure(kind):
                seen = self._source(kind).scan()
                self._found[kind] = [found for found in seen if self._config.takes(found.report())]
                readings.refresh(self._found[kind])
            self._by_key = {each.report().key: each for found in self._found.values() for each in found}
            before = states
            states = {found.report().suggested_name: found.report().state for found in self._found[kind]}
            if states != before:
                for name in sorted(before | states):
                    if before.get(name) != states.get(name):
                        log.info("Device %s is %s", name, states.get(name, "gone"))
                self._on_change()
            self._scanned[kind].set()
            self._stopping.wait(SCAN_INTERVAL_S)


def _with_settings(report: DeviceReport, settings: DeviceSettings) -> DeviceReport:
    # On a board, `host` is the board.
    own = {resource.partition(":")[0]: resource for resource in report.claims}
    chosen = {own.get(name) or host_resource(name): claim for name, claim in settings.claims.items()}
    claims = {resource: claim for resource, claim in (report.claims | chosen).items() if claim != "none"}
    return report.model_copy(update={"labels": report.labels | settings.labels, "claims": claims})


class IdleReadings:
    """The jobs' own locks say what is idle, so another benchfleet process's run is left in peace too."""

    def __init__(self, locks: Path) -> None:
        self._locks = locks
        self._readers: dict[str, tuple[threading.Thread, float]] = {}
        self._first = True

    def refresh(self, devices: Iterable[LabDevice]) -> None:
        """Each device is read on a thread. Only the first call waits, since a one-off command scans once."""
        for device in devices:
            report = device.report()
            if device.reads_quietly or report.state != "online":
                continue
            reader, began = self._readers.get(report.key, (None, float("-inf")))
            if (reader and reader.is_alive()) or time.monotonic() - began < READ_EVERY_S:
                continue
            if are_free(self._locks, [report.key, *report.claims]):
                reader = threading.Thread(target=_read, args=[device], name="idle reading", daemon=True)
                self._readers[report.key] = (reader, time.monotonic())
                reader.start()
        if self._first:
            self._first = False
            for reader, began in self._readers.values():
                reader.join(began + _FIRST_READING_S - time.monotonic())


def _read(device: LabDevice) -> None:
    with suppress(LabFault):  # Its source reports a broken link.
        device.conditions()
