"""Fetches runtimes' published builds, and ONNX Runtime's AAR and wheels among them."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from packaging.version import Version

from benchfleet_contract.downloading import download
from benchfleet_contract.errors import InputError, RefusedError, UnavailableError, missing_extra
from benchfleet_contract.settings import Settings
from benchfleet_worker.environments.pip import run_pip
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.native.cache import downloaded_bundle, file_digest

# Strongest first. A Maven repository must publish only the last.
_CHECKSUMS = ("sha512", "sha256", "sha1")


@contextmanager
def downloading(what: str, remedy: str) -> Iterator[None]:
    """A server that is busy or out of reach is the lab's fault, so the job is tried again."""
    try:
        yield
    except (InputError, UnavailableError) as error:
        fault = JobFault if isinstance(error, InputError) else LabFault
        raise fault(f"can't get {what}: {str(error).rstrip('.')}. {remedy}") from None


def downloaded(url: str, path: Path) -> bool:
    """False, with no file left, if the server has none."""
    with path.open("wb") as file:
        is_found = _found(url, file)
    if not is_found:
        path.unlink()
    return is_found


def _found(url: str, file: BinaryIO) -> bool:
    try:
        download(url, file)
    except RefusedError as error:
        if error.status != 404:
            raise
        return False
    return True


def _text(url: str) -> str | None:
    content = io.BytesIO()
    return content.getvalue().decode(errors="replace") if _found(url, content) else None


class _MavenSettings(Settings):
    maven_url: str | None = None


def maven_repository() -> str:
    """The worker's mirror, else Maven Central, whose address jgo keeps."""
    if mirror := _MavenSettings().maven_url:
        return mirror.rstrip("/")
    try:
        from jgo.constants import MAVEN_CENTRAL_URL
    except ImportError:
        raise JobFault(missing_extra("Downloading ONNX Runtime for Android", "android")) from None
    return MAVEN_CENTRAL_URL


def download_aar(version: str, folder: Path, *, exact: bool = False) -> None:
    """Write the release's AAR into the folder. Unless `exact`, the newest one before it may stand in."""
    repository = maven_repository()
    package = f"{repository}/com/microsoft/onnxruntime/onnxruntime-android"
    remedy = (
        "Give an .aar or .so with --runtime-library, or set BENCHFLEET_MAVEN_URL on the worker to a mirror"
    )
    with downloading(f"ONNX Runtime {version} for Android", remedy):
        listed = "" if exact else _text(f"{package}/maven-metadata.xml") or ""
        for release in [version] if exact else _releases_up_to(version, listed):
            path = folder / f"onnxruntime-android-{release}.aar"
            url = f"{package}/{release}/{path.name}"
            for algorithm in _CHECKSUMS:
                if (published := _text(f"{url}.{algorithm}")) is None:
                    continue
                with path.open("wb") as file:
                    download(url, file)
                if file_digest(path, algorithm) != published.strip().partition(" ")[0].lower():
                    raise InputError(f"{path.name} does not match its published {algorithm} checksum")
                return
        raise InputError("the Maven repository has no such release with a checksum")


def linux_wheel(package: str, version: str, arch: str, home: Path) -> Path:
    """Downloaded once."""
    bundle = downloaded_bundle(
        home, [package, version, arch], partial(download_wheel, package, version, arch)
    )
    return bundle.folder / next(iter(bundle.files))


def download_wheel(package: str, version: str, arch: str, folder: Path) -> None:
    arguments = ["download", f"{package}=={version}", "--dest", str(folder), "--no-deps"]
    arguments += [f"--platform=manylinux_2_{minor}_{arch}" for minor in (17, 27, 28, 34)]
    run_pip(arguments, f"download {package} {version} for Linux on {arch}", threading.Event())


def _releases_up_to(version: str, maven_metadata: str) -> list[str]:
    """The few to try, newest first. A mirror may have no metadata, or stale metadata."""
    wanted = Version(version)
    listed = re.findall(r"<version>([0-9]{1,9}(?:\.[0-9]{1,9}){2})</version>", maven_metadata)
    firsts = [f"{wanted.major}.{minor}.0" for minor in (wanted.minor, max(wanted.minor - 1, 0))]
    earlier = {each for each in (*listed, *firsts) if Version(each) < wanted}
    return [version, *sorted(earlier, key=Version, reverse=True)[:5]]
