"""Deleting results, sweeps and imports, with what only they used."""

from collections.abc import Sequence
from functools import partial

from benchfleet.coordinator import alerts
from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.corrections.shared import in_turns, parts, record, subject_of
from benchfleet.coordinator.permissions import own_results
from benchfleet.store import deletions, exclusions, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.tables.queue import SweepRow
from benchfleet_contract.edits import Deletion, DeletionCount, Selection
from benchfleet_contract.errors import ConflictError


def delete(coordinator: Coordinator, caller: Caller, asked: Deletion) -> DeletionCount:
    """Running it again finishes one that was interrupted."""
    with coordinator.database.read() as tx:
        chosen = own_results(tx, caller, asked, "delete")
        named_sweeps = deletions.stored_sweeps(tx, asked.sweeps)
        for sweep in named_sweeps:
            _require_finished(tx, sweep)
        resting = deletions.alerts_resting_on(tx, chosen)
        result_ids = list(exclusions.row_ids(tx, chosen))
        doomed = {sweep: deletions.jobs_of_sweep(tx, sweep.id) for sweep in named_sweeps}
        count = DeletionCount(
            results=len(result_ids),
            jobs=sum(map(len, doomed.values())),
            alerts=len(resting),
            files=None,
        )
        if asked.dry_run:
            return count
        # An alert's reruns go with it, or they would keep its files.
        reruns = deletions.stored_sweeps(tx, {*filter(None, resting.values())} - {*asked.sweeps})
        for sweep in reruns:
            if sweeps.summary(tx, sweep).done:
                doomed[sweep] = deletions.jobs_of_sweep(tx, sweep.id)
                result_ids += exclusions.row_ids(tx, exclusions.named(tx, Selection(sweeps=[sweep.uid])))
        imports = [*deletions.imports_carried_by(tx, asked.imports), *asked.imports]
        their_jobs = deletions.jobs_of_results(tx, chosen)
        files = deletions.files_of(tx, {*their_jobs, *(each for ids in doomed.values() for each in ids)})
    record(coordinator, caller, "delete", subject_of(asked, count.results), asked.reason)
    # Jobs first: once they are gone, no retry can add a result.
    for sweep, job_ids in doomed.items():
        in_turns(coordinator, parts(job_ids), partial(_remove_jobs, sweep))
    in_turns(coordinator, parts(result_ids), deletions.remove_results)
    in_turns(coordinator, parts(their_jobs), deletions.clear_spent_jobs)
    in_turns(coordinator, doomed, deletions.remove_sweep)
    in_turns(coordinator, parts(imports), deletions.remove_imports)
    alerts.refresh_before_reply(coordinator)
    return count.model_copy(update={"files": _remove_files(coordinator, files)})


def _require_finished(tx: Transaction, sweep: SweepRow) -> None:
    if not sweeps.summary(tx, sweep).done:
        raise ConflictError(
            f"The sweep {sweep.uid} is unfinished. Wait for it, or run `benchfleet cancel {sweep.uid}` first."
        )


def _remove_jobs(sweep: SweepRow, tx: Transaction, job_ids: Sequence[int]) -> None:
    _require_finished(tx, sweep)
    deletions.remove_jobs(tx, job_ids)


def _remove_files(coordinator: Coordinator, files: set[str]) -> int:
    if not files:
        return 0
    with coordinator.blobs.upkeep_turn():
        with coordinator.database.read() as tx:
            unused, seen = deletions.unused(tx, files), deletions.last_job(tx)
        if not unused:
            return 0
        # Under the writer's lock, a submission has either stored its jobs or still has its files reserved.
        with coordinator.database.write() as tx:
            return sum(
                map(coordinator.blobs.remove_unless_reserved, deletions.unused(tx, unused, after_job=seen))
            )
