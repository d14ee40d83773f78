"""Writing a lab's database and artifacts to one file."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import benchfleet_migrations
from benchfleet.store import copying
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Transaction
from benchfleet.store.revisions import revision_of
from benchfleet.upkeep import home_database, manifest
from benchfleet.upkeep.manifest import CHUNK_BYTES, MANIFEST, Manifest, StoredTable
from benchfleet_contract.errors import BenchfleetError, InputError
from benchfleet_contract.settings import Settings

_WHERE = "Run this on the coordinator's host, with its BENCHFLEET_HOME and BENCHFLEET_DATABASE_URL."


def back_up(settings: Settings, file: Path, warn: Callable[[str], None]) -> Manifest:
    _check_target(file)
    with closing(copying.UnmigratedDatabase(settings.database_url, settings.home)) as database:
        if database.revision() is None:
            raise InputError(f"There is no lab in {database.address}. {_WHERE}")
        if not (settings.home / "blobs").is_dir():
            raise InputError(f"{settings.home} is no coordinator's home, so it has no artifacts. {_WHERE}")
        home_database.require_served(settings.home, database.address)
        blobs = BlobStore(settings.home / "blobs")
        with (
            blobs.upkeep_turn(),
            _replacing(file) as output,
            ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            with database.read() as tx:
                revision, taken_at = str(revision_of(tx)), datetime.now(UTC)
                if revision not in benchfleet_migrations.revisions():
                    raise BenchfleetError(f"A newer benchfleet wrote {database.address}. Upgrade this one.")
                tables = {
                    each.name: _add_table(archive, tx, each) for each in copying.tables_of(tx, revision)
                }
            artifacts = [path.name for path in sorted(blobs.files()) if _add_artifact(archive, path, warn)]
            contents = Manifest(
                format=manifest.FORMAT,
                revision=revision,
                created_at=taken_at,
                tables=tables,
                artifacts=artifacts,
            )
            archive.writestr(MANIFEST, contents.model_dump_json())
    return contents


def _check_target(file: Path) -> None:
    if not file.exists():
        return
    if file.is_file():
        if file.stat().st_size == 0:
            return
        with suppress(BadZipFile), ZipFile(file) as archive:
            if MANIFEST in archive.namelist():
                return
    raise InputError(f"{file} exists and is not a backup, so it is left alone. Name another file.")


@contextmanager
def _replacing(file: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the place of `file` once all of it is on the disk."""
    target = file.resolve()
    try:
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".benchfleet-", suffix=".partial")
        try:
            with os.fdopen(descriptor, "wb") as output:
                yield output
                output.flush()
                os.fsync(descriptor)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise BenchfleetError(f"Can't back up to {file}: {error.strerror or error}") from None


def _add_table(archive: ZipFile, tx: Transaction, table: copying.PlainTable) -> StoredTable:
    digest, rows = hashlib.sha256(), 0
    with archive.open(manifest.table_entry(table.name), "w", force_zip64=True) as entry:
        for row in table.rows(tx):
            line = json.dumps(row, separators=(",", ":")).encode() + b"\n"
            digest.update(line)
            entry.write(line)
            rows += 1
    return StoredTable(columns=table.columns, rows=rows, sha256=digest.hexdigest())


def _add_artifact(archive: ZipFile, path: Path, warn: Callable[[str], None]) -> bool:
    with path.open("rb") as content:
        # One damaged file would have the whole backup refused, on the day that it is needed.
        if hashlib.file_digest(content, "sha256").hexdigest() != path.name:
            warn(f"{path} is damaged and was left out. Delete it, and the next sweep to need it uploads it.")
            return False
        content.seek(0)
        # A bare ZipInfo is stored uncompressed. Weights hardly shrink.
        with archive.open(ZipInfo(manifest.artifact_entry(path.name)), "w", force_zip64=True) as entry:
            shutil.copyfileobj(content, entry, CHUNK_BYTES)
    return True
