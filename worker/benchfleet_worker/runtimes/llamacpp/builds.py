"""Which llama-bench a job runs."""

import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError
from benchfleet_contract.runtimes.llamacpp import SPEC
from benchfleet_contract.settings import Settings
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.cache import downloaded_bundle
from benchfleet_worker.native.downloads import downloaded, downloading
from benchfleet_worker.native.programs import installed_bundle, own_bundle, path_on_device, unpack_program
from benchfleet_worker.runtimes.llamacpp import PROGRAM
from benchfleet_worker.transports.base import Bundle, Platform, Transport
from benchfleet_worker.transports.local import LocalTransport

DEFAULT_RELEASE = "b9222"
# As upstream's release workflow names them.
_BUILDS = {
    ("linux", "x86_64", "cpu"): "ubuntu-x64",
    ("linux", "aarch64", "cpu"): "ubuntu-arm64",
    ("linux", "x86_64", "vulkan"): "ubuntu-vulkan-x64",
    ("linux", "aarch64", "vulkan"): "ubuntu-vulkan-arm64",
    ("android", "aarch64", "cpu"): "android-arm64",
    ("darwin", "x86_64", "cpu"): "macos-x64",
    ("darwin", "aarch64", "cpu"): "macos-arm64",
}


class _ReleaseSettings(Settings):
    llamacpp_url: str = "https://github.com/ggml-org/llama.cpp/releases/download"


def program_for(
    case: Case, transport: Transport, bundles: Mapping[Artifact, Bundle], home: Path
) -> Bundle | str:
    """A bundle to stage, or a path on the device."""
    platform = transport.platform
    if case.runtime_library:
        return own_bundle(SPEC, case.runtime_library, bundles[case.runtime_library], platform, home)
    if not case.runtime_version:
        installed = shutil.which(PROGRAM)
        if (
            there := installed
            if isinstance(transport, LocalTransport)
            else path_on_device(PROGRAM, transport)
        ):
            return there
        if installed and platform == LocalTransport().platform:
            return installed_bundle(SPEC, Path(installed), home)
    return _release_bundle(case.runtime_version or DEFAULT_RELEASE, platform, case.backend or "cpu", home)


def _release_bundle(release: str, platform: Platform, backend: str, home: Path) -> Bundle:
    if not (build := _BUILDS.get((platform.system, platform.arch, backend))):
        raise JobFault(
            f"llama.cpp publishes no build with the {backend} backend for {platform.system} on "
            f"{platform.arch}. Build {PROGRAM} for it, and give it with --runtime-library."
        )
    name = f"llama-{release}-bin-{build}"
    return downloaded_bundle(home, [name], partial(_download, release, name), executable=True)


def _download(release: str, name: str, folder: Path) -> None:
    releases = _ReleaseSettings().llamacpp_url.rstrip("/")
    remedy = (
        f"Give that archive or your own {PROGRAM} with --runtime-library, "
        "or set BENCHFLEET_LLAMACPP_URL on the worker to a mirror"
    )
    with downloading(f"{name}.tar.gz", remedy), TemporaryDirectory(dir=folder) as scratch:
        for archive in (
            Path(scratch, f"{name}.{kind}") for kind in ("tar.gz", "zip")
        ):  # Older ones are zips.
            if downloaded(f"{releases}/{release}/{archive.name}", archive):
                return unpack_program(SPEC, archive, folder)
        raise InputError("there is no such release")
