from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchfleet.api.dependencies import Lab, Paging, Reader, paged
from benchfleet.coordinator.results import reports
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.results import Result, ResultQuery

router = APIRouter(prefix=f"{API_PREFIX}/results", tags=["results"])


@router.get("")
def list_results(
    lab: Lab, _: Reader, query: Annotated[ResultQuery, Query()], page: Paging, response: Response
) -> Sequence[Result]:
    return paged(response, reports.list_results(lab, query, page))
