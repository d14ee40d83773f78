"""Fetches Microsoft's builds of ONNX Runtime: the AAR for Android, and wheels for Linux."""

import subprocess
import sys
from pathlib import Path

import httpx

from benchfleet_contract.settings import Settings
from benchfleet_worker.faults import JobFault
from benchfleet_worker.native.cache import file_digest

_TIMEOUT = httpx.Timeout(30, connect=10)
_PIP_TIMEOUT_S = 600
# Strongest first. A Maven repository must publish only the last.
_CHECKSUMS = ("sha512", "sha256", "sha1")


class _MavenSettings(Settings):
    maven_url: str = "https://maven-mirrors.invalid/maven2"


def download_aar(version: str, folder: Path) -> None:
    """Write the AAR of that release into the folder, or that of x.y.0 if Android had no such patch."""
    repository = _MavenSettings().maven_url.rstrip("/")
    releases = dict.fromkeys([version, ".".join([*version.split(".")[:2], "0"])])
    try:
        with httpx.Client(follow_redirects=True, timeout=_TIMEOUT) as client:
            for release in releases:
                name = f"onnxruntime-android-{release}.aar"
                url = f"{repository}/com/microsoft/onnxruntime/onnxruntime-android/{release}/{name}"
                if checksum := _published_checksum(client, url):
                    _download(client, url, folder / name, *checksum)
                    return
        cause = "the Maven repository has no such release with a checksum"
    except httpx.HTTPStatusError as error:
        cause = f"the Maven repository answered {error.response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = f"the link to the Maven repository failed: {error}"
    raise JobFault(
        f"can't download ONNX Runtime {version} for Android: {cause}. Give an .aar or .so with "
        "--runtime-library, or set BENCHFLEET_MAVEN_URL on the worker to a mirror"
    )


def _published_checksum(client: httpx.Client, url: str) -> tuple[str, str] | None:
    for algorithm in _CHECKSUMS:
        response = client.get(f"{url}.{algorithm}")
        if response.status_code != httpx.codes.NOT_FOUND:
            return algorithm, response.raise_for_status().text.strip().partition(" ")[0].lower()
    return None


def _download(client: httpx.Client, url: str, path: Path, algorithm: str, checksum: str) -> None:
    with client.stream("GET", url) as response, path.open("wb") as file:
        file.writelines(response.raise_for_status().iter_bytes())
    if file_digest(path, algorithm) != checksum:
        raise JobFault(
            f"the downloaded {path.name} does not match its published {algorithm} checksum, and was "
            "discarded. Try again, or give an .aar or .so with --runtime-library"
        )


def download_wheel(version: str, arch: str, folder: Path) -> None:
    """Write the Linux wheel into the folder. pip does it, so the user's index and proxy settings hold."""
    command = [sys.executable, "-m", "pip", "download", f"onnxruntime=={version}", "--dest", str(folder)]
    command += [
        "--no-deps",
        "--only-binary=:all:",
        "--no-input",
        "--disable-pip-version-check",
        "--retries=1",
    ]
    command += [f"--platform=manylinux_2_{minor}_{arch}" for minor in (27, 28, 34)]
    try:
        subprocess.run(command, capture_output=True, text=True, timeout=_PIP_TIMEOUT_S, check=True)
        return
    except subprocess.CalledProcessError as error:
        cause = error.stderr.strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        cause = f"pip took over {_PIP_TIMEOUT_S} s"
    raise JobFault(
        f"can't download ONNX Runtime {version} for Linux on {arch}: {cause}. "
        "Give a wheel or .so with --runtime-library"
    )
