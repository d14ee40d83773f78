"""The list of sweeps, and one sweep."""

from functools import partial
from typing import Literal, get_args

from fastapi import APIRouter, Request, Response

from benchfleet.analysis.levels import by_lead, charted, metrics_of
from benchfleet.api.dependencies import LARGEST_CURSOR, Lab, Paging
from benchfleet.coordinator.queue import changes
from benchfleet.coordinator.results import paired_verdicts, reports
from benchfleet.store.paging import PageRequest
from benchfleet.store.sweeps import SweepFilter
from benchfleet.web.access import Submitter, Viewer
from benchfleet.web.charts import scaling_curves
from benchfleet.web.choices import choices, choices_by_device
from benchfleet.web.exports import Every, export
from benchfleet.web.listings import Format, addresses, see
from benchfleet.web.pages.suggestions import Find
from benchfleet.web.rendering import page
from benchfleet.web.speed_table import speed_tables
from benchfleet_contract.errors import InputError
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.results import SAMPLE_FIELDS, Result, ResultQuery
from benchfleet_contract.sweeps import Job, JobState, Sweep

MOST_RESULTS = MAX_PAGE_ROWS
MOST_TO_PICK_FROM = 3000
MOST_JOBS = 50
_LISTED_STATES: tuple[JobState, ...] = ("running", "failed", "skipped", "queued", "cancelled")
_CSV_FIELDS = [field for field in Result.model_fields if field not in (*SAMPLE_FIELDS, "profile")]

router = APIRouter()


@router.get("/sweeps")
def list_sweeps(
    request: Request,
    lab: Lab,
    _: Viewer,
    find: Find,
    paging: Paging,
    name: str = "",
    submitter: str = "",
    state: str = "",
    shown_as: Format = "html",
) -> Response:
    find.listed = "sweeps"
    where = SweepFilter(find.name(name), find.one("submitter", submitter), _state(state))
    listing = partial(reports.list_sweeps, lab, where=where)
    if shown_as == "csv":
        return export("sweeps", Sweep, Every(listing))
    found = listing(paging)
    return page(request, "sweeps.html", sweeps=found.items, links=addresses(request, found.next_cursor))


def _state(typed: str) -> JobState | None:
    if not (text := typed.strip().lower()):
        return None
    states: tuple[JobState, ...] = get_args(JobState)
    if len(meant := [each for each in states if each.startswith(text)]) != 1:
        raise InputError(f"{typed[:100]!r} is no state. The states are {', '.join(states)}.")
    return meant[0]


@router.get("/sweeps/{sweep_id}")
def show_sweep(
    request: Request,
    lab: Lab,
    _: Viewer,
    sweep_id: str,
    shown_as: Format = "html",
    rows: Literal["results", "jobs"] = "results",
    metric: str = "",
) -> Response:
    progress = reports.progress(lab, sweep_id, after=LARGEST_CURSOR)
    sweep = progress.sweep
    jobs_in = partial(reports.list_jobs, lab, sweep.id)
    # The lab's own sweeps, such as an alert's reruns, have results that are listed only on request.
    first = jobs_in(None, PageRequest(1)).items
    is_labs = any(job.purpose != "user" for job in first)
    query = ResultQuery(sweep=sweep.id, every_try=is_labs)
    results_in = partial(reports.list_results, lab, query)
    if shown_as == "csv" and rows == "jobs":
        return export(f"sweep-{sweep.id}-jobs", Job, Every(partial(jobs_in, None)))
    if shown_as == "csv":
        return export(
            f"sweep-{sweep.id}", Result, Every(results_in), _CSV_FIELDS, *reports.list_keys(lab, query)
        )
    with_excluded = ResultQuery(sweep=sweep.id, every_try=is_labs, excluded=True)
    results = reports.list_results(lab, with_excluded, PageRequest(MOST_RESULTS))
    final = [result for result in results.items if result.final]
    # An unfinished sweep's page reloads itself too often to read them all.
    cut, rest = results.next_cursor if sweep.done else None, []
    if cut is not None:
        kept = [result for result in final if not result.excluded]
        ranked = [charted(group, metric or None) for group in by_lead(kept, metric or None)]
        rest = reports.best_after(lab, query, cut, kept, ranked)
    picked = choices(final, metric or None) if sweep.done else ([], 0)
    too_many_to_pick = bool(picked[0]) and sweep.counts["succeeded"] > MOST_TO_PICK_FROM
    if too_many_to_pick:
        picked = [], 0
    elif cut is not None and picked[0]:
        picked = choices_by_device(reports.results_by_device(lab, query), metrics_of(final).get(metric))
    return page(
        request,
        "sweep.html",
        sweep=sweep,
        is_paired=bool(first and paired_verdicts.of_job(lab, str(first[0].id))),
        waiting_for=progress.waiting_for,
        tables=speed_tables(final, rest, metric or None),
        curves=scaling_curves([result for result in final if not result.excluded], metric or None)
        if sweep.done
        else [],
        choices=picked,
        too_many_to_pick=too_many_to_pick,
        metric=metric,
        project=final[0].project if final else None,
        has_rivals=len({result.name for result in final}) > 1,
        cut_at=None if results.next_cursor is None else MOST_RESULTS,
        jobs={
            state: jobs_in(state, PageRequest(MOST_JOBS)).items
            for state in _LISTED_STATES
            if sweep.counts[state]
        },
    )


@router.post("/sweeps/{sweep_id}/cancel")
def cancel_sweep(lab: Lab, caller: Submitter, sweep_id: str) -> Response:
    return see(f"/sweeps/{changes.cancel(lab, caller, sweep_id).id}")


@router.post("/sweeps/{sweep_id}/retry")
def retry_sweep(lab: Lab, caller: Submitter, sweep_id: str) -> Response:
    return see(f"/sweeps/{changes.retry(lab, caller, sweep_id).id}")
