"""Removing old artifacts and logs. Results, their samples and jobs are never touched."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from rich.filesize import decimal

from benchfleet.store import lab_state, retention, sessions
from benchfleet.store.blobs import BlobStore
from benchfleet.store.database import Database, Transaction
from benchfleet.upkeep import leftovers
from benchfleet_contract.errors import UnavailableError
from benchfleet_contract.settings import Settings

if TYPE_CHECKING:
    from benchfleet.coordinator.context import Coordinator

log = logging.getLogger(__name__)

INTERVAL_S = 3600
ROWS_PER_TRANSACTION = 200
_DAY_S = 86_400


@dataclass(frozen=True)
class Amount:
    noun: str
    count: int
    size: int | None = None

    @classmethod
    def of_files(cls, noun: str, sizes: Iterable[int]) -> "Amount":
        listed = list(sizes)
        return cls(noun, len(listed), sum(listed))

    def __str__(self) -> str:
        size = "" if self.size is None else f" ({decimal(self.size)})"
        return f"{self.count:,} {self.noun}{'s' * (self.count != 1)}{size}"


def chore(settings: Settings) -> Callable[["Coordinator"], None]:
    def collect_and_log(coordinator: "Coordinator") -> None:
        if amounts := collect(coordinator, settings, is_served=True):
            log.info("Collected %s", ", ".join(map(str, amounts)))

    return collect_and_log


def collect(
    coordinator: "Coordinator", settings: Settings, *, dry_run: bool = False, is_served: bool = False
) -> list[Amount]:
    """What was removed, or would be. Kinds of which there was nothing are left out.

    Files go first, since on a full disk that makes the room which removing rows takes.
    """
    database, blobs = coordinator.database, coordinator.blobs
    with database.read() as tx:
        leap = lab_state.recent_leap(tx, coordinator.now(), is_served=is_served)
    now, now_s = coordinator.now() - leap, min(time.time(), (database.clock.now() - leap).timestamp())
    amounts = []
    with blobs.upkeep_turn() as require_held:
        if since := _unused_since(settings, now_s):
            amounts.append(
                Amount.of_files("artifact", _artifacts(database, blobs, since, dry_run, require_held))
            )
        unfinished = leftovers.collect_unfinished(blobs.incoming, now_s - _DAY_S, dry_run=dry_run)
        amounts.append(Amount.of_files("unfinished upload", unfinished))
    downloads = collect_downloads(settings, dry_run=dry_run, now_s=now_s)
    try:
        amounts += _rows(database, now, settings.keep_logs_days, dry_run)
    except UnavailableError as error:
        if not database.refusal:
            raise
        log.warning("Old logs stay until there is more room. %s", error)
    return [amount for amount in amounts if amount.count] + downloads


def collect_downloads(settings: Settings, *, dry_run: bool, now_s: float | None = None) -> list[Amount]:
    folder, now_s = settings.home / "downloads", now_s or time.time()
    sizes = list(leftovers.collect_unfinished(folder, now_s - _DAY_S, dry_run=dry_run))
    if since := _unused_since(settings, now_s):
        sizes += leftovers.collect_downloads(folder, since, dry_run=dry_run)
    return [Amount.of_files("download", sizes)] if sizes else []


def _unused_since(settings: Settings, now_s: float) -> float | None:
    """A day at least, so a client that was told a file is here has time to upload the rest and submit."""
    days = settings.keep_artifacts_days
    return now_s - max(days, 1) * _DAY_S if days else None


def _artifacts(
    database: Database, blobs: BlobStore, since: float, dry_run: bool, require_turn: Callable[[], None]
) -> Iterator[int]:
    old = {path.name: found.st_size for path in blobs.files() if (found := path.stat()).st_mtime < since}
    if not old:
        return
    with database.read() as tx:
        needed = retention.needed_files(tx)
    # Whatever comes to need a file after that snapshot asks for its size first, which makes it young.
    for sha256, size in old.items():
        require_turn()
        if sha256 in needed:
            if not dry_run:
                blobs.size(sha256)
        elif dry_run or blobs.remove_if_unused(sha256, since):
            yield size


def _rows(database: Database, now: datetime, keep_days: float, dry_run: bool) -> list[Amount]:
    before, logs, notices = now - timedelta(days=keep_days), 0, 0
    with database.read() as tx:
        expired = retention.count_sessions(tx, now)
        if keep_days:
            logs, notices = retention.count_logs(tx, before), retention.count_notices(tx, before)
    if logs and not dry_run:
        logs = _in_batches(database, lambda tx, most: retention.remove_logs(tx, before, now, most))
    if notices and not dry_run:
        notices = _in_batches(database, lambda tx, most: retention.remove_notices(tx, before, most))
    if expired and not dry_run:
        with database.write(durable=False) as tx:
            sessions.remove_expired(tx, now)
    return [Amount("log", logs), Amount("old notification", notices), Amount("expired sign-in", expired)]


def _in_batches(database: Database, remove: Callable[[Transaction, int], int]) -> int:
    total, most = 0, ROWS_PER_TRANSACTION
    while True:
        try:
            with database.write_slice(durable=False) as tx:
                removed = remove(tx, most)
        except UnavailableError:
            if most == 1 or not database.refusal:
                raise
            # On a full disk, fewer may fit.
            most = max(1, most // 4)
            database.checkpoint()
            continue
        total += removed
        if most < ROWS_PER_TRANSACTION:
            database.checkpoint()
        if removed < most:
            return total
