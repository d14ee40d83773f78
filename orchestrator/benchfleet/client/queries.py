"""The client's methods that query results."""

from collections.abc import Sequence
from typing import Any, Unpack

from benchfleet.connection import PATIENT, Connection, Listing, Row, Stream, segment
from benchfleet.dataframes import Rows
from benchfleet.filters import ResultFilters, as_query
from benchfleet.notation.values import parse_percent
from benchfleet.spool import Spool
from benchfleet_contract.budgets import Breach, Pick
from benchfleet_contract.comparisons import Comparison, Standing
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result


class QueryMethods:
    _connection: Connection

    @Listing
    def results(self, *, limit: int | None = None, **filters: Unpack[ResultFilters]) -> Stream[Result]:
        """Newest first; one sweep's are in job order."""
        return self._connection.pages(Result, "/results", as_query(filters), limit)

    @Listing
    def history(self, *, limit: int | None = None, **filters: Unpack[ResultFilters]) -> Stream[Result]:
        """Oldest first. A limit keeps the newest."""
        newest_first = self._connection.pages(Result, "/history", as_query(filters), limit, backwards=True)
        return Stream(Result, reversed(Spool(newest_first)))

    def metrics(self) -> Rows[KnownMetric]:
        """The built-in ones, and those that a sweep or an import has declared."""
        return self._connection.rows(KnownMetric, self._connection.send("GET", "/metrics"))

    def compare(
        self,
        base: str,
        head: str,
        *,
        fail_above: float | str | None = None,
        allow_missing: bool = False,
        **filters: Unpack[ResultFilters],
    ) -> Rows[Comparison]:
        """Each side is a sweep's id, or filters such as `build=old`. `fail_above` is a percentage."""
        query = as_query(filters) | {"base": base, "head": head}
        if fail_above is not None:
            query |= {"fail_above": parse_percent(fail_above), "allow_missing": allow_missing}
        return self._large(Comparison, "/compare", query)

    def rank(self, of: str, by: str | Sequence[str], **filters: Unpack[ResultFilters]) -> Rows[Standing]:
        """Set the values of one or two axes side by side, within a sweep or filter."""
        query = as_query(filters) | {"of": of, "by": by}
        return self._large(Standing, "/rank", query)

    def breaches(self, sweep: str) -> Rows[Breach]:
        """The sweep's cases that were not seen to be within their budgets."""
        return self._large(Breach, f"/sweeps/{segment(sweep)}/breaches", {})

    def pick(
        self,
        sweep: str,
        budgets: str | Sequence[str] = (),
        *,
        metric: str | None = None,
        across: str | Sequence[str] = (),
        name: str | None = None,
        device: str | Sequence[str] = (),
    ) -> Rows[Pick]:
        """Each device's best case within `budgets`, by default the sweep's. With none, `result` is None."""
        query = {"budget": budgets, "metric": metric, "across": across, "name": name, "device": device}
        given = {key: value for key, value in query.items() if value}
        return self._large(Pick, f"/sweeps/{segment(sweep)}/pick", given)

    def _large(self, kind: type[Row], path: str, query: dict[str, Any]) -> Rows[Row]:
        """The coordinator works these out in turn, so one may wait behind others."""
        return self._connection.rows(kind, self._connection.send("GET", path, params=query, timeout=PATIENT))
