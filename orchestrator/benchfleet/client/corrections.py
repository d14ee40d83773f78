"""The client's methods that correct the history."""

from collections.abc import Sequence
from typing import Unpack

from benchfleet.connection import Connection, Listing, Row, Stream
from benchfleet.filters import ResultFilters, as_query
from benchfleet_contract.base import Request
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
from benchfleet_contract.transfer import Exclusion, ExclusionCount


class CorrectionMethods:
    _connection: Connection

    @Listing
    def series(
        self, *, ids: Sequence[str] = (), limit: int | None = None, **filters: Unpack[ResultFilters]
    ) -> Stream[Series]:
        """Those that have a matching result, by name."""
        return self._connection.pages(Series, "/series", as_query(filters) | {"series": ids}, limit)

    def rename_series(
        self,
        old: str,
        new: str,
        *,
        ids: Sequence[str] = (),
        reason: str | None = None,
        **filters: Unpack[ResultFilters],
    ) -> SeriesCount:
        """Each merges with the series of the new name that is otherwise the same, if there is one."""
        asked = Renaming(old=old, new=new, where=_where(ids, filters), reason=reason)
        return self._correct(SeriesCount, "/series/rename", asked)

    def move_series(
        self, to: str, *, ids: Sequence[str] = (), reason: str | None = None, **filters: Unpack[ResultFilters]
    ) -> SeriesCount:
        """To the project `to`, merging as `rename_series` does."""
        return self._correct(
            SeriesCount, "/series/move", Move(to=to, where=_where(ids, filters), reason=reason)
        )

    def exclude(
        self,
        *results: str,
        sweeps: Sequence[str] = (),
        imports: Sequence[str] = (),
        reason: str | None = None,
    ) -> ExclusionCount:
        """Leave results out of listings, history and alerts, until `include` takes them back."""
        asked = Exclusion(results=results, sweeps=sweeps, imports=imports, reason=reason)
        return self._correct(ExclusionCount, "/exclusions", asked)

    def include(
        self,
        *results: str,
        sweeps: Sequence[str] = (),
        imports: Sequence[str] = (),
        reason: str | None = None,
    ) -> ExclusionCount:
        asked = Exclusion(results=results, sweeps=sweeps, imports=imports, reason=reason, excluded=False)
        return self._correct(ExclusionCount, "/exclusions", asked)

    def delete(
        self,
        *results: str,
        sweeps: Sequence[str] = (),
        imports: Sequence[str] = (),
        reason: str | None = None,
        dry_run: bool = False,
    ) -> DeletionCount:
        """For good, and without asking. A dry run only checks and counts."""
        asked = Deletion(results=results, sweeps=sweeps, imports=imports, reason=reason, dry_run=dry_run)
        return self._correct(DeletionCount, "/deletions", asked)

    @Listing
    def edits(self, *, limit: int | None = None) -> Stream[Edit]:
        """Who corrected the history and why, newest first."""
        return self._connection.pages(Edit, "/edits", {}, limit)

    def _correct(self, kind: type[Row], path: str, asked: Request) -> Row:
        return self._connection.one(kind, "POST", path, json=asked.model_dump(mode="json"), timeout=None)


def _where(ids: Sequence[str], filters: ResultFilters) -> SeriesQuery:
    query = as_query(filters) | {"series": ids}
    # A lone string is one value, as it is in an address.
    lists = {key: [query[key]] for key in ("device", "series") if isinstance(query.get(key), str)}
    return SeriesQuery.model_validate(query | lists)
