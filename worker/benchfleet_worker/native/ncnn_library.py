"""ncnn's shared library for a device."""

import re
import zipfile
from contextlib import suppress
from datetime import date, timedelta
from importlib.metadata import distributions
from pathlib import Path

from benchfleet_contract.errors import InputError
from benchfleet_contract.settings import Settings
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.build import ANDROID_ABIS, why_no_agent
from benchfleet_worker.native.cache import cached_bundle, file_identity
from benchfleet_worker.native.downloads import downloaded, downloading
from benchfleet_worker.native.libraries import ZIP_DAMAGE, unpack_library
from benchfleet_worker.transports.base import Bundle, Platform

LIBRARY_FILE = "libncnn.so"

# For a worker that has no ncnn wheel to take the release from.
_DEFAULT_RELEASE = "20260526"
_ANDROID_BUILD = "android-vulkan-shared"
_LINUX_BUILDS = {"x86_64": "ubuntu-2204-shared"}


def library_bundle(platform: Platform, home: Path, given: Path | None, version: str | None = None) -> Bundle:
    """The library, as LIBRARY_FILE: from `given`, else the official `version`, or the installed one."""
    if platform.system not in ("android", "linux") or platform.arch not in ANDROID_ABIS:
        raise JobFault(why_no_agent(platform) or "")
    source = given or _downloaded(platform, home, version)
    if not source.is_file():
        raise JobFault(f"there is no runtime library at {source}")

    def make(folder: Path) -> None:
        from benchfleet_worker.native.elf import check_library

        _unpack(source, platform, folder)
        check_library(folder / LIBRARY_FILE, source.name, platform, archives="or a release's .zip")

    return cached_bundle(home, ["ncnn", platform.system, platform.arch, file_identity(source)], make)


def _downloaded(platform: Platform, home: Path, version: str | None) -> Path:
    build = _ANDROID_BUILD if platform.system == "android" else _LINUX_BUILDS.get(platform.arch)
    if build is None:
        raise JobFault(
            f"ncnn publishes no shared library for Linux on {platform.arch}. Install the ncnn wheel on the "
            "device, or build ncnn with -DNCNN_SHARED_LIB=ON and give its libncnn.so with --runtime-library"
        )
    installed = (found.version for found in distributions(name="ncnn"))
    tags = _possible_tags(version or next(installed, _DEFAULT_RELEASE))
    bundle = cached_bundle(home, ["ncnn", tags[0], build], lambda folder: download_ncnn(tags, build, folder))
    return bundle.folder / next(iter(bundle.files))


class _NcnnSettings(Settings):
    ncnn_url: str = "https://github.com/Tencent/ncnn/releases/download"


def download_ncnn(tags: list[str], build: str, folder: Path) -> None:
    """Write that build's zip into the folder, from the first of the tags that has one."""
    releases = _NcnnSettings().ncnn_url.rstrip("/")
    remedy = (
        "Give that zip or a libncnn.so with --runtime-library, "
        "or set BENCHFLEET_NCNN_URL on the worker to a mirror"
    )
    with downloading(f"ncnn-{tags[0]}-{build}.zip", remedy):
        for tag in tags:
            path = folder / f"ncnn-{tag}-{build}.zip"
            if not downloaded(f"{releases}/{tag}/{path.name}", path):
                continue
            # ncnn publishes no checksums, so the zip's own must keep a bad copy out of the cache.
            with suppress(*ZIP_DAMAGE), zipfile.ZipFile(path) as archive:
                if not archive.testzip():
                    return
            raise InputError("what arrived is not a sound zip")
        raise InputError("there is no such release")


def _possible_tags(version: str) -> list[str]:
    """A wheel is named after the day it was built, which can be the day after its release was tagged."""
    try:
        day = date.fromisoformat(re.sub(r"^1\.0\.", "", version))
        return [f"{tagged:%Y%m%d}" for tagged in (day, day - timedelta(days=1))]
    except (ValueError, OverflowError):
        raise JobFault(
            f"ncnn has no release {version!r}: its releases are dates, such as 1.0.{_DEFAULT_RELEASE}"
        ) from None


def _unpack(source: Path, platform: Platform, folder: Path) -> None:
    if platform.system == "android":
        wanted, build = f"{ANDROID_ABIS[platform.arch]}/lib/{LIBRARY_FILE}", _ANDROID_BUILD
    else:
        wanted, build = f"lib/{LIBRARY_FILE}", _LINUX_BUILDS["x86_64"]
    example = f"ncnn-{_DEFAULT_RELEASE}-{build}.zip"
    remedy = f"give that library, or a shared release for the device, such as {example}"
    unpack_library(source, folder, {LIBRARY_FILE: f"*/{wanted}*"}, f"{wanted}: {remedy}")
