from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benchfleet.api.dependencies import Lab, Paging, Reader, Submitter, paged
from benchfleet.coordinator.corrections import deleting, excluding, series, shared
from benchfleet_contract.edits import (
    Deletion,
    DeletionCount,
    Edit,
    Move,
    Renaming,
    Series,
    SeriesCount,
    SeriesQuery,
)
from benchfleet_contract.http import API_PREFIX
from benchfleet_contract.transfer import Exclusion, ExclusionCount

router = APIRouter(prefix=API_PREFIX, tags=["corrections"])


@router.get("/series")
def list_series(
    lab: Lab, _: Reader, query: Annotated[SeriesQuery, Query()], page: Paging, response: Response
) -> Sequence[Series]:
    """By name."""
    return paged(response, series.list_series(lab, query, page))


@router.post("/series/rename")
def rename_series(lab: Lab, caller: Submitter, renaming: Renaming) -> SeriesCount:
    """A series merges with the one that it becomes equal to."""
    return series.rename(lab, caller, renaming)


@router.post("/series/move")
def move_series(lab: Lab, caller: Submitter, move: Move) -> SeriesCount:
    return series.move(lab, caller, move)


@router.post("/exclusions")
def set_excluded(lab: Lab, caller: Submitter, exclusion: Exclusion) -> ExclusionCount:
    return excluding.set_excluded(lab, caller, exclusion)


@router.post("/deletions")
def delete(lab: Lab, caller: Submitter, deletion: Deletion) -> DeletionCount:
    """For good, unless it is a dry run."""
    return deleting.delete(lab, caller, deletion)


@router.get("/edits")
def list_edits(lab: Lab, _: Reader, page: Paging, response: Response) -> Sequence[Edit]:
    """Who corrected the history and why, newest first."""
    return paged(response, shared.list_edits(lab, page))
