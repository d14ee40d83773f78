"""Writing a lab's database and artifacts to one file."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import benchfleet_migrations
from benchfleet.store import copying, retention
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Transaction
from benchfleet.store.revisions import revision_of
from benchfleet.upkeep import home_database, manifest, old_backup
from benchfleet.upkeep.manifest import CHUNK_BYTES, MANIFEST, Manifest, StoredTable, artifact_entry
from benchfleet_contract.errors import BenchfleetError, InputError
from benchfleet_contract.files import make_private_home, replacing
from benchfleet_contract.settings import Settings

_WHERE = "Run this on the coordinator's host, with its BENCHFLEET_HOME and BENCHFLEET_DATABASE_URL."


def back_up(
    settings: Settings,
    file: Path,
    warn: Callable[[str], None],
    *,
    overwrite: bool = False,
    allow_incomplete: bool = False,
) -> Manifest:
    old_backup.require_backup_or_nothing(file)
    with closing(copying.UnmigratedDatabase(settings.database_url, settings.home)) as database:
        if database.revision() is None:
            raise InputError(f"There is no lab in {database.address}. {_WHERE}")
        if not (settings.home / "blobs").is_dir():
            raise InputError(f"{settings.home} is no coordinator's home, so it has no artifacts. {_WHERE}")
        home_database.require_served(settings.home, database.address)
        make_private_home(settings.home)
        blobs = BlobStore(settings.home / "blobs")
        is_proven = home_database.is_proven(settings.home, database.address)
        unproven = None if is_proven or allow_incomplete else blobs.folder
        try:
            with (
                blobs.upkeep_turn(),
                replacing(file, private=True) as output,
                ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                with database.read() as tx:
                    revision, taken_at = str(revision_of(tx)), datetime.now(UTC)
                    if revision not in benchfleet_migrations.revisions():
                        raise BenchfleetError(
                            f"A newer benchfleet wrote {database.address}. Upgrade this one."
                        )
                    tables = {each.name: each for each in copying.tables_of(tx, revision)}
                    if not overwrite and (why := old_backup.reason_to_keep(file, tx, tables, unproven)):
                        raise BenchfleetError(
                            f"{file} {why}, so it is left alone. Check BENCHFLEET_HOME ({settings.home}) and "
                            "BENCHFLEET_DATABASE_URL, name another file, or give --overwrite to lose it."
                        )
                    stored = {name: _add_table(archive, tx, table) for name, table in tables.items()}
                    promised = retention.promised_files(tx)
                found = sorted(blobs.files())
                artifacts = [each.name for each in found if _add_artifact(archive, each, warn)]
                # The old backup's may be the last sound copy.
                for sha256 in old_backup.artifacts_among(file, {each.name for each in found} - {*artifacts}):
                    promised.setdefault(sha256, f"{artifact_entry(sha256)}, which {file.name} holds whole")
                if lacking := _lacking(blobs, promised, artifacts):
                    if not allow_incomplete:
                        raise BenchfleetError(
                            f"The backup would be incomplete, so {file} is left as it was.\n{lacking}\n"
                            "Copy it from an older backup's artifacts/ folder. Or delete a damaged file, and "
                            "submit any sweep or update any schedule that needs it again. "
                            "To back up the rest meanwhile, give --allow-incomplete and another name."
                        )
                    warn(f"The backup is incomplete.\n{lacking}")
                contents = Manifest(
                    format=manifest.FORMAT,
                    revision=revision,
                    created_at=taken_at,
                    tables=stored,
                    artifacts=artifacts,
                )
                archive.writestr(MANIFEST, contents.model_dump_json())
        except OSError as error:
            raise BenchfleetError(f"Can't back up to {file}: {error.strerror or error}") from None
    return contents


def _lacking(blobs: BlobStore, promised: Mapping[str, str], sound: list[str]) -> str:
    paths = [blobs.folder / sha256 for sha256 in sorted(promised.keys() - sound)]
    return "\n".join(
        f"  {promised[path.name]}, is {'damaged' if path.exists() else 'missing'}: {path}" for path in paths
    )


def _add_table(archive: ZipFile, tx: Transaction, table: copying.PlainTable) -> StoredTable:
    digest, rows = hashlib.sha256(), 0
    encode, name = json.JSONEncoder(separators=(",", ":")).encode, manifest.table_entry(table.name)
    with archive.open(name, "w", force_zip64=True) as entry:
        lines = bytearray()
        for row in table.rows(tx):
            line = encode(row).encode() + b"\n"
            digest.update(line)
            lines += line
            rows += 1
            if len(lines) >= CHUNK_BYTES:
                entry.write(lines)
                lines.clear()
        entry.write(lines)
    return StoredTable(columns=table.columns, rows=rows, sha256=digest.hexdigest())


def _add_artifact(archive: ZipFile, path: Path, warn: Callable[[str], None]) -> bool:
    with path.open("rb") as content:
        # One damaged file would have the whole backup refused, on the day that it is needed.
        if hashlib.file_digest(content, "sha256").hexdigest() != path.name:
            warn(f"{path} is damaged and was left out. Delete it, and the next sweep to need it uploads it.")
            return False
        content.seek(0)
        # A bare ZipInfo is stored uncompressed. Weights hardly shrink.
        with archive.open(ZipInfo(artifact_entry(path.name)), "w", force_zip64=True) as entry:
            shutil.copyfileobj(content, entry, CHUNK_BYTES)
    return True
