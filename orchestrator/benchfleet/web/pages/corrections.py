"""Series, imports, and the forms and record of corrections."""

from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request, Response

from benchfleet.api.dependencies import Lab, Paging
from benchfleet.coordinator.corrections import deleting, excluding, series, shared
from benchfleet.coordinator.results import transfer
from benchfleet.web.access import Submitter, Viewer
from benchfleet.web.exports import Every, export
from benchfleet.web.listings import Format, addresses, history_address, see
from benchfleet.web.pages.suggestions import Find
from benchfleet.web.rendering import page
from benchfleet_contract.base import Name
from benchfleet_contract.edits import Deletion, Edit, Move, Reason, Renaming, Series, SeriesQuery
from benchfleet_contract.errors import InputError
from benchfleet_contract.transfer import Exclusion, ListedImport

router = APIRouter()
_MOST_NAMES = 300

Named = Annotated[Name, Form()]
Why = Annotated[Reason, Form()]


def _ticked(ids: Annotated[list[Name] | None, Form(alias="series")] = None) -> list[str]:
    if not ids:
        raise InputError("No series is ticked. Go back, and tick those to change.")
    return ids


Ticked = Annotated[list[str], Depends(_ticked)]


@router.get("/series")
def list_series(
    request: Request,
    lab: Lab,
    _: Viewer,
    find: Find,
    paging: Paging,
    name: str = "",
    project: str = "",
    device: str = "",
    backend: str = "",
    param: str = "",
    shown_as: Format = "html",
) -> Response:
    query = SeriesQuery(
        name=find.name(name),
        project=find.one("project", project),
        device=find.devices(device),
        backend=find.one("backend", backend),
        param=find.params(param),
    )
    if shown_as == "csv":
        return export("series", Series, Every(partial(series.list_series, lab, query)))
    found = series.list_series(lab, query, paging)
    return page(
        request,
        "series.html",
        listed=[(each, history_address(each, each.branch)) for each in found.items],
        form={"name": name, "project": project, "device": device, "backend": backend, "param": param},
        counts=series.count_by_name(lab, query) if found.next_cursor and not paging.cursor else {},
        most_names=_MOST_NAMES,
        links=addresses(request, found.next_cursor),
    )


@router.post("/series/rename")
def rename_series(
    lab: Lab,
    caller: Submitter,
    ids: Ticked,
    old: Annotated[str, Form(min_length=1)],
    to: Named,
    reason: Why = "",
) -> Response:
    series.rename(lab, caller, Renaming(old=old, new=to, where=SeriesQuery(series=ids), reason=reason))
    return see("/series?" + urlencode({"name": to}))


@router.post("/series/move")
def move_series(lab: Lab, caller: Submitter, ids: Ticked, to: Named, reason: Why = "") -> Response:
    series.move(lab, caller, Move(to=to, where=SeriesQuery(series=ids), reason=reason))
    return see("/series?" + urlencode({"project": to}))


@router.get("/imports")
def list_imports(
    request: Request, lab: Lab, _: Viewer, paging: Paging, shown_as: Format = "html"
) -> Response:
    if shown_as == "csv":
        return export("imports", ListedImport, Every(partial(transfer.list_imports, lab)))
    found = transfer.list_imports(lab, paging)
    return page(request, "imports.html", imports=found.items, links=addresses(request, found.next_cursor))


@router.get("/edits")
def list_edits(request: Request, lab: Lab, _: Viewer, paging: Paging, shown_as: Format = "html") -> Response:
    if shown_as == "csv":
        return export("edits", Edit, Every(partial(shared.list_edits, lab)))
    found = shared.list_edits(lab, paging)
    return page(request, "edits.html", edits=found.items, links=addresses(request, found.next_cursor))


@router.post("/edits")
def correct(
    request: Request,
    lab: Lab,
    caller: Submitter,
    kind: Annotated[Literal["results", "sweeps", "imports"], Form()],
    subject: Named,
    change: Annotated[Literal["exclude", "include", "delete"], Form()],
    reason: Why = "",
    sure: Annotated[bool, Form()] = False,
) -> Response:
    """A deletion is first answered with a page that says what would go."""
    named = {kind: [subject], "reason": reason}
    if change != "delete":
        excluding.set_excluded(
            lab, caller, Exclusion.model_validate(named | {"excluded": change == "exclude"})
        )
        return see("/edits")
    count = deleting.delete(lab, caller, Deletion.model_validate(named | {"dry_run": not sure}))
    if sure:
        return see("/edits")
    return page(request, "delete.html", kind=kind, subject=subject, reason=reason, count=count)
