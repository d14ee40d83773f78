"""What routes ask for: the coordinator, a caller of some role, a page."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.store.paging import Page, PageRequest
from benchfleet_contract.errors import AccessError
from benchfleet_contract.http import MAX_EXPORT_PAGE_ROWS, MAX_PAGE_BYTES, MAX_PAGE_ROWS, NEXT_CURSOR_HEADER

T = TypeVar("T")

LARGEST_CURSOR = 2**63 - 1


# These are async although they never wait: FastAPI would give each plain function a thread.
async def _coordinator(request: Request) -> Coordinator:
    coordinator: Coordinator = request.app.state.coordinator
    return coordinator


class WithRole:
    def __init__(self, *roles: str) -> None:
        self.roles = roles

    async def __call__(self, request: Request) -> Caller:
        caller: Caller = request.state.caller
        if refusal := self.refusal(caller):
            raise AccessError(refusal)
        return caller

    def refusal(self, caller: Caller) -> str | None:
        if caller.role in self.roles:
            return None
        return f"This needs a token with the role {' or '.join(self.roles)}, not {caller.role}."


def _pages_of(most_rows: int) -> Any:
    async def page(
        limit: Annotated[int, Query(ge=1, le=most_rows)] = 100,
        cursor: Annotated[int | None, Query(ge=0, le=LARGEST_CURSOR)] = None,
    ) -> PageRequest:
        return PageRequest(limit, cursor, MAX_PAGE_BYTES)

    return Depends(page)


async def _wait_without_a_thread(request: Request) -> AsyncIterator[None]:
    async with request.app.state.large_reads:
        yield


LARGE_READ = [Depends(_wait_without_a_thread, scope="function")]
"""For a route that waits `in_turn`. A crowd of those would leave no thread for any other."""

Lab = Annotated[Coordinator, Depends(_coordinator)]
Reader = Annotated[Caller, Depends(WithRole("read", "submit", "admin"))]
Submitter = Annotated[Caller, Depends(WithRole("submit", "admin"))]
Worker = Annotated[Caller, Depends(WithRole("worker", "admin"))]
Admin = Annotated[Caller, Depends(WithRole("admin"))]
Paging = Annotated[PageRequest, _pages_of(MAX_PAGE_ROWS)]
LongPaging = Annotated[PageRequest, _pages_of(MAX_EXPORT_PAGE_ROWS)]


def paged(response: Response, page: Page[T]) -> Sequence[T]:
    if page.next_cursor is not None:
        response.headers[NEXT_CURSOR_HEADER] = str(page.next_cursor)
    return page.items


def streamed(rows: Iterable[BaseModel]) -> Response:
    """One JSON array, written off the event loop while it is sent."""

    def pieces() -> Iterator[str]:
        yield "["
        left, comma = iter(rows), ""
        while some := ",".join(row.model_dump_json() for row in islice(left, 100)):
            yield comma + some
            comma = ","
        yield "]"

    return StreamingResponse(pieces(), media_type="application/json")
