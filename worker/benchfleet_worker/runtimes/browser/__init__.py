"""onnxruntime-web: in headless Chromium on a host, and in Chrome on a phone."""

from collections.abc import Mapping
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind, Offer
from benchfleet_contract.runtimes import BACKENDS
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.runtimes.base import Runner
from benchfleet_worker.runtimes.browser.host import find_browser
from benchfleet_worker.transports.base import Bundle, Platform
from benchfleet_worker.transports.local import LocalTransport

RUNTIME = "browser"


def host_offers(kind: DeviceKind, configured: str | None = None) -> list[Offer]:
    """A browser picks its GPU itself, so it runs on the device that has the whole host to itself."""
    if kind == "gpu":
        return []
    if find_browser(configured):
        return _offers(None)
    if configured:
        return _offers(f"the worker's configuration names the browser {configured}, which is no program")
    return _offers("install Chromium or Chrome, or name one as `browser` in the worker's configuration")


def remote_offers(platform: Platform, python_packages: Mapping[str, str] | None) -> list[Offer]:
    """Whether a phone has Chrome shows when a job opens it."""
    return _offers(None)


def warm_up(local: LocalTransport) -> None:
    """Each job starts a browser of its own."""


def runner(case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
    from benchfleet_worker.runtimes.browser.running import BrowserRunner

    return BrowserRunner(case, device, bundles, home)


def _offers(lack: str | None) -> list[Offer]:
    return [Offer(runtime=RUNTIME, backend=backend, unavailable=lack) for backend in BACKENDS[RUNTIME]]
