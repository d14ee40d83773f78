from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchfleet.api.dependencies import LARGE_READ, Lab, Paging, Reader, paged, streamed
from benchfleet.coordinator.results import comparisons, reports
from benchfleet_contract.comparisons import CompareQuery, Comparison, RankQuery, Standing
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result, ResultQuery

router = APIRouter(prefix=API_PREFIX, tags=["results"])


@router.get("/history")
def history(
    lab: Lab, _: Reader, query: Annotated[ResultQuery, Query()], page: Paging, response: Response
) -> Sequence[Result]:
    """The newest results, oldest first. The next page holds those before them."""
    return paged(response, reports.list_results(lab, query, page, by_time=True))[::-1]


@router.get("/metrics")
def list_metrics(lab: Lab, _: Reader) -> list[KnownMetric]:
    return reports.list_metrics(lab)


@router.get("/compare", response_model=list[Comparison], dependencies=LARGE_READ)
def compare(lab: Lab, _: Reader, query: Annotated[CompareQuery, Query()]) -> Response:
    return streamed(comparisons.compare(lab, query))


@router.get("/rank", response_model=list[Standing], dependencies=LARGE_READ)
def rank(lab: Lab, _: Reader, query: Annotated[RankQuery, Query()]) -> Response:
    return streamed(comparisons.rank(lab, query))
