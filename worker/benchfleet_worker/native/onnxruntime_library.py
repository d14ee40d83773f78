"""ONNX Runtime's shared library for a device, and the backends that come with it."""

import shutil
import sys
import time
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from platform import machine

from benchfleet_contract.errors import missing_extra
from benchfleet_contract.runtimes.onnxruntime import SPEC
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.native.build import ANDROID_ABIS, why_no_agent
from benchfleet_worker.native.cache import cached_bundle, downloaded_bundle, file_identity, may_download
from benchfleet_worker.native.libraries import unpack_library
from benchfleet_worker.transports.base import Bundle, Platform

LIBRARY_FILE = "libonnxruntime.so"

_WEBGPU_PLUGIN = "libonnxruntime_providers_webgpu.so"
# Linux builds look for this small helper at start-up, and warn if it is absent.
_PROVIDER_BRIDGE = "libonnxruntime_providers_shared.so"
_ASK_AGAIN_S = 6 * 3600
_lacking_until: dict[tuple[Path, str], float] = {}


def native_lacks(platform: Platform) -> dict[str | None, str | None]:
    """The native agent's backends on a platform. Whether a device has the hardware shows when a job loads."""
    lacking: dict[str, str] = {}
    if platform.system != "android":
        lacking["xnnpack"] = "ONNX Runtime's Linux build has no XNNPACK"
        lacking["nnapi"] = "NNAPI is part of Android, and this device runs Linux"
        if not _is_like_worker(platform):
            lacking["webgpu"] = "WebGPU on Linux needs a worker of the device's architecture"
        elif not _installed("onnxruntime_ep_webgpu", _WEBGPU_PLUGIN):
            lacking["webgpu"] = missing_extra("WebGPU", "webgpu")
    no_agent = why_no_agent(platform)
    backends = ("cpu", "xnnpack", "nnapi", "webgpu", "qnn")
    return {backend: no_agent or lacking.get(backend) for backend in backends}


def library_bundle(platform: Platform, home: Path, given: Path | None, version: str | None = None) -> Bundle:
    """The library, as LIBRARY_FILE: from `given`, else Microsoft's build of `version` or of ours."""
    if platform.system not in ("android", "linux") or platform.arch not in ANDROID_ABIS:
        raise JobFault(why_no_agent(platform) or "")
    if version:
        source, side_files = _downloaded(platform, home, SPEC.release(version)), []
    elif given is None and _is_like_worker(platform):
        source = _installed("onnxruntime", f"capi/{LIBRARY_FILE}*") or _downloaded(platform, home)
        found = (
            _installed("onnxruntime", f"capi/{_PROVIDER_BRIDGE}"),
            _installed("onnxruntime_ep_webgpu", _WEBGPU_PLUGIN),
        )
        side_files = [path for path in found if path]
    else:
        source, side_files = given or _downloaded(platform, home), []
    if not source.is_file():
        raise JobFault(f"there is no runtime library at {source}")

    def make(folder: Path) -> None:
        from benchfleet_worker.native.elf import check_library

        _unpack(source, platform, folder)
        check_library(folder / LIBRARY_FILE, source.name, platform)
        for path in side_files:
            shutil.copyfile(path, folder / path.name)

    recipe = ["onnxruntime", platform.system, platform.arch, *map(file_identity, [source, *side_files])]
    return cached_bundle(home, recipe, make)


def _is_like_worker(platform: Platform) -> bool:
    return platform == Platform(sys.platform, machine())


def _installed(package: str, pattern: str) -> Path | None:
    """A file of an installed package, found without importing it."""
    spec = find_spec(package)
    return next(Path(spec.origin).parent.glob(pattern), None) if spec and spec.origin else None


def _downloaded(platform: Platform, home: Path, pinned: str | None = None) -> Path:
    from benchfleet_worker.native.downloads import linux_wheel

    names = ("onnxruntime-gpu", "onnxruntime")
    version = pinned or next((found.version for name in names for found in distributions(name=name)), None)
    if version is None:
        raise JobFault("the worker has no ONNX Runtime to take the release from; use --runtime-library")
    if platform.system != "android":
        return linux_wheel("onnxruntime", version, platform.arch, home)
    bundle = _aar(home, version, exact=True) if pinned else _nearest_aar(home, version)
    return bundle.folder / next(iter(bundle.files))


def _aar(home: Path, version: str, *, exact: bool) -> Bundle:
    from benchfleet_worker.native.downloads import download_aar

    recipe = ["exact aar" if exact else "aar", version]
    return downloaded_bundle(home, recipe, lambda into: download_aar(version, into, exact=exact))


def _nearest_aar(home: Path, version: str) -> Bundle:
    """The Android package follows the wheel by days, or skips a patch. Meanwhile an earlier one serves."""
    if time.monotonic() < _lacking_until.get((home, version), 0):
        return _aar(home, version, exact=False)
    try:
        return _aar(home, version, exact=True)
    except (JobFault, LabFault):
        earlier = _aar(home, version, exact=False)
    if may_download.get():
        _lacking_until[home, version] = time.monotonic() + _ASK_AGAIN_S
    return earlier


def _unpack(source: Path, platform: Platform, folder: Path) -> None:
    if platform.system == "android":
        wanted = {LIBRARY_FILE: f"/jni/{ANDROID_ABIS[platform.arch]}/{LIBRARY_FILE}"}
        remedy = "an Android device takes the onnxruntime-android .aar or an .so from it"
    else:
        wanted = {name: f"/onnxruntime/capi/{name}*" for name in (LIBRARY_FILE, _PROVIDER_BRIDGE)}
        remedy = "a Linux device takes an .so, or a Linux wheel that holds one"
    unpack_library(source, folder, wanted, f"{wanted[LIBRARY_FILE].strip('/*')}: {remedy}")
