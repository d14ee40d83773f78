"""Filling an empty lab from a backup, in one transaction.

No name in the file becomes a path, but for artifacts' hashes.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

from pydantic import ValidationError

import benchfleet_migrations
from benchfleet.store import attempts, copying, lab_state, sessions, tokens
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Transaction
from benchfleet.store.revisions import revision_of
from benchfleet.upkeep import manifest
from benchfleet.upkeep.manifest import CHUNK_BYTES, DAMAGE, MANIFEST, Manifest, Versions
from benchfleet_contract.errors import BenchfleetError, InputError
from benchfleet_contract.files import make_private_home
from benchfleet_contract.settings import Settings

_KNOWN_TO_USERS = ("results", "jobs", "tokens", "devices")


def restore(settings: Settings, file: Path) -> tuple[Manifest, list[str], list[str]]:
    """What the backup held, the names of the tokens that are off, and those of workers, which are on."""
    with ExitStack() as opened:
        try:
            archive = opened.enter_context(ZipFile(file))
            contents = _manifest(archive, file)
        except DAMAGE:
            raise InputError(f"{file} is not a benchfleet backup, or was cut short.") from None
        except OSError as error:
            raise InputError(f"Can't read {file}: {error.strerror}") from None
        try:
            return contents, *_restore(settings, archive, contents)
        except DAMAGE as error:
            raise InputError(f"{file} is damaged, so nothing was restored: {error}") from None


def _manifest(archive: ZipFile, file: Path) -> Manifest:
    text = archive.read(MANIFEST)
    versions = Versions.model_validate_json(text)
    if versions.format > manifest.FORMAT or versions.revision not in benchfleet_migrations.revisions():
        raise BenchfleetError(f"A newer benchfleet wrote {file}. Upgrade this one.")
    try:
        return Manifest.model_validate_json(text)
    except ValidationError:
        raise InputError(f"{file} is damaged: its manifest can't be read.") from None


def _restore(settings: Settings, archive: ZipFile, contents: Manifest) -> tuple[list[str], list[str]]:
    make_private_home(settings.home)
    blobs = BlobStore(settings.home / "blobs")
    with (
        closing(copying.UnmigratedDatabase(settings.database_url, settings.home)) as database,
        ExitStack() as undo,
        database.write() as tx,
    ):
        _clear(tx, database.address)
        copying.create_schema(tx, contents.revision)
        _fill(tx, archive, contents)
        copying.bring_up_to_date(tx, contents.revision)
        disabled = _shut_people_out(tx)
        workers = [each.name for each in tokens.listing(tx) if each.role == "worker" and not each.revoked_at]
        for sha256 in contents.artifacts:
            if blobs.size(sha256) is None:
                undo.callback((blobs.folder / sha256).unlink, missing_ok=True)
            _add_artifact(archive, blobs, sha256)
        if state := lab_state.find(tx):
            blobs.mark(state.uid).touch()
        # Before the commit: spare files do no harm, but a lab without its files would.
        undo.pop_all()
    return disabled, workers


def _shut_people_out(tx: Transaction) -> list[str]:
    """The backup can't know who was revoked, or signed out, after it was taken."""
    now = datetime.now(UTC)
    tokens.disable_people(tx, now)
    sessions.remove_all(tx)
    # Back in the queue, their code is held with the rest.
    attempts.withdraw(tx, [attempt.id for attempt in attempts.unstarted(tx)], now)
    return tokens.disabled_names(tx)


def _clear(tx: Transaction, address: str) -> None:
    """Any command makes the tables, so empty ones don't count as a lab."""
    if revision := revision_of(tx):
        if revision not in benchfleet_migrations.revisions():
            raise BenchfleetError(f"A newer benchfleet keeps a lab in {address}, so nothing was restored.")
        tables = [table for table in copying.tables_of(tx, revision) if table.name != "lab_state"]
        if filled := [table.name for table in tables if table.has_rows(tx)]:
            telling = next((name for name in _KNOWN_TO_USERS if name in filled), "rows")
            raise InputError(
                f"The lab in {address} is not empty (it has {telling}), so nothing was restored. "
                "Set BENCHFLEET_HOME to a new folder, and BENCHFLEET_DATABASE_URL, if set, to a new database."
            )
        copying.drop_schema(tx, revision)


def _fill(tx: Transaction, archive: ZipFile, contents: Manifest) -> None:
    tables = copying.tables_of(tx, contents.revision)
    if odd := contents.tables.keys() ^ {table.name for table in tables}:
        raise ValueError(f"it and the schema {contents.revision} differ in the table {min(odd)}")
    for table in tables:
        stored, name = contents.tables[table.name], manifest.table_entry(table.name)
        with archive.open(name) as entry:
            if hashlib.file_digest(entry, "sha256").hexdigest() != stored.sha256:  # type: ignore[call-overload]
                raise ValueError(f"{name} doesn't match its SHA-256")
        table.fill(tx, stored.columns, _batches(archive, name))


def _batches(archive: ZipFile, name: str) -> Iterator[list[copying.PlainRow]]:
    with archive.open(name) as entry:
        while lines := entry.readlines(CHUNK_BYTES):
            yield [json.loads(line) for line in lines]


def _add_artifact(archive: ZipFile, blobs: BlobStore, sha256: str) -> None:
    name = manifest.artifact_entry(sha256)
    try:
        with archive.open(name) as entry, blobs.receive(sha256) as feed:
            while chunk := entry.read(CHUNK_BYTES):
                feed(chunk)
    except InputError:
        raise ValueError(f"{name} doesn't match its SHA-256") from None
