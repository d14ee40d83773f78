"""A sweep against its budgets, and its best cases."""

from collections.abc import Collection

from benchfleet.analysis import budgets, picks
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.coordinator.results.reports import job_of
from benchfleet.notation.written import suggestion
from benchfleet.store import jobs, metrics, result_queries, sweeps
from benchfleet.store.database import Transaction
from benchfleet.store.paging import PageRequest
from benchfleet.store.series_queries import is_named
from benchfleet_contract.budgets import Breach, Pick, PickQuery, listed_budgets
from benchfleet_contract.errors import InputError
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.limits import MAX_JOBS_PER_SWEEP
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result, ResultQuery


def list_breaches(coordinator: Coordinator, sweep_uid: str) -> list[Breach]:
    with coordinator.database.read() as tx:
        return breaches(tx, sweep_uid)


def breaches(tx: Transaction, sweep_uid: str) -> list[Breach]:
    budgeted = [job_of(row) for row in jobs.with_budgets(tx, sweeps.get(tx, sweep_uid).id)]
    return budgets.breaches(_results(tx, ResultQuery(sweep=sweep_uid)), budgeted) if budgeted else []


def pick(coordinator: Coordinator, sweep_uid: str, query: PickQuery) -> list[Pick]:
    across = [name.strip() for names in query.across for name in names.split(",")]
    with coordinator.database.read() as tx:
        sweep = sweeps.get(tx, sweep_uid)
        asked = [metrics.known_budget(tx, text) for text in listed_budgets(query.budget)]
        metric = (
            KnownMetric(name=query.metric, **dict(metrics.get(tx, query.metric))) if query.metric else None
        )
        device_ids = selected_ids(tx, query.device, coordinator.now())
        results = _results(tx, ResultQuery(sweep=sweep_uid, name=query.name), device_ids)
        given = [
            job_of(row)
            for row in jobs.listing(tx, sweep.id, None, PageRequest(MAX_JOBS_PER_SWEEP)).items
            if (query.name is None or is_named(row.name, query.name))
            and (device_ids is None or row.device_id in device_ids)
        ]
    params = sorted({key for each in results for key in each.params})
    if unknown := [name for name in across if name not in params]:
        raise InputError(f"These results have no param {unknown[0]!r}. {suggestion(unknown[0], params)}")
    if not given:
        raise InputError(f"No job of sweep {sweep_uid} has that name and device.")
    found = [each.pick for each in picks.contests(results, asked, metric, across)]
    found += picks.unpicked(results, given)
    waiting = {job.device for job in given if job.state in ("queued", "running")}
    if not found:
        return [Pick(device=None, gate="unsure", summary="Nothing can be picked: no job has run.")]
    return [_provisional(each) if waiting & {each.device, None} else each for each in found]


def _provisional(found: Pick) -> Pick:
    summary = f"{found.summary} Some jobs have not ended, so this may change."
    return found.model_copy(update={"gate": "unsure", "summary": summary})


def _results(tx: Transaction, query: ResultQuery, device_ids: Collection[int] | None = None) -> list[Result]:
    found, cursor = list[Result](), None
    while True:
        page = result_queries.listing(tx, query, device_ids, PageRequest(MAX_PAGE_ROWS, cursor))
        found += page.items
        if (cursor := page.next_cursor) is None:
            return found
