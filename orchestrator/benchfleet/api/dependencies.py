"""What routes ask for: the coordinator, a caller of some role, a page."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from fastapi import Depends, Query, Request, Response

from benchfleet.coordinator.access import Caller
from benchfleet.coordinator.context import Coordinator
from benchfleet.store.paging import Page, PageRequest
from benchfleet_contract.errors import AccessError
from benchfleet_contract.http import MAX_PAGE_BYTES, MAX_PAGE_ROWS, NEXT_CURSOR_HEADER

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


async def _page(
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_ROWS)] = 100,
    cursor: Annotated[int | None, Query(ge=0, le=LARGEST_CURSOR)] = None,
) -> PageRequest:
    return PageRequest(limit, cursor, MAX_PAGE_BYTES)


Lab = Annotated[Coordinator, Depends(_coordinator)]
Reader = Annotated[Caller, Depends(WithRole("read", "submit", "admin"))]
Submitter = Annotated[Caller, Depends(WithRole("submit", "admin"))]
Worker = Annotated[Caller, Depends(WithRole("worker", "admin"))]
Admin = Annotated[Caller, Depends(WithRole("admin"))]
Paging = Annotated[PageRequest, Depends(_page)]


def paged(response: Response, page: Page[T]) -> Sequence[T]:
    if page.next_cursor is not None:
        response.headers[NEXT_CURSOR_HEADER] = str(page.next_cursor)
    return page.items
