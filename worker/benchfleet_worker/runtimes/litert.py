"""LiteRT: the native agent and the C API, on every kind of device."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from platform import machine

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.devices import DeviceKind
from benchfleet_contract.errors import BenchfleetError, missing_extra
from benchfleet_contract.runtimes.litert import SPEC
from benchfleet_worker.config import WorkerConfig
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.environments.recipes import Recipe, as_our_extra
from benchfleet_worker.native.build import why_never
from benchfleet_worker.runtimes.base import Lacks, Ready, Runner, Runtime, try_program
from benchfleet_worker.runtimes.launch import ModelRunner
from benchfleet_worker.transports.base import Bundle, Platform, Process

_HOST = Platform(sys.platform, machine())
# Where Android keeps the DSP's own libraries, which setting the variable would hide.
_DSP_FOLDERS = "/vendor/dsp/cdsp;/vendor/lib/rfsa/adsp;/system/lib/rfsa/adsp;/dsp"


class LiteRt(Runtime):
    """Only a job can tell whether there is a GPU or an NPU."""

    needs = ("ai_edge_litert", "ziglang")
    distribution: str = "ai-edge-litert"
    has_native_agent = True
    remedy = missing_extra("LiteRT", "litert")

    def on_host(self, kind: DeviceKind, config: WorkerConfig) -> Lacks:
        if kind == "gpu":  # Its accelerator picks a GPU by itself, so it can't be held to one.
            return {}
        lack = why_never(_HOST) or (None if self.is_installed or self.on_demand else self.remedy)
        return dict.fromkeys(self.spec.backends, lack)

    def on_remote(self, kind: DeviceKind, platform: Platform, packages: Mapping[str, str] | None) -> Lacks:
        lack = why_never(platform) or (None if find_spec("ziglang") else self.remedy)
        return dict.fromkeys(self.spec.backends, lack)

    def examine(self, config: WorkerConfig) -> str | None:
        from benchfleet_worker.native.litert_library import LIBRARY_FILE, installed_wheel

        if reason := why_never(_HOST):
            return f"runs on phones and boards only: {reason}"
        if not self.is_installed or (wheel := installed_wheel()) is None:
            return None
        library = Path(str(wheel.locate_file(f"{self.needs[0]}/{LIBRARY_FILE}")))
        if not library.exists():
            raise BenchfleetError(f"{self.distribution} {wheel.version} has no {LIBRARY_FILE}")
        code = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).LiteRtCreateModelFromFd"
        try_program([sys.executable, "-ISc", code, str(library)])
        return f"{self.distribution} {wheel.version} loads"

    def recipe(self, case: Case, device: LabDevice) -> Recipe | None:
        """Only what the worker lacks of the library and the compiler. No Python runs in it."""
        wheel, compiler = self.needs
        wanted = {}
        if case.runtime_version:
            release = self.spec.release(case.runtime_version)
            wanted[f"{self.distribution} {release}"] = f"{self.distribution}=={release}"
        elif not case.runtime_library and not find_spec(wheel):
            wanted[self.distribution] = as_our_extra(self.distribution)
        if not find_spec(compiler):
            wanted[compiler] = as_our_extra(compiler)
        return Recipe(self.spec.name, " and ".join(wanted), (*wanted.values(),), False) if wanted else None

    def usual_threads(self, case: Case, device: LabDevice) -> int:
        return super().usual_threads(case, device) if case.cores in ("big", "little") else 1

    def runner(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> Runner:
        return LiteRtRunner(case, device, bundles, home)


class LiteRtRunner(ModelRunner):
    def __init__(self, case: Case, device: LabDevice, bundles: Mapping[Artifact, Bundle], home: Path) -> None:
        from benchfleet_worker.native import litert_library as library

        super().__init__(case, device, bundles, home)
        platform = device.transport.platform
        assert case.backend is not None
        recipe, pinned = self.launcher.recipe, case.runtime_version
        wheel = library.installed_wheel(recipe.site_packages(home) if recipe else None)
        if own := case.runtime_library:
            found = library.from_file(bundles[own].folder / own.entry, platform, case.backend, home)
        elif wheel and platform == _HOST and (not pinned or SPEC.is_release(pinned, wheel.version)):
            found = library.from_installed(wheel, platform, case.backend, home)
        else:
            found = library.from_release(pinned and SPEC.release(pinned), platform, case.backend, home)
        self._library_file, self._version = library.LIBRARY_FILE, found.version
        self._is_quantized = False
        self.bundles.append(found.bundle)

    def launch(self, folders: Sequence[str]) -> Process:
        beside = {"LD_LIBRARY_PATH": folders[-1], "ADSP_LIBRARY_PATH": f"{folders[-1]};{_DSP_FOLDERS}"}
        return self.launcher.launch(folders[1:], beside if self.case.backend == "npu" else None)

    def request(self, folders: Sequence[str]) -> dict[str, object]:
        return super().request(folders) | {"library": f"{folders[-1]}/{self._library_file}"}

    def recorded(self, ready: Ready) -> Ready:
        self._is_quantized = bool(ready.loaded.environment.get("quantized"))
        loaded = ready.loaded.model_copy(update={"runtime_version": self._version})
        return super().recorded(replace(ready, loaded=loaded))

    def plain_cpu(self) -> dict[str, object]:
        """A quantised model keeps its kernels: another set's rounding adds up to tens of steps."""
        options = self.case.options
        chosen = {name: options[name] for name in ("signature", "xnnpack") if name in options}
        return {"backend": "cpu", "options": chosen | ({} if self._is_quantized else {"xnnpack": False})}
