"""Trends: a page of series, each over time."""

from functools import cache, partial
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from benchfleet.analysis.levels import STATISTICS, all_charted
from benchfleet.api.dependencies import LARGEST_CURSOR, Lab
from benchfleet.coordinator.alerts import triage
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.results import reports
from benchfleet.coordinator.results.finding import Finder
from benchfleet.store.paging import PageRequest
from benchfleet.web.access import Viewer
from benchfleet.web.exports import Every, export
from benchfleet.web.history_charts import Trend
from benchfleet.web.listings import addresses, history_address
from benchfleet.web.pages.suggestions import Find
from benchfleet.web.rendering import page
from benchfleet_contract.alerts import TIME, Alert, AlertQuery
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.metrics import MetricName
from benchfleet_contract.results import Result, ResultQuery

router = APIRouter()

SERIES_PER_PAGE = 4
POINTS_PER_SERIES = 400
_CSV_FIELDS = (
    *("id", "measured_at", "name", "params", "device", "runtime", "runtime_version", "backend", "labels"),
    *("median_ms", "mean_ms", "min_ms", "p90_ms", "p99_ms", "max_ms", "validity", "warnings", "series"),
)


class Filters(BaseModel):
    """As a form sends them: a blank field is no filter."""

    name: str = ""
    project: str = ""
    device: list[str] = []
    runtime: str = ""
    backend: str = ""
    param: list[str] = []
    label: list[str] = []
    sweep: str = ""
    series: list[str] = []
    """A link's, since no filter says that a series lacks a branch or a param. The form leaves it behind."""
    metric: MetricName | Literal[""] = ""
    since: str = ""
    until: str = ""
    cursor: int | None = Field(None, ge=0, le=LARGEST_CURSOR)
    format: str = ""

    def query(self, find: Finder) -> ResultQuery:
        single = {key: getattr(self, key).strip() or None for key in ("sweep", "metric", "since", "until")}
        single |= {key: find.one(key, getattr(self, key)) for key in ("project", "runtime", "backend")}
        single["name"] = find.name(self.name)
        many = {
            "series": [*filter(None, self.series)],
            "device": find.devices(*self.device),
            "param": find.params(*self.param),
            "label": find.labels(*self.label),
        }
        return ResultQuery.model_validate(single | many)


@router.get("/history")
def history(
    request: Request, lab: Lab, _: Viewer, find: Find, filters: Annotated[Filters, Query()]
) -> Response:
    query = filters.query(find)
    if filters.format == "csv":
        matches = Every(partial(reports.list_results, lab, query, by_time=True))
        return export("history", Result, matches, _CSV_FIELDS, *reports.list_keys(lab, query))
    found = reports.list_trends(
        lab, query, PageRequest(SERIES_PER_PAGE, filters.cursor), POINTS_PER_SERIES + 1
    )
    alerts = cache(partial(_alerts, lab, [str(own[0].series) for own in found.items]))
    trends = []
    for fetched in found.items:
        shown = fetched[-POINTS_PER_SERIES:]
        for metric in all_charted(shown, query.metric):
            # Another tool's mean stands for a series' time, as the median does.
            steps = alerts(TIME if metric.name in STATISTICS else metric.name)
            trends.append((Trend.of(shown, metric, steps), len(fetched) > len(shown)))
    links = addresses(request, found.next_cursor)
    period = filters.model_dump(include={"since", "until"}, exclude_defaults=True)
    return page(
        request,
        "history.html",
        trends=trends,
        history_of=lambda result, metric: (
            f"{history_address(result, result.labels.get('branch'), metric)}&{urlencode(period)}".rstrip("&")
        ),
        filters=filters,
        query=query,
        links=links,
        metrics=reports.list_metrics(lab),
    )


def _alerts(lab: Coordinator, series: list[str], metric: str) -> list[Alert]:
    """Also those before the period, since a drift may reach into it."""
    wanted = AlertQuery(series=series, metric=metric)
    return list(triage.list_alerts(lab, wanted, PageRequest(MAX_PAGE_ROWS)).items)
