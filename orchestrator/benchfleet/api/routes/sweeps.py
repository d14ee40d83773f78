from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from pydantic import SkipValidation, ValidationError

from benchfleet.api.bodies import LargeJsonRoute
from benchfleet.api.dependencies import (
    LARGE_READ,
    LARGEST_CURSOR,
    Lab,
    Paging,
    Reader,
    Submitter,
    paged,
    streamed,
)
from benchfleet.coordinator.queue import changes, submissions
from benchfleet.coordinator.results import paired_verdicts, picks, reports
from benchfleet_contract.budgets import Breach, Pick, PickQuery
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.limits import MAX_JOBS_PER_SWEEP
from benchfleet_contract.pairs import PairedVerdict
from benchfleet_contract.sweeps import Job, JobQuery, JobState, Progress, Sweep, SweepRequest

router = APIRouter(prefix=API_PREFIX, tags=["sweeps"], route_class=LargeJsonRoute)

Unchecked = Annotated[SweepRequest, SkipValidation, Body()]


def _checked(body: object) -> SweepRequest:
    """On the route's thread. FastAPI would check it on the event loop, and stall every heartbeat."""
    try:
        return SweepRequest.model_validate(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise RequestValidationError([{**first, "loc": ("body", *first["loc"])}]) from None


@router.post("/sweeps")
def submit_sweep(lab: Lab, caller: Submitter, body: Unchecked) -> Sweep:
    """Its files must have been uploaded."""
    return submissions.submit(lab, caller, _checked(body))


@router.post("/sweeps/plan")
def plan_sweep(
    lab: Lab,
    caller: Submitter,
    body: Unchecked,
    limit: Annotated[int | None, Query(ge=0, le=MAX_JOBS_PER_SWEEP)] = None,
) -> list[Job]:
    """The jobs that the sweep would have, or the first of them. Nothing is stored."""
    return submissions.plan(lab, caller, _checked(body), limit)


@router.get("/sweeps")
def list_sweeps(lab: Lab, _: Reader, page: Paging, response: Response) -> Sequence[Sweep]:
    return paged(response, reports.list_sweeps(lab, page))


@router.get("/sweeps/{sweep}")
def get_sweep(lab: Lab, _: Reader, sweep: str) -> Sweep:
    return reports.one_sweep(lab, sweep)


@router.get("/sweeps/{sweep}/progress")
def sweep_progress(
    lab: Lab, _: Reader, sweep: str, after: Annotated[int, Query(ge=0, le=LARGEST_CURSOR)] = 0
) -> Progress:
    return reports.progress(lab, sweep, after)


@router.get("/sweeps/{sweep}/breaches", response_model=list[Breach], dependencies=LARGE_READ)
def sweep_breaches(lab: Lab, _: Reader, sweep: str) -> Response:
    """Its cases that were not seen to be within their budgets."""
    return streamed(picks.list_breaches(lab, sweep))


@router.get("/sweeps/{sweep}/pick", response_model=list[Pick], dependencies=LARGE_READ)
def pick(lab: Lab, _: Reader, sweep: str, query: Annotated[PickQuery, Query()]) -> Response:
    """Each device's best case within the budgets, or why it has none."""
    return streamed(picks.pick(lab, sweep, query))


@router.get("/sweeps/{sweep}/ab", response_model=list[PairedVerdict], dependencies=LARGE_READ)
def ab_verdicts(lab: Lab, _: Reader, sweep: str) -> Response:
    """A row for each case and benchmark of a paired sweep, with a verdict or the reason for none."""
    return streamed(paired_verdicts.of_sweep(lab, sweep))


@router.post("/sweeps/{sweep}/cancel")
def cancel_sweep(lab: Lab, caller: Submitter, sweep: str) -> Sweep:
    return changes.cancel(lab, caller, sweep)


@router.post("/sweeps/{sweep}/retry")
def retry_sweep(lab: Lab, caller: Submitter, sweep: str) -> Sweep:
    """Queue its failed and cancelled jobs again."""
    return changes.retry(lab, caller, sweep)


class _JobFilters(JobQuery):
    sweep: str | None = None
    state: JobState | None = None


@router.get("/jobs")
def list_jobs(
    lab: Lab,
    _: Reader,
    query: Annotated[_JobFilters, Query()],
    page: Paging,
    response: Response,
) -> Sequence[Job]:
    """Newest first, or in order for one sweep. `/results?sweep=` has the results, each with its `job`."""
    return paged(response, reports.list_jobs(lab, query.sweep, query.state, page, query))


@router.get("/jobs/{job}/ab")
def ab_verdict(lab: Lab, _: Reader, job: str) -> PairedVerdict:
    """What a paired comparison found."""
    return paired_verdicts.sole(lab, job)


@router.get("/jobs/{job}/log", response_class=PlainTextResponse)
def job_log(lab: Lab, _: Reader, job: str) -> str:
    return reports.job_log(lab, job)
