"""Sweeps, jobs, logs and results as users read them."""

from collections.abc import Iterator, Sequence

from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator import services
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import selected_ids
from benchfleet.coordinator.queue import waiting
from benchfleet.store import attempts, job_queries, jobs, metrics, result_queries, sweeps
from benchfleet.store.identifiers import job_id
from benchfleet.store.jobs import ListedJob
from benchfleet.store.paging import Page, PageRequest
from benchfleet.store.result_queries import JobResult
from benchfleet.store.sweeps import SweepFilter
from benchfleet_contract.cases import Case
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result, ResultQuery
from benchfleet_contract.sweeps import Job, JobQuery, Progress, Sweep


def list_sweeps(coordinator: Coordinator, page: PageRequest, where: SweepFilter | None = None) -> Page[Sweep]:
    with coordinator.database.read() as tx:
        return sweeps.listing(tx, page, where)


def one_sweep(coordinator: Coordinator, sweep_uid: str) -> Sweep:
    with coordinator.database.read() as tx:
        return sweeps.summary(tx, sweeps.get(tx, sweep_uid))


def progress(coordinator: Coordinator, sweep_uid: str, after: int) -> Progress:
    with coordinator.database.read() as tx:
        sweep = sweeps.get(tx, sweep_uid)
        summary = sweeps.summary(tx, sweep)
        events, cursor = jobs.events_after(tx, sweep, after, MAX_PAGE_ROWS)
        # Right after an event, a job is usually about to start.
        stalled = summary.counts["queued"] and not summary.counts["running"] and not events
        first = jobs.listing(tx, sweep.id, "queued", PageRequest(1)).items if stalled else []
        reason = next(iter(waiting.reasons(coordinator, tx, first).values()), None)
    return Progress(
        sweep=summary,
        events=events,
        cursor=cursor,
        waiting_for=reason,
        storage_fault=services.storage_fault(coordinator),
    )


def list_jobs(
    coordinator: Coordinator,
    sweep_uid: str | None,
    state: str | None,
    page: PageRequest,
    where: JobQuery | None = None,
    *,
    with_reasons: bool = True,
) -> Page[Job]:
    """Saying what queued jobs wait for takes a look at the whole fleet."""
    where = where or JobQuery()
    with coordinator.database.read() as tx:
        sweep_id = None if sweep_uid is None else sweeps.get(tx, sweep_uid).id
        conditions = job_queries.conditions_of(tx, where, selected_ids(tx, where.device, coordinator.now()))
        found = jobs.listing(tx, sweep_id, state, page, *conditions)
        reasons = waiting.reasons(coordinator, tx, found.items) if with_reasons else {}
        cooling = [row.id for row in found.items if row.phase == "cooling"]
        reasons |= {row_id: f"cooling: {jobs.latest_detail(tx, row_id)}" for row_id in cooling}
    return Page([job_of(row, reasons.get(row.id)) for row in found.items], found.next_cursor)


def one_job(coordinator: Coordinator, public_id: str) -> Job:
    with coordinator.database.read() as tx:
        row = jobs.get(tx, public_id)
        reason = waiting.reasons(coordinator, tx, [row]).get(row.id)
    return job_of(row, reason)


def results_of_jobs(coordinator: Coordinator, listed: Sequence[Job]) -> dict[str | None, list[JobResult]]:
    """By the job's id."""
    by_sweep = grouped((job for job in listed if job.state == "succeeded"), lambda job: str(job.sweep))
    numbers = {sweep: [int(str(job.id).rpartition(".")[2]) for job in own] for sweep, own in by_sweep.items()}
    with coordinator.database.read() as tx:
        return grouped(result_queries.of_jobs(tx, numbers), lambda row: job_id(row.sweep, row.job_number))


def job_of(row: ListedJob, waiting_for: str | None = None) -> Job:
    return Job(**{**row._asdict(), "id": job_id(row.sweep, row.number), "waiting_for": waiting_for})


def job_log(coordinator: Coordinator, public_id: str) -> str:
    with coordinator.database.read() as tx:
        job = jobs.get(tx, public_id)
        events, tries = jobs.events_of_job(tx, job.id), attempts.of_job(tx, job.id)
    lines = [
        f"{event.at:%Y-%m-%dT%H:%M:%SZ}  {event.phase}"
        + (f" on {event.device}" if event.device else "")
        + (f": {event.detail}" if event.detail else "")
        for event in events
    ]
    for number, attempt in enumerate(tries, 1):
        if attempt.log:
            lines += ["", f"Output of attempt {number}, on worker {attempt.worker}:", attempt.log.rstrip()]
        elif attempt.log_collected_at:
            when = f"on {attempt.log_collected_at:%Y-%m-%d}, as BENCHFLEET_KEEP_LOGS_DAYS had passed"
            lines += ["", f"The phases and output of attempt {number} were collected {when}."]
    return "\n".join(lines) + "\n"


def list_results(
    coordinator: Coordinator, query: ResultQuery, page: PageRequest, *, by_time: bool = False
) -> Page[Result]:
    with coordinator.database.read() as tx:
        device_ids = selected_ids(tx, query.device, coordinator.now())
        return result_queries.listing(tx, query, device_ids, page, by_time=by_time)


def best_after(
    coordinator: Coordinator,
    query: ResultQuery,
    cursor: int,
    shown: Sequence[Result],
    ranked: Sequence[KnownMetric],
) -> list[Result]:
    with coordinator.database.read() as tx:
        return result_queries.best_after(tx, query, cursor, shown, ranked)


def results_by_device(coordinator: Coordinator, query: ResultQuery) -> Iterator[Result]:
    """A sweep's, a few in memory at a time."""
    with coordinator.database.read() as tx:
        yield from result_queries.of_sweep(tx, query, by_device=True)


def list_metrics(coordinator: Coordinator) -> list[KnownMetric]:
    with coordinator.database.read() as tx:
        return [KnownMetric(name=name, **dict(metric)) for name, metric in metrics.known(tx).items()]


def list_keys(coordinator: Coordinator, query: ResultQuery) -> tuple[list[str], list[str]]:
    """The labels and the metrics that an export needs columns for."""
    with coordinator.database.read() as tx:
        return result_queries.keys(tx, query, selected_ids(tx, query.device, coordinator.now()))


def list_trends(
    coordinator: Coordinator, query: ResultQuery, page: PageRequest, depth: int
) -> Page[list[Result]]:
    with coordinator.database.read() as tx:
        device_ids = selected_ids(tx, query.device, coordinator.now())
        return result_queries.trends(tx, query, device_ids, page, depth)


def one_result(coordinator: Coordinator, result_uid: str) -> tuple[Result, Case | None]:
    """With the case that its job ran, if that job is this lab's."""
    with coordinator.database.read() as tx:
        result = result_queries.one(tx, result_uid)
        sweep, _, number = (result.job or "").rpartition(".")
        return result, jobs.case_of(tx, sweep, int(number)) if sweep else None
