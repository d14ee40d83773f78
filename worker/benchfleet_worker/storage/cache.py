"""The host's copies of artifacts.

Each artifact is a folder under `bundles`, so a model finds its side files. `blobs` holds one more hard link
to each downloaded file, under its hash, so that artifacts which share a file share one download.
"""

import hashlib
import json
import os
import shutil
import threading
import time
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from benchfleet_contract import integrity
from benchfleet_contract.artifacts import Artifact, ArtifactFile
from benchfleet_contract.errors import UnavailableError
from benchfleet_contract.sizes import Progress, describe_size
from benchfleet_worker.faults import JobFault, LabFault, Stopped
from benchfleet_worker.storage.locks import locked, try_lock
from benchfleet_worker.storage.room import DiskFull, naming_a_full_disk, refuse_if_too_large
from benchfleet_worker.transports.base import Bundle

Download = Callable[[str], Generator[bytes, None, None]]

_MAX_NAME_BYTES = 255
_RETRY_S = 1.0
_OUTAGE_S = 300.0


class DamagedFile(LabFault):
    def __init__(self, file: ArtifactFile) -> None:
        super().__init__(f"{file.name} arrived damaged: its SHA-256 is not {file.sha256}")
        self.sha256 = file.sha256


class ArtifactCache:
    def __init__(
        self, folder: Path, limit_bytes: int, download: Download, local_blobs: Path | None = None
    ) -> None:
        self._bundles, self._blobs, self._locks = folder / "bundles", folder / "blobs", folder / "locks"
        self._limit_bytes = limit_bytes
        self._download = download
        self._link_sources = [self._blobs, *([local_blobs] if local_blobs else [])]

    @contextmanager
    def holding(
        self, artifacts: Sequence[Artifact], stop: threading.Event, announce: Callable[[str], None]
    ) -> Iterator[dict[Artifact, Bundle]]:
        """Make the artifacts present, and keep them from eviction meanwhile."""
        bundles = {artifact: self._bundle_of(artifact) for artifact in artifacts}
        with naming_a_full_disk(self._bundles), ExitStack() as held:
            for bundle in bundles.values():
                held.enter_context(locked(self._lock("use", bundle.key), "shared", stop))
                bundle.folder.mkdir(parents=True, exist_ok=True)
                os.utime(bundle.folder)
            # Link what is here already before making room, so that it isn't evicted and fetched again.
            wanted = [(file, bundle.folder) for each, bundle in bundles.items() for file in each.files]
            absent = [(file, folder) for file, folder in wanted if not self._has(file, folder, stop)]
            missing = [(file, folder) for file, folder in absent if not self._link(file, folder)]
            if absent:
                self.make_room(sum({file.sha256: file.size for file, _ in missing}.values()))
            for file, folder in missing:
                with locked(self._lock("fetch", file.sha256), "exclusive", stop):
                    if not self._link(file, folder):
                        announce(f"fetching {file.name} ({describe_size(file.size)})")
                        self._fetch_patiently(file, folder, stop, announce)
            try:
                yield bundles
            except JobFault:  # Damage that changed neither size nor time may be why.
                for file, folder in wanted:
                    integrity.doubt(folder / file.name)
                raise

    def _has(self, file: ArtifactFile, folder: Path, stop: threading.Event) -> bool:
        """A damaged copy is removed."""
        path = folder / file.name
        try:
            checked = path.stat()
        except FileNotFoundError:
            return False
        if integrity.is_intact(path, file.sha256):
            return True
        with locked(self._lock("fetch", file.sha256), "exclusive", stop), suppress(FileNotFoundError):
            if os.path.samestat(checked, path.stat()):  # Or another job has mended it meanwhile.
                path.unlink()
        return False

    def _bundle_of(self, artifact: Artifact) -> Bundle:
        files = {file.name: file.sha256 for file in artifact.files}
        _check_names(files)
        key = hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()
        return Bundle(key, self._bundles / key, files)

    def _lock(self, purpose: str, sha256: str) -> Path:
        # A lock file can never be removed safely, so a short prefix bounds their number.
        return self._locks / f"{purpose}-{sha256[:4]}"

    def _link(self, file: ArtifactFile, folder: Path) -> bool:
        target = folder / file.name
        target.parent.mkdir(parents=True, exist_ok=True)
        for source in self._link_sources:
            with suppress(OSError):  # Absent, on another file system, or linked by someone else just now.
                if integrity.is_intact(source / file.sha256, file.sha256):
                    target.hardlink_to(source / file.sha256)
        return target.exists()

    def _fetch_patiently(
        self, file: ArtifactFile, folder: Path, stop: threading.Event, announce: Callable[[str], None]
    ) -> None:
        """A coordinator that restarts meanwhile must not cost the job a try."""
        give_up_at = None
        while True:
            try:
                return self._fetch(file, folder, stop, Progress(f"fetching {file.name}", file.size, announce))
            except UnavailableError:
                give_up_at = give_up_at or time.monotonic() + _OUTAGE_S
                if time.monotonic() >= give_up_at:
                    raise
            if stop.wait(_RETRY_S):
                raise Stopped

    def _fetch(self, file: ArtifactFile, folder: Path, stop: threading.Event, progress: Progress) -> None:
        partial, digest = folder / f".{file.sha256}.part", hashlib.sha256()
        try:
            with partial.open("wb") as output, closing(self._download(file.sha256)) as chunks:
                for chunk in chunks:
                    if stop.is_set():
                        raise Stopped
                    digest.update(chunk)
                    output.write(chunk)
                    progress(output.tell())
                output.flush()
                os.fsync(output.fileno())
            if digest.hexdigest() != file.sha256:
                raise DamagedFile(file)
            integrity.vouch_for(partial, file.sha256)
            partial.replace(folder / file.name)
        finally:
            partial.unlink(missing_ok=True)
        self._blobs.mkdir(exist_ok=True)
        with suppress(OSError):  # Without hard links, artifacts merely share no files.
            (self._blobs / file.sha256).unlink(missing_ok=True)  # A damaged one.
            (self._blobs / file.sha256).hardlink_to(folder / file.name)

    def make_room(self, incoming_bytes: int) -> None:
        """Evict the least recently used artifacts that nobody holds."""
        with locked(self._locks / "evict", "exclusive", threading.Event()):
            folders = sorted(self._bundles.iterdir(), key=lambda folder: folder.stat().st_mtime_ns)
            kept = {folder: _sizes_by_inode(folder) for folder in folders}
            for folder in folders:
                sizes = {inode: size for files in kept.values() for inode, size in files.items()}
                fits_limit = sum(sizes.values()) + incoming_bytes <= self._limit_bytes
                if fits_limit and incoming_bytes <= shutil.disk_usage(self._bundles).free:
                    break
                with self._lock("use", folder.name).open("ab") as lock:
                    if try_lock(lock, "exclusive"):
                        shutil.rmtree(folder)
                        del kept[folder]
                        self._drop_unused_blobs()
            capacity, _, free_bytes = shutil.disk_usage(self._bundles)
            if incoming_bytes > free_bytes:
                lent = sum(size for files in kept.values() for size in files.values())
                refuse_if_too_large(
                    incoming_bytes, free_bytes + lent, capacity, f"the worker's {self._bundles}"
                )
                raise DiskFull(
                    f"The worker's disk is full: this job needs {describe_size(incoming_bytes)} in "
                    f"{self._bundles}, and emptying the cache left only {describe_size(free_bytes)} free.",
                    incoming_bytes,
                )

    def _drop_unused_blobs(self) -> None:
        for blob in self._blobs.glob("*"):
            if blob.stat().st_nlink == 1:
                blob.unlink()


