"""ncnn: its wheel where a device's Python has it, and the native agent with its shared library elsewhere."""

from collections.abc import Mapping
from importlib.util import find_spec

from benchfleet_contract.devices import DeviceKind, Offer
from benchfleet_contract.errors import missing_extra
from benchfleet_contract.runtimes import BACKENDS
from benchfleet_worker.runtimes.ncnn.running import NcnnRunner
from benchfleet_worker.transports.base import Platform
from benchfleet_worker.transports.local import LocalTransport

RUNTIME = "ncnn"
runner = NcnnRunner


def host_offers(kind: DeviceKind) -> list[Offer]:
    """Only a job can tell whether Vulkan works, since asking would wake the GPU."""
    lack = None if find_spec(RUNTIME) else missing_extra("ncnn", "ncnn")
    backends = ("vulkan",) if kind == "gpu" else BACKENDS[RUNTIME]
    return [Offer(runtime=RUNTIME, backend=backend, unavailable=lack) for backend in backends]


def remote_offers(platform: Platform, python_packages: Mapping[str, str] | None) -> list[Offer]:
    if {RUNTIME, "numpy"} <= (python_packages or {}).keys():
        return [Offer(runtime=RUNTIME, backend=backend) for backend in BACKENDS[RUNTIME]]
    from benchfleet_worker.native.ncnn_library import offers

    return list(offers(platform))


def warm_up(local: LocalTransport) -> None:
    """Most hosts never run ncnn, so its parent process starts with its first job."""
