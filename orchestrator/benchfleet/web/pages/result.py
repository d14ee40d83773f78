"""One result, with everything that was recorded about it."""

import glob
from itertools import zip_longest

from fastapi import APIRouter, Request, Response

from benchfleet.analysis.levels import metrics_of
from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.alerts import triage
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.results import reports
from benchfleet.store.paging import PageRequest
from benchfleet.sweeps.repeating import repeat_command
from benchfleet.web.access import Viewer
from benchfleet.web.exports import csv_reply, export
from benchfleet.web.listings import history_address
from benchfleet.web.rendering import page
from benchfleet.web.result_charts import charts_of
from benchfleet_contract.accuracy import accuracy_of
from benchfleet_contract.alerts import Alert, AlertQuery
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.metrics import ACCURACY_METRICS, FIELDS, LANGUAGE_METRICS
from benchfleet_contract.results import Result

router = APIRouter()

_STATISTICS = ("median_ms", "mean_ms", "min_ms", "p90_ms", "p99_ms", "max_ms", "stdev_ms")


@router.get("/results/{result_id}")
def one_result(
    request: Request, lab: Lab, _: Viewer, result_id: str, format: str = "", rows: str = ""
) -> Response:
    result, case = reports.one_result(lab, result_id)
    samples, found = result.samples_ms, metrics_of([result])
    if format == "csv":
        if samples and rows != "statistics":
            columns = {"ms": samples, **(result.metric_samples or {})}
            numbers = range(1, 1 + max(map(len, columns.values())))
            return csv_reply("samples", ("sample", *columns), zip_longest(numbers, *columns.values()))
        return export("result", Result, [result], _STATISTICS, metrics=result.metrics)
    return page(
        request,
        "result.html",
        result=result,
        rates=[found[name] for name in LANGUAGE_METRICS if name in found],
        metrics=[each for name, each in found.items() if name not in (*FIELDS, *LANGUAGE_METRICS)],
        accuracy=accuracy_of(result.environment),
        scores=ACCURACY_METRICS,
        charts=charts_of(result),
        is_ours=case is not None,
        alerts=_begun_by(lab, result),
        command=case and repeat_command(case, result.device, result.labels.get("branch"), result.project),
        history=history_address(result, result.labels.get("branch")),
    )


def _begun_by(lab: Coordinator, result: Result) -> list[Alert]:
    devices = [glob.escape(result.device).replace("=", "?")] if result.device else []
    query = AlertQuery(name=result.name, project=result.project, device=devices)
    found = triage.list_alerts(lab, query, PageRequest(MAX_PAGE_ROWS)).items
    return [each for each in found if each.after_result == result.id and each.state != "dismissed"]
