"""Which files the lab still needs, and the rows that it may forget."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, get_args

from sqlalchemy import ColumnElement, Table, Text, bindparam, cast, delete, func, select, update

from benchfleet.store import confirmations
from benchfleet.store.blobs import SHA256, BlobStore
from benchfleet.store.database import Transaction
from benchfleet.store.tables import attempts, job_events, jobs, lanes, notices, schedules
from benchfleet.store.tables.fleet import sessions
from benchfleet_contract.attempts import Phase
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError

# Hashes are picked out of the text, which is quick, and finds them wherever a case may name a file.
SPECS = select(cast(jobs.c.spec, Text)).execution_options(yield_per=200)
_UNFINISHED = SPECS.where(
    jobs.c.lane_id.in_(select(lanes.c.id).where(lanes.c.open)), jobs.c.state.in_(["queued", "running"])
)
# Changes of state stay: the metrics count them, and they say why a job ended as it did.
_REMOVE_PHASES = delete(job_events).where(
    job_events.c.job_id == bindparam("job"),
    job_events.c.at <= bindparam("until"),
    job_events.c.phase.in_([bindparam(phase, phase) for phase in get_args(Phase)]),
)


def files_named(texts: Iterable[str]) -> set[str]:
    return {sha256 for text in texts for sha256 in SHA256.findall(text)}


def needed_files(tx: Transaction, after_job: int = 0) -> set[str]:
    return files_named(_cases_yet_to_run(tx, after_job))


def _cases_yet_to_run(tx: Transaction, after_job: int) -> Iterator[str]:
    yield from tx.scalars(_UNFINISHED.where(jobs.c.id > after_job))
    yield from tx.scalars(select(cast(schedules.c.request, Text)).where(schedules.c.removed_at.is_(None)))
    for alert in (*confirmations.due(tx), *confirmations.pending(tx)):
        for result in (alert.before_result, alert.after_result):
            if origin := confirmations.origin(tx, result):
                yield str(origin.spec)


def promised_files(tx: Transaction) -> dict[str, str]:
    """By hash, each file without which a job or a schedule would fail, in words. For any schema."""
    found: dict[str, str] = {}

    def note(needer: str, text: str) -> None:
        def note_file(part: dict[str, Any]) -> dict[str, Any]:
            # A label or an address may look like a hash too.
            if part.keys() == {"name", "sha256", "size"} and isinstance(part["size"], int):
                found[part["sha256"]] = f"{part['name']}, which {needer} needs"
            return part

        json.loads(text, object_hook=note_file)

    for spec in tx.scalars(_UNFINISHED):
        note("an unfinished job", spec)
    kept = select(schedules.c.name, cast(schedules.c.request, Text)).where(schedules.c.removed_at.is_(None))
    for name, request in tx.execute(kept):
        note(f"the schedule {name}", request)
    return found


def telling_files(tx: Transaction) -> list[str]:
    """Files that the lab's own folder would hold: those still needed, and those of its newest job."""
    newest = tx.scalar(select(jobs.c.spec).order_by(jobs.c.id.desc()).limit(1))
    named = re.findall(r'"sha256": "([0-9a-f]{64})", "size"', json.dumps(newest))
    return [*promised_files(tx), *named]


def files_of_hub_jobs(tx: Transaction) -> set[str]:
    return files_named(tx.scalars(SPECS.where(cast(jobs.c.spec, Text).contains('"hf://'))))


def require_files_to_retry(tx: Transaction, blobs: BlobStore, sweep_id: int) -> None:
    unsuccessful = SPECS.where(jobs.c.sweep_id == sweep_id, jobs.c.state.in_(["failed", "cancelled"]))
    seen: set[str] = set()
    with tx.scalars(unsuccessful) as specs:
        for spec in specs:
            if hashes := set(SHA256.findall(spec)) - seen:
                seen |= hashes
                _require_files(blobs, Case.model_validate_json(spec))


def _require_files(blobs: BlobStore, case: Case) -> None:
    for artifact in case.all_artifacts:
        if any(blobs.size(file.sha256) is None for file in artifact.files):
            raise InputError(
                f"The files of {artifact.source} were collected after BENCHFLEET_KEEP_ARTIFACTS_DAYS, "
                "so nothing was retried. Submit the sweep again."
            )


def count_logs(tx: Transaction, before: datetime) -> int:
    return _count(tx, attempts, _has_old_log(before))


def remove_logs(tx: Transaction, before: datetime, now: datetime, limit: int) -> int:
    """The output and phases of attempts that ended before then."""
    old = tx.execute(
        select(*attempts.c["id", "job_id", "ended_at"]).where(_has_old_log(before)).limit(limit)
    ).all()
    if old:
        chosen = attempts.c.id.in_([attempt.id for attempt in old])
        tx.execute(update(attempts).where(chosen).values(log=None, log_collected_at=now))
        tx.execute(_REMOVE_PHASES, [{"job": attempt.job_id, "until": attempt.ended_at} for attempt in old])
    return len(old)


def count_notices(tx: Transaction, before: datetime) -> int:
    return _count(tx, notices, _is_spent_notice(before))


def remove_notices(tx: Transaction, before: datetime, limit: int) -> int:
    chosen = select(notices.c.id).where(_is_spent_notice(before)).limit(limit)
    return tx.execute(delete(notices).where(notices.c.id.in_(chosen))).rowcount


def count_sessions(tx: Transaction, now: datetime) -> int:
    return _count(tx, sessions, sessions.c.expires_at <= now)


def _has_old_log(before: datetime) -> ColumnElement[bool]:
    return attempts.c.log_collected_at.is_(None) & (attempts.c.ended_at < before)


def _is_spent_notice(before: datetime) -> ColumnElement[bool]:
    return notices.c.due_at.is_(None) & (notices.c.created_at < before)


def _count(tx: Transaction, table: Table, condition: ColumnElement[bool]) -> int:
    return tx.execute(select(func.count()).select_from(table).where(condition)).scalar_one()
