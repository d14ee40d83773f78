"""The client's methods that query results."""

from collections.abc import Sequence
from typing import Unpack

from benchfleet.connection import Connection, segment
from benchfleet.dataframes import Results
from benchfleet.filters import ResultFilters, as_query
from benchfleet_contract.budgets import Breach, Pick
from benchfleet_contract.comparisons import Comparison, Standing
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result


class QueryMethods:
    _connection: Connection

    def results(self, *, limit: int | None = None, **filters: Unpack[ResultFilters]) -> Results:
        """Newest first; one sweep's are in job order."""
        return Results(self._connection.pages(Result, "/results", as_query(filters), limit))

    def history(self, *, limit: int | None = None, **filters: Unpack[ResultFilters]) -> Results:
        """Oldest first. A limit keeps the newest."""
        newest_first = self._connection.pages(Result, "/history", as_query(filters), limit, backwards=True)
        return Results(reversed(list(newest_first)))

    def metrics(self) -> list[KnownMetric]:
        """The built-in ones, and those that a sweep or an import has declared."""
        return self._connection.rows(KnownMetric, self._connection.send("GET", "/metrics"))

    def compare(
        self,
        base: str,
        head: str,
        *,
        fail_above: float | None = None,
        allow_missing: bool = False,
        **filters: Unpack[ResultFilters],
    ) -> list[Comparison]:
        """Each side is a sweep's id, or filters such as `build=old`. `fail_above` is a percentage."""
        query = as_query(filters) | {"base": base, "head": head}
        if fail_above is not None:
            query |= {"fail_above": fail_above, "allow_missing": allow_missing}
        return self._connection.rows(Comparison, self._connection.send("GET", "/compare", params=query))

    def rank(self, of: str, by: str | Sequence[str], **filters: Unpack[ResultFilters]) -> list[Standing]:
        """Set the values of one or two axes side by side, within a sweep or filter."""
        query = as_query(filters) | {"of": of, "by": by}
        return self._connection.rows(Standing, self._connection.send("GET", "/rank", params=query))

    def breaches(self, sweep: str) -> list[Breach]:
        """The sweep's cases that were not seen to be within their budgets."""
        path = f"/sweeps/{segment(sweep)}/breaches"
        return self._connection.rows(Breach, self._connection.send("GET", path))

    def pick(
        self,
        sweep: str,
        budgets: str | Sequence[str] = (),
        *,
        metric: str | None = None,
        across: str | Sequence[str] = (),
        name: str | None = None,
        device: str | Sequence[str] = (),
    ) -> list[Pick]:
        """Each device's best case within `budgets`, by default the sweep's. With none, `result` is None."""
        query = {"budget": budgets, "metric": metric, "across": across, "name": name, "device": device}
        given = {key: value for key, value in query.items() if value}
        reply = self._connection.send("GET", f"/sweeps/{segment(sweep)}/pick", params=given)
        return self._connection.rows(Pick, reply)
