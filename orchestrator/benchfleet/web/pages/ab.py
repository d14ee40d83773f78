"""The verdicts of a paired sweep, and of one of its jobs."""

from collections.abc import Sequence
from heapq import nsmallest
from math import log

from fastapi import APIRouter, Request, Response

from benchfleet.api.dependencies import LARGE_READ, Lab
from benchfleet.coordinator.results import paired_verdicts, reports
from benchfleet.spool import Spool
from benchfleet.web.access import Viewer
from benchfleet.web.exports import export
from benchfleet.web.listings import Format
from benchfleet.web.rendering import page
from benchfleet_contract.errors import NotFoundError
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.pairs import PairedVerdict, headline, urgency

_LEAST_REACH, _MOST_REACH = 1.15, 2.0
"""The ratio at a drawing's edge. Beyond the most, one wild case would flatten the rest."""

router = APIRouter()


@router.get("/sweeps/{sweep_id}/ab", dependencies=LARGE_READ)
def show_suite(request: Request, lab: Lab, _: Viewer, sweep_id: str, shown_as: Format = "html") -> Response:
    return _show(request, lab, paired_verdicts.of_sweep(lab, sweep_id), None, shown_as)


@router.get("/jobs/{job_id}/ab")
def show_pair(request: Request, lab: Lab, _: Viewer, job_id: str, shown_as: Format = "html") -> Response:
    if not (rows := paired_verdicts.of_job(lab, job_id)):
        raise NotFoundError(f"Job {job_id} is not a paired comparison.")
    return _show(request, lab, rows, rows[0].job, shown_as)


def _show(
    request: Request,
    lab: Lab,
    rows: Sequence[PairedVerdict] | Spool[PairedVerdict],
    job: str | None,
    shown_as: Format,
) -> Response:
    sweep = reports.one_sweep(lab, str(rows[0].job).partition(".")[0])
    if shown_as == "csv":
        return export(f"ab-{job or sweep.id}", PairedVerdict, rows)
    shown = nsmallest(MAX_PAGE_ROWS, rows, key=urgency)
    ends = [abs(log(end)) for row in shown for end in (row.low, row.high) if end]
    reach = min(max([log(_LEAST_REACH), *ends]), log(_MOST_REACH))

    def place(ratio: float) -> float:
        """From 0 to 200, with no change in the middle."""
        return round(100 + 100 * min(max(log(ratio) / reach if ratio > 0 else -1, -1), 1), 1)

    context = {"sweep": sweep, "job": job, "headline": headline(rows), "total": len(rows), "place": place}
    return page(request, "ab.html", 200, rows=shown, **context)
