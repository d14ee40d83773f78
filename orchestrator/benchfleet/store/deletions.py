"""Removing results, sweeps and imports for good."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, delete, exists, func, select, update

from benchfleet.store import incidents, stale_series, tables
from benchfleet.store.alerts import RAISED
from benchfleet.store.blobs import SHA256
from benchfleet.store.database import Transaction
from benchfleet.store.retention import SPECS, files_named, needed_files
from benchfleet.store.rows import fetch
from benchfleet.store.series_queries import among
from benchfleet.store.tables import alerts, attempts, firings, imports, jobs, results, series, sweeps
from benchfleet.store.tables.queue import SweepRow

_OF_JOB = (results.c.sweep == sweeps.c.uid) & (results.c.job_number == jobs.c.number)
# It has nothing left to show, and can't be retried.
_SPENT = (jobs.c.state == "succeeded") & ~exists().where(sweeps.c.id == jobs.c.sweep_id, _OF_JOB)
_RERUNS = alerts.c.confirmation["sweep"].as_string()


def stored_sweeps(tx: Transaction, uids: Collection[str]) -> Sequence[SweepRow]:
    return fetch(tx, select(sweeps).where(among(tx, sweeps.c.uid, uids))).all()


def jobs_of_sweep(tx: Transaction, sweep_id: int) -> Sequence[int]:
    return tx.scalars(select(jobs.c.id).where(jobs.c.sweep_id == sweep_id)).all()


def jobs_of_results(tx: Transaction, chosen: ColumnElement[bool]) -> Sequence[int]:
    found = select(jobs.c.id).select_from(jobs.join(sweeps).join(results, _OF_JOB))
    return tx.scalars(found.where(chosen).distinct()).all()


def alerts_resting_on(
    tx: Transaction, chosen: ColumnElement[bool], *, hidden: bool = False
) -> dict[int, str | None]:
    """The sweep of each one's reruns, by its row id. `hidden` adds the steps under their thresholds."""
    uids = select(results.c.uid).where(chosen)
    resting = alerts.c.before_result.in_(uids) | alerts.c.after_result.in_(uids)
    return dict(tx.execute(select(alerts.c.id, _RERUNS).where(resting, RAISED | hidden)).all())


def files_of(tx: Transaction, job_ids: Collection[int]) -> set[str]:
    return files_named(tx.scalars(SPECS.where(among(tx, jobs.c.id, job_ids))))


def remove_results(tx: Transaction, ids: Sequence[int]) -> None:
    """A series that they leave empty goes too, and any other is left stale."""
    chosen = among(tx, results.c.id, ids)
    incidents.remove_alerts(tx, among(tx, alerts.c.id, alerts_resting_on(tx, chosen, hidden=True)))
    for table in (tables.result_labels, tables.result_samples, tables.result_profiles):
        tx.execute(delete(table).where(among(tx, table.c.result_id, ids)))
    gone: Sequence[stale_series.Placed] = fetch(
        tx, delete(results).where(chosen).returning(*stale_series.PLACED)
    ).all()
    stale_series.mark_changed(tx, gone)
    touched = series.c.id.in_({row.series_id for row in gone})
    bare = select(series.c.id).where(touched, ~exists().where(results.c.series_id == series.c.id))
    emptied = tx.scalars(bare).all()
    incidents.remove_alerts(tx, among(tx, alerts.c.series_id, emptied))
    tx.execute(delete(series).where(among(tx, series.c.id, emptied)))


def clear_spent_jobs(tx: Transaction, job_ids: Sequence[int]) -> None:
    """Those that have no result left lose their logs and verdicts. They stay in their sweeps."""
    spent = tx.scalars(select(jobs.c.id).where(among(tx, jobs.c.id, job_ids), _SPENT)).all()
    tx.execute(update(attempts).where(among(tx, attempts.c.job_id, spent)).values(log=None))
    tx.execute(delete(tables.paired_verdicts).where(among(tx, tables.paired_verdicts.c.job_id, spent)))


def remove_jobs(tx: Transaction, ids: Sequence[int]) -> None:
    for table in (attempts, tables.job_events, tables.paired_verdicts, tables.health_checks):
        tx.execute(delete(table).where(among(tx, table.c.job_id, ids)))
    tx.execute(delete(jobs).where(among(tx, jobs.c.id, ids)))


def remove_sweep(tx: Transaction, sweep: SweepRow) -> None:
    """One that has no jobs left. An alert forgets what it showed."""
    tx.execute(delete(firings).where(firings.c.sweep_id == sweep.id))
    forgotten: dict[str, object] = {"rerun": None, "confirmation": None, "operators": [], "grouped": False}
    tx.execute(update(alerts).where(sweep.uid == _RERUNS).values(forgotten))
    tx.execute(delete(sweeps).where(sweeps.c.id == sweep.id))


def imports_carried_by(tx: Transaction, uids: Collection[str]) -> Sequence[str]:
    """Those of another database that came with these imports of its exports, and have no other results."""
    named = results.c.import_id == imports.c.uid
    is_brought = func.coalesce(results.c.restored_by, "").in_(uids)
    carried = select(results.c.import_id).where(results.c.restored_by.in_(uids))
    alone = select(imports.c.uid).where(imports.c.uid.in_(carried), ~exists().where(named, ~is_brought))
    return tx.scalars(alone).all()


def remove_imports(tx: Transaction, uids: Collection[str]) -> None:
    tx.execute(delete(imports).where(imports.c.uid.in_(uids)))


def last_job(tx: Transaction) -> int:
    return tx.scalar(select(func.max(jobs.c.id))) or 0


def unused(tx: Transaction, files: Collection[str], *, after_job: int = 0) -> set[str]:
    """Those that no work to come needs, and that no later job names, unless its results are gone."""
    left = set(files) - needed_files(tx, after_job)
    with tx.scalars(SPECS.where(jobs.c.id > after_job, ~_SPENT).order_by(jobs.c.id.desc())) as specs:
        for spec in specs:
            left.difference_update(SHA256.findall(spec))
            if not left:
                break
    return left
