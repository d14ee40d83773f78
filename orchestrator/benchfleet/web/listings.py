"""What the pages that list things share: their export, their addresses and the reply to an action."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from benchfleet.web.rendering import csv_reply

Format = Annotated[Literal["html", "csv"], Query(alias="format")]


def export(
    name: str, kind: type[BaseModel], rows: Iterable[BaseModel], without: Sequence[str] = ()
) -> Response:
    """A column for each field, named as in the API."""
    fields = [field for field in kind.model_fields if field not in without]
    dumped = (row.model_dump(mode="json") for row in rows)
    return csv_reply(name, fields, ([row[field] for field in fields] for row in dumped))


def addresses(request: Request, next_cursor: int | None = None) -> dict[str, str | None]:
    """This view's export and neighbouring pages, for the macros in templates/listings.html."""
    url = request.url
    return {
        "csv": f"?{url.include_query_params(format='csv').query}",
        "first": f"?{url.remove_query_params('cursor').query}" if "cursor" in request.query_params else None,
        "next": None if next_cursor is None else f"?{url.include_query_params(cursor=next_cursor).query}",
    }


def see(address: str) -> Response:
    return RedirectResponse(address, 303)
