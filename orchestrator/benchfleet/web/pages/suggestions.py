"""What a page's filters are read with, and the values that their fields offer."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from benchfleet.api.dependencies import Lab
from benchfleet.coordinator.results.finding import Finder
from benchfleet.store.vocabulary import Field, Listed
from benchfleet.web.access import Viewer

router = APIRouter()
_MOST_SUGGESTIONS = 50
_LISTED: dict[str, Listed] = {"/jobs": "jobs", "/sweeps": "sweeps"}


async def _finder(request: Request, lab: Lab) -> Finder:
    """`filter_hints`, in templates/listings.html, shows what it has to say."""
    request.state.finder = finder = Finder(lab)
    return finder


Find = Annotated[Finder, Depends(_finder)]


@router.get("/suggestions")
def suggest(lab: Lab, _: Viewer, field: Field, typed: str = "", page: str = "") -> Response:
    """For static/suggestions.js."""
    return JSONResponse(Finder(lab, _LISTED.get(page, "results")).suggest(field, typed)[:_MOST_SUGGESTIONS])
