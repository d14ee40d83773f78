"""`benchfleet backup`, `restore` and `gc`. They work on this host's home and database, never over the API."""

import shlex
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchfleet.cli.interrupts import raise_on_signals
from benchfleet.cli.terminal import say
from benchfleet_contract.errors import BenchfleetError

if TYPE_CHECKING:
    from benchfleet.upkeep.collection import Amount
    from benchfleet.upkeep.manifest import Manifest
    from benchfleet_contract.settings import Settings

BackupFile = Annotated[Path, typer.Argument(metavar="FILE", help="The backup, a ZIP file.")]


def backup(
    file: BackupFile,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a backup even if it is another lab's, or holds more.")
    ] = False,
    allow_incomplete: Annotated[
        bool,
        typer.Option("--allow-incomplete", help="Go on without files that are missing or damaged."),
    ] = False,
) -> None:
    """Write the lab's database and artifacts to one file. Safe while `serve` runs.

    Run it on the coordinator's host, with its settings.

    Example:
      benchfleet backup /backups/lab.zip
    """
    from benchfleet.upkeep.backup import back_up

    raise_on_signals()
    contents = back_up(_local_settings(), file, say, overwrite=overwrite, allow_incomplete=allow_incomplete)
    say(f"Backed up {_summary(contents)} to {file}.")


def restore(file: BackupFile) -> None:
    """Fill an empty lab from a backup, on either database engine.

    Run it on the coordinator's host, with its settings, before `serve` starts.

    Example:
      benchfleet restore /backups/lab.zip
    """
    from benchfleet.lab.announcement import running_server
    from benchfleet.upkeep.restore import restore

    raise_on_signals()
    settings = _local_settings()
    if running_server(settings.home):
        raise BenchfleetError(f"`benchfleet serve` is running on {settings.home}, so nothing was restored.")
    contents, disabled, workers = restore(settings, file)
    say(f"Restored {_summary(contents)}, as of {contents.created_at:%Y-%m-%d %H:%M} UTC.")
    if workers:
        say(
            f"These workers' tokens work, even any that was revoked after the backup: {', '.join(workers)}. "
            "Revoke such a one again before `serve` starts."
        )
    if disabled:
        names = ["--", *disabled] if any(name.startswith("-") for name in disabled) else disabled
        say(
            "People's tokens are off, since any may have been revoked after the backup. Their schedules and "
            "queued code wait.\nLeave out any that you revoked, and turn the rest on:\n"
            f"  benchfleet token enable {shlex.join(names)}"
        )


def gc(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and remove nothing.")
    ] = False,
) -> None:
    """Remove old artifacts, logs and downloads, as `serve` does every hour. Results always stay.

    BENCHFLEET_KEEP_ARTIFACTS_DAYS and BENCHFLEET_KEEP_LOGS_DAYS say what is old.

    Example:
      BENCHFLEET_KEEP_ARTIFACTS_DAYS=7 benchfleet gc --dry-run
    """
    from benchfleet.store import room
    from benchfleet.store.database import database_file

    settings = _local_settings()
    file = database_file(settings.database_url, settings.home)
    file = file if file and file.exists() else None
    was_full = room.is_full(file) if file else False
    if file and was_full and not dry_run and (freed := room.spend_reserve(file)):
        say(f"The database's disk is full, so its reserve of {freed // 2**20} MB was given up.")
    if not dry_run and settings.home.exists() and room.is_short(settings.home):
        from benchfleet_worker.storage.cache import empty_cache

        # Its hard links would keep collected artifacts on the disk.
        empty_cache(settings.home / "cache" / "artifacts")
    amounts = _collect(settings, dry_run, is_full=was_full)
    print(f"{'Would collect' if dry_run else 'Collected'} {', '.join(map(str, amounts)) or 'nothing'}.")
    if file and was_full and room.is_short(file):
        say(
            "The disk is still short of room. To remove more: "
            "BENCHFLEET_KEEP_ARTIFACTS_DAYS=1 BENCHFLEET_KEEP_LOGS_DAYS=1 benchfleet gc"
        )


def _collect(settings: "Settings", dry_run: bool, *, is_full: bool) -> list["Amount"]:
    import benchfleet_migrations
    from benchfleet.coordinator.context import Coordinator
    from benchfleet.coordinator.placement.targets import BrokerScope
    from benchfleet.lab.announcement import running_server
    from benchfleet.store.blobs import BlobStore
    from benchfleet.store.copying import UnmigratedDatabase
    from benchfleet.store.database import Database
    from benchfleet.upkeep import collection, home_database

    is_served = running_server(settings.home) is not None
    alone = is_full and not is_served
    with closing(UnmigratedDatabase(settings.database_url, settings.home, alone=alone)) as found:
        revision = found.revision()
    # With no database to say which are needed, no artifact is safe to remove.
    if revision is None:
        say(f"There is no lab in {found.address}, so only downloads are looked at.")
        return collection.collect_downloads(settings, dry_run=dry_run)
    home_database.require_served(settings.home, found.address)
    if revision != benchfleet_migrations.revisions()[-1] and is_served:
        raise BenchfleetError("The `benchfleet serve` on this home is of another release. Restart it first.")
    with closing(Database(settings.database_url, settings.home, alone=alone)) as database:
        blobs, lease = BlobStore(settings.home / "blobs"), timedelta(seconds=settings.lease_s)
        coordinator = Coordinator(
            database, blobs, BrokerScope(None), lease, embedded=True, now=database.clock.now
        )
        return collection.collect(coordinator, settings, dry_run=dry_run, is_served=is_served)


def _local_settings() -> "Settings":
    from benchfleet_contract.settings import Settings

    settings = Settings()
    if settings.url:
        say(f"This works on the lab of {settings.home}, whatever BENCHFLEET_URL says.")
    return settings


def _summary(contents: "Manifest") -> str:
    from benchfleet.upkeep.collection import Amount

    results, jobs = (Amount(noun, contents.tables[f"{noun}s"].rows) for noun in ("result", "job"))
    return f"{results}, {jobs} and {Amount('artifact', len(contents.artifacts))}"
