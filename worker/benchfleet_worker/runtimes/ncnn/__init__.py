"""ncnn: its wheel where a device's Python has it, and the native agent with its shared library elsewhere."""

from collections.abc import Mapping
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.errors import missing_extra
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.runtimes.base import IDLE_BLAS, Lacks, Runner, Runtime
from benchfleet_worker.transports.base import Bundle, Platform


class Ncnn(Runtime):
    """Only a job can tell whether Vulkan works, since asking would wake the GPU."""

    agent = "ncnn_net"
    variables = IDLE_BLAS
    needs = ("ncnn", "numpy")
    distribution = "ncnn"
    with_dependencies = False  # Its wheel asks for OpenCV and more, which only its model zoo uses.
    numpy_2_since = "1.0.20240820"
    has_native_agent = True
    remedy = missing_extra("ncnn", "ncnn")

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        from benchfleet_worker.native.build import why_no_agent

        in_python = (packages or {}).keys() >= {*self.needs}
        return dict.fromkeys(self.spec.backends, None if in_python else why_no_agent(platform))

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        from benchfleet_worker.runtimes.ncnn.ncnn_runner import NcnnRunner

        return NcnnRunner(case, device, bundles, home)
