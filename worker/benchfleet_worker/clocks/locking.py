"""A lock on a device's clocks. A journal is written first, so that even a killed worker's is undone."""

import hashlib
import json
import logging
import socket
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pynvml

from benchfleet_contract.errors import BenchfleetError
from benchfleet_worker.clocks.cpufreq import Governors
from benchfleet_worker.devices.inventory import HeldDevice
from benchfleet_worker.faults import ClocksUntouched, JobFault, LabFault
from benchfleet_worker.storage.claims import are_free, lock_folder
from benchfleet_worker.storage.locks import locked, try_lock
from benchfleet_worker.transports.local import LocalTransport

_SUSTAINABLE_SHARE = 0.7
log = logging.getLogger(__name__)


class GpuClocks:
    def __init__(self, uuid: str) -> None:
        self._uuid = uuid

    def state(self) -> dict[str, str]:
        """NVML can't tell whether clocks are locked, so undoing always returns them to the driver."""
        return {}

    def lock(self, before: Mapping[str, str]) -> None:
        try:
            gpu = pynvml.nvmlDeviceGetHandleByUUID(self._uuid)
            mhz = _sustainable_mhz(gpu)
            pynvml.nvmlDeviceSetGpuLockedClocks(gpu, mhz, mhz)
        except pynvml.NVMLError as error:
            raise ClocksUntouched(f"NVML says: {error}. It needs root, and a Volta or newer GPU.") from error

    def restore(self, before: Mapping[str, str]) -> None:
        try:
            pynvml.nvmlDeviceResetGpuLockedClocks(pynvml.nvmlDeviceGetHandleByUUID(self._uuid))
        except pynvml.NVMLError as error:
            raise LabFault(f"NVML says: {error}. As root, run `nvidia-smi -i {self._uuid} -rgc`.") from error


def _sustainable_mhz(gpu: Any) -> int:
    """Below the top frequency, which a GPU under load leaves as soon as it reaches its power limit."""
    return round(_SUSTAINABLE_SHARE * int(pynvml.nvmlDeviceGetMaxClockInfo(gpu, pynvml.NVML_CLOCK_GRAPHICS)))


@contextmanager
def clocks_as_asked(lock: bool, held: HeldDevice, home: Path, stop: threading.Event) -> Iterator[None]:
    """Locked or not, but never still locked from an earlier job."""
    journal, name = _journal(home, held), held.report.suggested_name
    if not lock and not journal.exists():
        yield
        return
    if lock and not held.settings.allow_lock_clocks:
        raise JobFault(
            f"The worker doesn't let jobs lock the clocks of {name}. To let them, put "
            f"`devices: {{{held.report.kind}: {{allow_lock_clocks: true}}}}` in its configuration."
        )
    with locked(journal.with_suffix(".lock"), "exclusive", stop):
        _undo(held, journal)
        try:
            if lock:
                _lock(held, journal)
            yield
        finally:
            try:
                _undo(held, journal)
            except LabFault as fault:  # The measurement stands, and the journal stays for the next try.
                log.warning("%s", fault)


def undo_left_locks(devices: Iterable[HeldDevice], home: Path) -> None:
    """Undo what a killed worker or a lost link left. A failure shows when the device next gets a job."""
    for held in devices:
        journal = _journal(home, held)
        with suppress(LabFault, OSError):
            # In a copied home, the journal may be of a run that another worker still has going.
            is_left = held.report.state == "online" and journal.exists()
            if is_left and are_free(lock_folder(), [held.report.key, *held.report.claims]):
                with journal.with_suffix(".lock").open("ab") as guard:
                    if try_lock(guard, "exclusive"):
                        _undo(held, journal)


def _lock(held: HeldDevice, journal: Path) -> None:
    clocks = _clocks_of(held)
    before = clocks.state()
    unfinished = journal.with_suffix(".part")
    unfinished.write_text(json.dumps(before))
    unfinished.replace(journal)
    try:
        clocks.lock(before)
    except JobFault as fault:
        if isinstance(fault, ClocksUntouched):
            journal.unlink()
        raise JobFault(f"Can't lock the clocks of {held.report.suggested_name}. {fault}") from fault


def _undo(held: HeldDevice, journal: Path) -> None:
    if not journal.exists():
        return
    try:
        _clocks_of(held).restore(json.loads(journal.read_text()))
    except (BenchfleetError, ValueError) as error:
        raise LabFault(
            f"The clocks of {held.report.suggested_name} may still be locked. {error} "
            f"If you unlock them yourself, delete {journal}."
        ) from error
    journal.unlink()


def _clocks_of(held: HeldDevice) -> Governors | GpuClocks:
    if held.report.kind != "gpu":
        return Governors(held.device.transport)
    if not isinstance(held.device.transport, LocalTransport):
        raise JobFault("A GPU's clocks can be locked only by a worker on its own host, not over SSH.")

    return GpuClocks(held.report.facts["uuid"])


def _journal(home: Path, held: HeldDevice) -> Path:
    # A CPU's key has the worker's name, which may differ at the next start.
    key = f"cpu:{socket.gethostname()}" if held.report.kind == "cpu" else held.report.key
    return home / "clocks" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
