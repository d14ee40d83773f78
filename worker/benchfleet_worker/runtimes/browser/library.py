"""onnxruntime-web's scripts and WebAssembly, out of its npm tarball."""

import base64
import os
import re
import shutil
import subprocess
import tarfile
import zlib
from contextlib import suppress
from pathlib import Path

import httpx

from benchfleet_worker.environments.versions import release
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.native.cache import cached_bundle, file_digest, file_identity
from benchfleet_worker.transports.base import Bundle

DEFAULT_VERSION = "1.31.1"
MAX_UNPACKED_BYTES = 2**30
_PACKAGE = "onnxruntime-web"
_TIMEOUT = httpx.Timeout(30, connect=10)
_WANTED = re.compile(r"(?:\./)?[^/]+/dist/(ort(?:\.\w+)?\.min\.js|ort-wasm[\w.-]*\.(?:wasm|mjs|js))")
_REMEDY = "Give its npm tarball with --runtime-library, or set NPM_CONFIG_REGISTRY on the worker to a mirror"


def library_bundle(home: Path, given: Path | None, version: str | None) -> Bundle:
    if given:
        return cached_bundle(home, [_PACKAGE, file_identity(given)], lambda folder: _unpack(given, folder))
    wanted = release("browser", version or DEFAULT_VERSION)

    def fetch(folder: Path) -> None:
        tarball = folder / f"{_PACKAGE}-{wanted}.tgz"
        download(wanted, tarball)
        _unpack(tarball, folder)
        tarball.unlink()

    return cached_bundle(home, [_PACKAGE, wanted], fetch)


def script_for(backend: str, library: Bundle) -> str:
    """The backend's own build, else the one that has them all."""
    for name in (f"ort.{backend}.min.js", "ort.all.min.js", "ort.min.js"):
        if name in library.files:
            return name
    raise JobFault(f"this {_PACKAGE} has no dist/ort.{backend}.min.js")


def download(version: str, path: Path) -> None:
    registry = _registry().rstrip("/")
    failed = f"can't download {_PACKAGE} {version}"
    try:
        with httpx.Client(follow_redirects=True, timeout=_TIMEOUT) as client:
            brief = {"Accept": "application/vnd.npm.install-v1+json, application/json"}
            releases = (
                client.get(f"{registry}/{_PACKAGE}", headers=brief).raise_for_status().json()["versions"]
            )
            if version not in releases:
                newest = ", ".join([each for each in releases if "-" not in each][-5:])
                raise JobFault(f"{failed}: the npm registry has no such release. It has {newest}")
            published = releases[version]["dist"]
            # A mirror may pass on the addresses of the registry behind it.
            _, usual, file_name = published["tarball"].partition(f"/{_PACKAGE}/-/")
            url = f"{registry}{usual}{file_name}" if usual else published["tarball"]
            integrity = published["integrity"].split()
            with client.stream("GET", url) as response, path.open("wb") as file:
                file.writelines(response.raise_for_status().iter_bytes())
    except httpx.HTTPStatusError as error:
        fault = LabFault if error.response.is_server_error else JobFault
        raise fault(f"{failed}: the npm registry answered {error.response.status_code}. {_REMEDY}") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise JobFault(f"{failed}: the link to the npm registry failed: {error}. {_REMEDY}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise JobFault(f"{failed}: the npm registry lists no tarball with a hash. {_REMEDY}") from error
    if f"sha512-{base64.b64encode(bytes.fromhex(file_digest(path, 'sha512'))).decode()}" not in integrity:
        raise JobFault(f"{failed}: it does not match its published integrity hash. {_REMEDY}")


def _registry() -> str:
    if named := os.environ.get("NPM_CONFIG_REGISTRY") or os.environ.get("npm_config_registry"):  # noqa: SIM112
        return named
    with suppress(OSError, subprocess.SubprocessError):
        ask = ["npm", "config", "get", "registry", "--no-update-notifier"]
        return subprocess.run(ask, capture_output=True, check=True, text=True, timeout=20).stdout.strip()
    raise JobFault(
        f"fetching {_PACKAGE} needs an npm registry: install npm on the worker or set NPM_CONFIG_REGISTRY "
        "there, or give its npm tarball with --runtime-library"
    )


def _unpack(tarball: Path, folder: Path) -> None:
    """Only plain files, under names that hold no path, so nothing lands outside the folder."""
    room = MAX_UNPACKED_BYTES
    try:
        with tarfile.open(tarball) as archive:
            for member in archive:
                room -= member.size
                if room < 0:
                    raise JobFault(f"{tarball.name} unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
                wanted = _WANTED.fullmatch(member.name)
                if wanted and member.isfile() and (packed := archive.extractfile(member)):
                    with (folder / wanted[1]).open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise JobFault(f"{tarball.name} is damaged, or is not what `npm pack {_PACKAGE}` writes") from error
    if not any(folder.glob("ort*.min.js")):
        raise JobFault(f"{tarball.name} has no dist/ort.min.js, so it is not {_PACKAGE}'s npm tarball")
