"""A submitter's Python function, in the interpreter that the worker names or in a board's own."""

from collections.abc import Mapping

from benchfleet_contract.devices import DeviceKind, Offer
from benchfleet_contract.functions import PYTHON
from benchfleet_contract.runtimes import BACKENDS
from benchfleet_worker.runtimes.python.running import FunctionRunner
from benchfleet_worker.transports.base import Platform
from benchfleet_worker.transports.local import LocalTransport

runner = FunctionRunner


def host_offers(kind: DeviceKind) -> list[Offer]:
    if kind == "gpu":
        return [Offer(runtime=PYTHON, backend="cuda")]
    return [
        Offer(runtime=PYTHON, backend="cpu"),
        Offer(runtime=PYTHON, backend="cuda", unavailable="it needs an NVIDIA GPU"),
    ]


def remote_offers(platform: Platform, python_packages: Mapping[str, str] | None) -> list[Offer]:
    lack = "it has no Python 3.9 or newer" if python_packages is None else None
    return [Offer(runtime=PYTHON, backend=backend, unavailable=lack) for backend in BACKENDS[PYTHON]]


def warm_up(local: LocalTransport) -> None:
    """What is worth importing depends on the job."""
