"""onnxruntime-web: in headless Chromium on a host, and in Chrome on a phone."""

from collections.abc import Mapping
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.errors import BenchfleetError
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.runtimes.base import Lacks, Runner, Runtime, try_program
from benchfleet_worker.runtimes.browser.host import find_browser
from benchfleet_worker.transports.base import Bundle, Platform


class WebRuntime(Runtime):
    remedy = "install Chromium or Chrome, or name one as `browser` in the worker's configuration"

    @property
    def on_demand(self) -> bool:
        """onnxruntime-web is never installed with the worker."""
        return True

    def on_host(self, kind: DeviceKind, config: WorkerConfig) -> Lacks:
        """A browser picks its GPU itself, so it runs on the device that has the whole host to itself."""
        named = f"the worker's configuration names the browser {config.browser}, which is no program"
        lack = None if find_browser(config.browser) else named if config.browser else self.remedy
        return {} if kind == "gpu" else dict.fromkeys(self.spec.backends, lack)

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        """Whether a phone has Chrome shows when a job opens it."""
        lack = None if kind == "android" else "browsers run on hosts and on phones, not over SSH"
        return dict.fromkeys(self.spec.backends, lack)

    def examine(self, config: WorkerConfig) -> str | None:
        program = find_browser(config.browser)
        if config.browser and not program:
            raise BenchfleetError(f"{config.browser} is no program")
        return program and f"{program} is {try_program([program, '--version'])}"

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        from benchfleet_worker.runtimes.browser.browser_runner import BrowserRunner

        return BrowserRunner(case, device, bundles, home)
