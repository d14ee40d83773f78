"""The runtimes that this worker has."""

from collections.abc import Mapping
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind, Offer
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.runtimes import onnxruntime
from benchfleet_worker.runtimes.base import Runner, Runtime
from benchfleet_worker.transports.base import Bundle
from benchfleet_worker.transports.local import LocalTransport

RUNTIMES: dict[str, Runtime] = {
    "onnxruntime": onnxruntime,
}


def host_offers(kind: DeviceKind) -> list[Offer]:
    return [offer for runtime in RUNTIMES.values() for offer in runtime.host_offers(kind)]


def warm_up(local: LocalTransport) -> None:
    for runtime in RUNTIMES.values():
        runtime.warm_up(local)


def runner_for(case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
    return RUNTIMES[case.runtime].runner(case, device, bundles, home)
