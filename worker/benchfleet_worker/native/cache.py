"""Bundles that are slow to make, kept under the home folder."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from benchfleet_contract.integrity import is_intact
from benchfleet_worker.faults import JobFault, LabFault
from benchfleet_worker.storage.trimming import over_limit
from benchfleet_worker.transports.base import Bundle

# A job needs its bundle here only until it is pushed or loaded.
_SPARED_S = 3600

may_download = ContextVar("may_download", default=True)


def cached_bundle(
    home: Path, recipe: Sequence[str], make: Callable[[Path], None], *, executable: bool = False
) -> Bundle:
    """The files that `make` writes into an empty folder. It runs once a recipe, whoever asks at the time."""
    cache = home / "native"
    manifest = _manifest(cache, recipe)
    try:
        manifest.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(manifest.with_suffix(".lock")):
            files = _kept_files(cache, manifest)
            if not files:
                files = _make_and_keep(cache, manifest, make)
                _trim(cache)
            (cache / _digest(files)).touch()
    except OSError as error:
        raise LabFault(f"can't prepare a job's files in {cache}: {error}") from error
    return Bundle(_digest(files), cache / _digest(files), files, executable)


def kept_bundle(home: Path, recipe: Sequence[str]) -> Bundle | None:
    """What `cached_bundle` has made before, if it is still there."""
    cache = home / "native"
    if not (files := _kept_files(cache, _manifest(cache, recipe))):
        return None
    (cache / _digest(files)).touch()
    return Bundle(_digest(files), cache / _digest(files), files)


def downloaded_bundle(
    home: Path, recipe: Sequence[str], download: Callable[[Path], None], *, executable: bool = False
) -> Bundle:
    """As `cached_bundle`. Unless `may_download`, only what an earlier job has fetched will do."""
    if not may_download.get() and not kept_bundle(home, recipe):
        raise JobFault("no job has downloaded its runtime to this worker yet")
    return cached_bundle(home, recipe, download, executable=executable)


def file_identity(path: Path) -> str:
    """Stands for a file's content in a recipe, without reading it."""
    status = path.stat()
    return f"{path.name} {status.st_dev} {status.st_ino} {status.st_size} {status.st_mtime_ns}"


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _manifest(cache: Path, recipe: Sequence[str]) -> Path:
    return cache / "recipes" / f"{_digest(list(recipe))}.json"


def _kept_files(cache: Path, manifest: Path) -> dict[str, str]:
    """Empty unless all are there, undamaged."""
    try:
        files: dict[str, str] = json.loads(manifest.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return files if all(is_intact(cache / _digest(files) / name, files[name]) for name in files) else {}


def _make_and_keep(cache: Path, manifest: Path, make: Callable[[Path], None]) -> dict[str, str]:
    # Named after the recipe, so that the next try clears what a killed one left.
    for leftover in cache.glob(f"{manifest.stem}.*"):
        shutil.rmtree(leftover)
    with TemporaryDirectory(prefix=f"{manifest.stem}.", dir=cache) as scratch:
        make(Path(scratch))
        files = {path.name: file_digest(path) for path in Path(scratch).iterdir()}
        # Named after the content, so that recipes with one outcome share a folder.
        folder = cache / _digest(files)
        folder.mkdir(exist_ok=True)
        for name in files:
            Path(scratch, name).replace(folder / name)
        draft = Path(scratch, manifest.name)
        draft.write_text(json.dumps(files))
        draft.replace(manifest)
    return files


def _trim(cache: Path) -> None:
    for folder in over_limit(cache.glob("?" * 64)):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime > _SPARED_S:
                shutil.rmtree(folder)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