def empty_cache(folder: Path) -> None:
    """Evict every artifact that no job holds."""

    def no_download(sha256: str) -> Generator[bytes, None, None]:
        raise UnavailableError(f"{sha256} can't be fetched without a worker")

    if (folder / "bundles").is_dir():
        ArtifactCache(folder, 0, no_download).make_room(0)


def _check_names(names: Collection[str]) -> None:
    """The coordinator checks too, but it is this host's files that are at stake."""
    for name in names:
        parts = name.split("/")
        if "\0" in name or not {"", ".", ".."}.isdisjoint(parts):
            raise JobFault(f"The file name {name!r} would leave its folder")
        if any(len(part.encode()) > _MAX_NAME_BYTES for part in parts):
            raise JobFault(f"The file name {name!r} has a part of more than {_MAX_NAME_BYTES} bytes")
        if any("/".join(parts[:depth]) in names for depth in range(1, len(parts))):
            raise JobFault(f"The folder of {name!r} has the same name as a file")


def _sizes_by_inode(folder: Path | os.DirEntry[str]) -> dict[int, int]:
    """Without pathlib, since every folder is read for each new model while its device waits."""
    sizes: dict[int, int] = {}
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # A download that has just been renamed.
                if entry.is_dir(follow_symlinks=False):
                    sizes |= _sizes_by_inode(entry)
                elif entry.is_file():
                    sizes[entry.inode()] = entry.stat().st_size
    return sizes
