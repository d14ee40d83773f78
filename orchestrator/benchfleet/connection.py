"""One kept-alive HTTP connection to a coordinator, with its errors and its paging."""

import functools
import logging
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar
from urllib.parse import quote, unquote

import httpx
from pydantic import BaseModel

from benchfleet.dataframes import Rows
from benchfleet_contract.cases import Case
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.failover import REPEATABLE, FailoverClient
from benchfleet_contract.http import (
    MAX_EXPORT_PAGE_ROWS,
    MAX_PAGE_ROWS,
    NEXT_CURSOR_HEADER,
    PROBLEM_HEADER,
    raise_for_reply,
)

log = logging.getLogger(__name__)

Row = TypeVar("Row", bound=BaseModel)
Given = ParamSpec("Given")


@dataclass(frozen=True)
class Stream(Generic[Row]):
    """Rows that are fetched a page at a time, as they are read."""

    kind: type[Row]
    rows: Iterator[Row]

    def __iter__(self) -> Iterator[Row]:
        return self.rows

    def __next__(self) -> Row:
        return next(self.rows)


class BoundListing(Generic[Given, Row]):
    def __init__(self, stream: Callable[Given, Stream[Row]]) -> None:
        self.stream = stream
        functools.update_wrapper(self, stream)

    def __call__(self, *args: Given.args, **kwargs: Given.kwargs) -> Rows[Row]:
        found = self.stream(*args, **kwargs)
        return Rows(found.kind, found)


class Listing(Generic[Given, Row]):
    """Decorates a method. Calling it gives a list, and its `stream` an iterator that holds one page."""

    def __init__(self, method: Callable[Concatenate[Any, Given], Stream[Row]]) -> None:
        self._method = method

    def __get__(self, client: object, _: type | None = None) -> BoundListing[Given, Row]:
        return BoundListing(self._method.__get__(client, _))


class Lab:
    """A coordinator that runs by itself. An embedded one works only when it is told to."""

    embedded = False

    def __init__(self, url: str, token: str | None) -> None:
        self.url, self.token = url, token

    def working(self, first_case: Case | None = None) -> AbstractContextManager[object]:
        """Within it, the lab knows its devices and can run jobs on them."""
        return nullcontext()

    def attend(self, sweep: str) -> None:
        """Run this sweep. Others stay queued, for those who wait for them."""

    def await_end(self, seconds: float) -> None:
        """Sleep, or less if the lab can tell that a job has ended."""
        time.sleep(seconds)

    def leave(self) -> None:
        """This client needs it no more."""


PATIENT = httpx.Timeout(3600, connect=10)


# A sweep and a token carry a request id, and the others change nothing the second time.
_REPEATABLE_POSTS = re.compile(
    r"/sweeps(/plan|/[^/]+/cancel)?|/artifacts/missing|/imports(/finish|/surroundings|/schedule)?|/tokens"
)


class Connection:
    def __init__(self, url: str, token: str | None) -> None:
        self._http = FailoverClient(url, token, timeout=httpx.Timeout(120, connect=10))
        self._where = self._http.where
        self.problems: list[str] = []
        """What was wrong with the lab at its last reply."""

    def close(self) -> None:
        self._http.close()

    def silent_addresses(self) -> list[str]:
        return self._http.silent_addresses()

    def send(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        if method == "POST" and _REPEATABLE_POSTS.fullmatch(path):
            arguments["extensions"] = REPEATABLE
        try:
            response = self._http.request(method, path, **arguments)
        except httpx.RequestError as error:
            raise UnavailableError(f"The coordinator at {self._where} did not answer: {error}") from None
        # The spent stream points back at the response, a cycle that would keep both bodies in memory.
        response.stream = httpx.ByteStream(b"")
        known, self.problems = self.problems, [*map(unquote, response.headers.get_list(PROBLEM_HEADER, True))]
        for problem in self.problems:
            if problem not in known:
                log.warning("%s", problem)
        raise_for_reply(response)
        return response

    def one(self, kind: type[Row], method: str, path: str, **arguments: Any) -> Row:
        response = self.send(method, path, **arguments)
        try:
            return kind.model_validate_json(response.content)
        except ValueError:
            raise self._foreign_reply() from None

    def rows(self, kind: type[Row], response: httpx.Response) -> Rows[Row]:
        try:
            return Rows(kind, map(kind.model_validate, response.json()))
        except (ValueError, TypeError):
            raise self._foreign_reply() from None

    def pages(
        self,
        kind: type[Row],
        path: str,
        filters: dict[str, Any],
        limit: int | None,
        *,
        backwards: bool = False,
    ) -> Stream[Row]:
        """`backwards` reads each page from its end."""
        return Stream(kind, self._paged(kind, path, filters, limit, backwards))

    def _paged(
        self, kind: type[Row], path: str, filters: dict[str, Any], limit: int | None, backwards: bool
    ) -> Iterator[Row]:
        query = {key: value for key, value in filters.items() if value is not None}
        while limit is None or limit > 0:
            query["limit"] = min(limit or MAX_PAGE_ROWS, MAX_PAGE_ROWS)
            response = self.send("GET", path, params=query)
            rows = self.rows(kind, response)
            yield from reversed(rows) if backwards else rows
            if NEXT_CURSOR_HEADER not in response.headers:
                return
            query["cursor"] = response.headers[NEXT_CURSOR_HEADER]
            limit = None if limit is None else limit - len(rows)

    def lines(self, path: str, filters: dict[str, Any]) -> Iterator[list[str]]:
        """Each page's rows, unparsed, from a route that gives each a line."""
        query = {key: value for key, value in filters.items() if value is not None}
        while True:
            response = self.send("GET", path, params=query | {"limit": MAX_EXPORT_PAGE_ROWS})
            body = response.content
            if not (body.startswith(b"[\n") and body.endswith(b"\n]") and body.isascii()):
                raise self._foreign_reply()
            yield body[2:-2].decode().split(",\n") if body[2:-2] else []
            if NEXT_CURSOR_HEADER not in response.headers:
                return
            query["cursor"] = response.headers[NEXT_CURSOR_HEADER]

    def _foreign_reply(self) -> UnavailableError:
        return UnavailableError(f"The reply from {self._where} is not that of a benchfleet coordinator.")


def segment(name: str) -> str:
    """A name as one part of a path."""
    if not name.strip(". ") or "/" in name or not name.isprintable():
        raise InputError(f"{name!r} is not the name of a sweep, a job, a device or a schedule.")
    return quote(name.strip(), safe="")
