"""One case in a browser."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.results import Caveat
from benchfleet_worker.attempts.agent import Agent, Loaded
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.devices.host import CpuDevice
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Ready
from benchfleet_worker.runtimes.browser.host import HostBrowser, find_browser
from benchfleet_worker.runtimes.browser.library import library_bundle, script_for
from benchfleet_worker.runtimes.browser.tab import Browser, Tab
from benchfleet_worker.runtimes.feeding import Feeder
from benchfleet_worker.transports.base import Bundle, Process


class BrowserRunner:
    bundles: Sequence[Bundle] = ()
    """Nothing is staged, since the page fetches what it needs."""

    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        if case.backend == "webgl" and (case.options.get("optimization") or (case.threads or 1) > 1):
            raise JobFault(
                "webgl has one thread and no optimisation levels. Leave out threads and optimization."
            )
        self._case = case
        self._open_browser = _opener(device)
        self.feeder = Feeder(case, bundles)
        model, own = bundles[case.model], case.runtime_library
        side_files = [name for name in model.files if name != case.model.entry]
        if side_files and case.backend == "webgl":
            raise JobFault("webgl can't read a model's external data. Use wasm or webgpu, or a single file.")
        library = library_bundle(home, bundles[own].folder / own.entry if own else None, case.runtime_version)
        self._files = {
            f"{route}/{name}": bundle.folder / name
            for route, bundle in {"model": model, "library": library}.items()
            for name in bundle.files
        }
        self._settings = {
            "runtime": case.runtime,
            "model": case.model.entry,
            "side_files": side_files,
            "library": script_for(str(case.backend), library),
            "backend": case.backend,
            "threads": case.threads,
            "optimization": case.options.get("optimization"),
        }

    def launch(self, folders: Sequence[str]) -> Process:
        return Tab(self._files, self._open_browser)

    def can_rebind(self, *, reshaped: bool) -> bool:
        return True

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        own = self._case.runtime_library
        loaded = agent.load(self._settings)
        ready = self.feeder.bind(agent, loaded, self.feeder.shapes(loaded))
        ready.environment.update(
            {"agent": "browser"} | ({"runtime_library_sha256": own.digest} if own else {})
        )
        return replace(ready, caveats=[*ready.caveats, *_caveats(loaded)])


def _opener(device: LabDevice) -> Callable[[int, str], Browser]:
    if isinstance(device, CpuDevice):
        if program := find_browser(device.config.browser):
            return partial(HostBrowser, device.transport, program)
        raise JobFault(f"This host no longer has {device.config.browser or 'Chromium or Chrome'}.")
    from benchfleet_worker.devices.android.phone import Phone
    from benchfleet_worker.runtimes.browser.phone import PhoneBrowser

    if not isinstance(device, Phone):
        raise JobFault("Browsers run on hosts, and on phones that adb reaches.")
    return partial(PhoneBrowser, device.route.shell.link)


def _caveats(loaded: Loaded) -> list[Caveat]:
    if loaded.cpu_fallback_nodes is not None:
        return []
    message = "This build's log doesn't say where nodes run, so any of them may have run on the CPU."
    return [Caveat(code="placement_unknown", message=message)]
