"""A worker or a device whose disk can't be used takes no jobs until it can."""

import logging
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.storage.cache import ArtifactCache
from benchfleet_worker.storage.claims import lock_folder
from benchfleet_worker.storage.room import LEAST_BYTES, DiskFull, disk_trouble, names_a_disk_error
from benchfleet_worker.transports.base import HasCache

log = logging.getLogger(__name__)

RECHECK_S = 2.0
_WRITTEN_IN = ("", "cache/artifacts/bundles", "cache/artifacts/locks", "environments", "native")


class Rests:
    def __init__(self, home: Path, cache: ArtifactCache, on_change: Callable[[], None]) -> None:
        self._cache, self._on_change = cache, on_change
        self._home_folders = [home / name for name in _WRITTEN_IN]
        self._of_host: str | None = None
        self._host_needs = LEAST_BYTES
        self._of_devices: dict[str, str] = {}
        self._checking = threading.Lock()
        self._stopping = threading.Event()

    def start(self) -> None:
        self._check_host()
        threading.Thread(target=self._watch_host, name="disks", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def reason(self, key: str) -> str | None:
        return self._of_host or self._of_devices.get(key)

    def after(self, fault: Exception, device: LabDevice) -> str | None:
        """Why the device rests, if a disk is behind the fault. A look at the disk decides that."""
        full = next((each for each in causes(fault) if isinstance(each, DiskFull)), None)
        needed, is_of_disk = full.needed if full else LEAST_BYTES, full or names_a_disk_error(fault)
        if isinstance(fault, JobFault) and not is_of_disk:
            return None
        key = device.report().key
        if is_of_disk and key not in self._of_devices and (trouble := _device_trouble(device, needed)):
            log.warning("Device %s rests: %s", device.report().suggested_name, trouble)
            self._of_devices[key] = trouble
            threading.Thread(target=self._watch_device, args=(device, key, needed), daemon=True).start()
            self._on_change()
        if key not in self._of_devices:
            self._check_host(needed)
        return self.reason(key)

    def _check_host(self, failed_for: int | None = None) -> None:
        with self._checking:
            needed = max(self._host_needs, failed_for or 0)
            try_writing = bool(failed_for or self._of_host)
            if trouble := self._host_trouble(needed, try_writing):
                with suppress(OSError, LabFault, JobFault):
                    self._cache.make_room(needed)
                trouble = self._host_trouble(needed, try_writing)
            before, self._of_host = self._of_host, trouble
            self._host_needs = needed if trouble else LEAST_BYTES
        if trouble != before:
            if trouble:
                log.warning("Taking no jobs until this is mended: %s", trouble)
            else:
                log.info("The disk is usable again, so jobs are taken")
            self._on_change()

    def _host_trouble(self, needed: int, try_writing: bool) -> str | None:
        try:
            temporary = Path(tempfile.gettempdir())
        except FileNotFoundError:
            return "the worker has no temporary folder that it can write in"
        needs = {temporary: LEAST_BYTES, lock_folder(): 0} | dict.fromkeys(self._home_folders, needed)
        troubles = (disk_trouble(folder, size, try_writing=try_writing) for folder, size in needs.items())
        return next(filter(None, troubles), None)

    def _watch_host(self) -> None:
        while not self._stopping.wait(RECHECK_S):
            self._check_host()

    def _watch_device(self, device: LabDevice, key: str, needed: int) -> None:
        """One that can't be asked is let go too: it is offline, or its next job will tell."""
        while not self._stopping.wait(RECHECK_S) and _device_trouble(device, needed):
            pass
        self._of_devices.pop(key, None)
        self._on_change()


def _device_trouble(device: LabDevice, needed: int) -> str | None:
    with suppress(LabFault):
        if isinstance(transport := device.transport, HasCache):
            return transport.disk_trouble(needed)
    return None


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error and those behind it, since naming a side or a stage wraps it."""
    while error:
        yield error
        error = error.__cause__
