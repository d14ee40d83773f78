"""Two sweeps, labels, devices or backends side by side."""

from collections import Counter

from fastapi import APIRouter, Request, Response

from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.results import comparisons, reports
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Viewer
from benchfleet.web.exports import export
from benchfleet.web.listings import Format, addresses
from benchfleet.web.rendering import page
from benchfleet_contract.comparisons import CompareQuery, Comparison, legend, shared_unit
from benchfleet_contract.errors import InputError

MOST_CASES = 1000
_SUGGESTED_SWEEPS = 20

router = APIRouter()


@router.get("/compare")
def compare(
    request: Request,
    lab: Lab,
    _: Viewer,
    base: str = "",
    head: str = "",
    name: str = "",
    device: str = "",
    metric: str = "",
    shown_as: Format = "html",
) -> Response:
    form = {"base": base.strip(), "head": head.strip(), "name": name.strip(), "device": device.strip()}
    form["metric"] = metric = metric.strip()
    rows: list[Comparison] = []
    problem = None
    if form["base"] and form["head"]:
        query = CompareQuery(
            base=form["base"],
            head=form["head"],
            name=form["name"] or None,
            device=[form["device"]] if form["device"] else [],
        ).model_copy(update={"metric": metric or None})  # A name that can't be one is just unknown.
        try:
            rows = comparisons.compare(lab, query)
        except InputError as error:
            if shown_as == "csv":
                raise
            problem = str(error)
    if shown_as == "csv":
        return export("comparison", Comparison, rows)
    paired = [row for row in rows if not row.verdict.endswith("only")]
    unpaired = [row for row in rows if row.verdict.endswith("only")]
    return page(
        request,
        "compare.html",
        status_code=400 if problem else 200,
        form=form,
        problem=problem,
        paired=paired,
        unpaired=unpaired,
        unit=shared_unit(rows),
        legend=rows and legend(rows),
        metrics=reports.list_metrics(lab),
        most=MOST_CASES,
        verdicts=Counter(row.verdict for row in rows),
        recent=reports.list_sweeps(lab, PageRequest(_SUGGESTED_SWEEPS)).items,
        links=addresses(request),
    )
