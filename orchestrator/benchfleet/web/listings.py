"""What the pages that list things share: their addresses and the reply to an action."""

import re
from collections.abc import Collection
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse

from benchfleet.coordinator.results.finding import Hint
from benchfleet_contract.alerts import Alert
from benchfleet_contract.comparisons import Comparison, Standing
from benchfleet_contract.edits import Series
from benchfleet_contract.results import Result

Format = Annotated[Literal["html", "csv"], Query(alias="format")]


def addresses(request: Request, next_cursor: int | None = None) -> dict[str, str | None]:
    """This view's export and neighbouring pages, for the macros in templates/listings.html."""
    url = request.url.remove_query_params("decided")
    return {
        "csv": f"?{url.remove_query_params('cursor').include_query_params(format='csv').query}",
        "first": f"?{url.remove_query_params('cursor').query}" if "cursor" in request.query_params else None,
        "next": None if next_cursor is None else f"?{url.include_query_params(cursor=next_cursor).query}",
    }


def history_address(
    series: Alert | Result | Series | Comparison | Standing,
    branch: str | None,
    metric: str | None = None,
    without: Collection[str] = (),
) -> str:
    """`without` are the fields and params of which every value is to be shown."""
    fields = [(key, getattr(series, key)) for key in ("name", "project", "device", "runtime", "backend")]
    fields += [("param", f"{key}={value}") for key, value in series.params.items() if key not in without]
    fields += [("series", series.series)] if isinstance(series, Result) else []
    fields += [("metric", metric), ("label", branch and f"branch={branch}")]
    return "/history?" + urlencode([(key, value) for key, value in fields if value and key not in without])


def with_filter(request: Request, hint: Hint, value: str) -> str:
    """This view's first page, with `value` in place of what was typed."""
    given = [pair for pair in request.query_params.multi_items() if pair[0] != "cursor"]
    return "?" + urlencode([(k, value if (k, v) == (hint.field, hint.typed) else v) for k, v in given])


def local_address(wanted: str, otherwise: str = "/") -> str:
    # A URL's parser reads a backslash as a slash and drops tabs, so either could spell another host.
    return wanted if re.fullmatch(r"/(?!/)[^\\\x00-\x1f\x7f]*", wanted) else otherwise


def see(address: str) -> Response:
    return RedirectResponse(address, 303)
