"""Where each kind of device comes from. A kind registers a function from a `Host` to a `DeviceSource`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchfleet_worker.config import DEVICE_KINDS, GIGABYTE, WorkerConfig
from benchfleet_worker.devices.base import DeviceSource
from benchfleet_worker.devices.host import CpuDevice
from benchfleet_worker.runtimes.registry import host_offers
from benchfleet_worker.transports.local import LocalTransport


@dataclass(frozen=True)
class Host:
    """The worker that looks for devices."""

    worker: str
    home: Path
    config: WorkerConfig
    transport: LocalTransport


def device_sources(host: Host) -> dict[str, Callable[[], DeviceSource]]:
    def source(kind: str) -> DeviceSource:
        make: Callable[[Host], DeviceSource] = DEVICE_KINDS.load(kind)
        with DEVICE_KINDS.calling(kind):
            return make(host)

    # Boards come first, so that a GPU which is also this host's own is driven directly.
    boards = ["ssh"] if host.config.ssh.hosts else []
    return {kind: partial(source, kind) for kind in boards + [k for k in host.config.kinds if k != "ssh"]}


def cpu(host: Host) -> DeviceSource:
    return CpuDevice(host.worker, host.transport, host_offers("cpu", host.config), host.config)


def gpu(host: Host) -> DeviceSource:
    from benchfleet_worker.devices.gpus import GpuSource

    return GpuSource(host.worker, host.transport, host_offers("gpu"))


def android(host: Host) -> DeviceSource:
    from benchfleet_worker.devices.android.source import AdbSource

    return AdbSource(host.worker, host.home, int(host.config.cache.phone_gb * GIGABYTE))


def ssh(host: Host) -> DeviceSource:
    from benchfleet_worker.devices.ssh.source import SshSource

    return SshSource(host.worker, host.config.ssh, int(host.config.cache.board_gb * GIGABYTE))
