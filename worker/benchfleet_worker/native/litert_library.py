"""LiteRT's shared library for a device, and the plug-ins that its backend loads from beside it."""

import re
import shutil
import zipfile
from importlib.metadata import Distribution, distributions
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from packaging.version import Version

from benchfleet_contract.errors import InputError
from benchfleet_contract.settings import Settings
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.build import ANDROID_ABIS
from benchfleet_worker.native.cache import cached_bundle, downloaded_bundle, file_identity
from benchfleet_worker.native.downloads import downloaded, downloading, linux_wheel
from benchfleet_worker.native.elf import check_library
from benchfleet_worker.native.libraries import opened_zip, unpack_library
from benchfleet_worker.transports.base import Bundle, Platform

LIBRARY_FILE = "libLiteRt.so"
DISTRIBUTION = "ai-edge-litert"

# For a worker that has no wheel to take the release from.
_DEFAULT_RELEASE = "2.4.1"
_PACKAGE = "ai_edge_litert"
_ANDROID_GPU_FILE = "libLiteRtClGlAccelerator.so"
# An NPU's libraries are its vendor's, under any name.
_PLUGINS = {"cpu": (), "gpu": ("libLiteRt*Accelerator.so",), "npu": ("lib*.so", "lib*.so.*")}


class Library(NamedTuple):
    bundle: Bundle
    version: str | None
    """From where it came, since the library doesn't say."""


def installed_wheel(packages: Path | None = None) -> Distribution | None:
    """An environment's, or else the worker's own."""
    theirs = distributions(name=DISTRIBUTION, path=[str(packages)]) if packages else ()
    return next(iter(theirs), None) or next(iter(distributions(name=DISTRIBUTION)), None)


def from_installed(wheel: Distribution, platform: Platform, backend: str, home: Path) -> Library:
    return Library(
        _from_folder(Path(str(wheel.locate_file(_PACKAGE))), platform, backend, home), wheel.version
    )


def from_release(pinned: str | None, platform: Platform, backend: str, home: Path) -> Library:
    """Google's build of that release, or else of the worker's."""
    wheel = installed_wheel()
    version = pinned or (wheel.version if wheel else _DEFAULT_RELEASE)
    if platform.system != "android":
        return from_file(linux_wheel(DISTRIBUTION, version, platform.arch, home), platform, backend, home)
    # A patch of the wheel need not have a build for Android.
    releases = [version] if pinned else [version, f"{Version(version).major}.{Version(version).minor}.0"]
    names = [LIBRARY_FILE, _ANDROID_GPU_FILE] if backend == "gpu" else [LIBRARY_FILE]
    recipe = ["litert for android", platform.arch, *releases, *names]
    bundle = downloaded_bundle(home, recipe, lambda folder: _download(releases, names, platform, folder))
    return Library(bundle, (bundle.folder / "release").read_text())


def from_file(source: Path, platform: Platform, backend: str, home: Path) -> Library:
    """The library itself, a wheel, an .aar, or a zip such as litert_prebuilts.zip."""
    members = _members(source)

    def make(folder: Path) -> None:
        place = _place_in(members, platform)
        beside = [PurePosixPath(name) for name in members if PurePosixPath(name).parent == place]
        names = [LIBRARY_FILE, *(path.name for path in beside if _is_plugin(path, backend))]
        lacking = f"{LIBRARY_FILE} for {platform.system} on {platform.arch}"
        unpack_library(source, folder, {name: f"/{place / name}" for name in names}, lacking)
        check_library(folder / LIBRARY_FILE, source.name, platform, "a wheel, an .aar or a .zip")

    recipe = ["litert", platform.system, platform.arch, backend, file_identity(source)]
    described = (re.fullmatch(rf"{_PACKAGE}\w*-([^/]+)\.dist-info/METADATA", name) for name in members)
    return Library(cached_bundle(home, recipe, make), next((found[1] for found in described if found), None))


def _from_folder(package: Path, platform: Platform, backend: str, home: Path) -> Bundle:
    files = [package / LIBRARY_FILE, *(path for path in package.glob("*") if _is_plugin(path, backend))]
    if not files[0].is_file():
        raise JobFault(f"{package} has no {LIBRARY_FILE}; upgrade {DISTRIBUTION}")

    def make(folder: Path) -> None:
        check_library(files[0], f"the {LIBRARY_FILE} of {DISTRIBUTION}", platform)
        for path in files:
            shutil.copyfile(path, folder / path.name)

    return cached_bundle(home, ["litert", *sorted(map(file_identity, files))], make)


def _is_plugin(path: PurePosixPath | Path, backend: str) -> bool:
    is_for_python = path.name.startswith("libpywrap")
    return path.name != LIBRARY_FILE and not is_for_python and any(map(path.match, _PLUGINS[backend]))


def _members(source: Path) -> list[str]:
    """Empty unless it is a zip."""
    if not zipfile.is_zipfile(source):
        return []
    with opened_zip(source) as archive:
        return archive.namelist()


def _place_in(members: list[str], platform: Platform) -> PurePosixPath:
    """The folder of an archive that has the platform's library."""
    folders = [path.parent for path in map(PurePosixPath, members) if path.name == LIBRARY_FILE]
    names = {_googles_name(platform), ANDROID_ABIS[platform.arch] if platform.system == "android" else None}
    suited = [folder for folder in folders if folder.name in names]
    return (suited or folders)[0] if suited or len(folders) == 1 else PurePosixPath(_googles_name(platform))


def _googles_name(platform: Platform) -> str:
    return f"{platform.system}_{platform.arch.replace('aarch64', 'arm64')}"


class _LiteRtSettings(Settings):
    litert_url: str = "https://storage.googleapis.com/litert/binaries"


def _download(releases: list[str], names: list[str], platform: Platform, folder: Path) -> None:
    """Write those files of the first release that has them all, and its number as `release`."""
    base = _LiteRtSettings().litert_url.rstrip("/")

    def has(release: str, name: str) -> bool:
        return downloaded(f"{base}/{release}/{_googles_name(platform)}/{name}", folder / name)

    remedy = (
        f"Give litert_prebuilts.zip, an .aar or a {LIBRARY_FILE} with --runtime-library, "
        "or set BENCHFLEET_LITERT_URL on the worker to a mirror"
    )
    with downloading(f"LiteRT {releases[0]} for Android", remedy):
        found = next((each for each in dict.fromkeys(releases) if all(has(each, n) for n in names)), None)
        if found is None:
            raise InputError("there is no such release")
    for name in names:  # Google publishes no checksums, so this must keep a bad copy out of the cache.
        check_library(folder / name, f"the {name} that was downloaded", platform, "or is damaged")
    (folder / "release").write_text(found)
