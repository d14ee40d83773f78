"""The list of jobs, and one job with its log."""

from functools import partial
from typing import Literal

from fastapi import APIRouter, Request, Response

from benchfleet.api.dependencies import Lab, Paging
from benchfleet.coordinator.results import paired_verdicts, reports
from benchfleet.web.access import Viewer
from benchfleet.web.exports import Every, csv_reply, export
from benchfleet.web.listings import Format, addresses
from benchfleet.web.pages.suggestions import Find
from benchfleet.web.rendering import page
from benchfleet_contract.pairs import tally
from benchfleet_contract.sweeps import Job, JobQuery, JobState

router = APIRouter()
_MOST_RESULTS = 100


@router.get("/jobs")
def list_jobs(
    request: Request,
    lab: Lab,
    _: Viewer,
    find: Find,
    paging: Paging,
    name: str = "",
    project: str = "",
    device: str = "",
    submitter: str = "",
    sweep: str = "",
    state: JobState | Literal[""] = "",
    shown_as: Format = "html",
) -> Response:
    find.listed = "jobs"
    where = JobQuery(
        name=find.name(name),
        project=find.one("project", project),
        device=find.devices(device),
        submitter=find.one("submitter", submitter),
    )
    listing = partial(reports.list_jobs, lab, sweep.strip().lower() or None, state or None, where=where)
    if shown_as == "csv":
        return export("jobs", Job, Every(listing))
    found = listing(paging)
    return page(
        request,
        "jobs.html",
        jobs=found.items,
        results=reports.results_of_jobs(lab, found.items),
        links=addresses(request, found.next_cursor),
    )


@router.get("/jobs/{job_id}")
def show_job(request: Request, lab: Lab, _: Viewer, job_id: str, shown_as: Format = "html") -> Response:
    log = reports.job_log(lab, job_id)
    if shown_as == "csv":
        return csv_reply(f"job-{job_id}", ["line", "text"], enumerate(log.splitlines(), 1))
    job, verdicts = reports.one_job(lab, job_id), paired_verdicts.of_job(lab, job_id)
    results = reports.results_of_jobs(lab, [job]).get(job.id, [])
    return page(
        request, "job.html", job=job, log=log, verdicts=tally(verdicts), results=results, most=_MOST_RESULTS
    )
