"""The methods of `Client` that import, export and exclude."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO

from benchfleet.connection import Connection
from benchfleet.transfer import archive
from benchfleet_contract.imports import Unread
from benchfleet_contract.results import ResultQuery
from benchfleet_contract.transfer import (
    CarriedAlert,
    Entry,
    Exclusion,
    ExclusionCount,
    ImportOptions,
    ImportSummary,
    ListedImport,
    Surroundings,
)

_ALERTS_PER_LINE = 100


class TransferMethods:
    _connection: Connection

    def import_file(
        self,
        file: Path | str | BinaryIO,
        options: ImportOptions | None = None,
        *,
        on_unread: Callable[[Unread], None] | None = None,
        finish: bool = True,
    ) -> ImportSummary:
        """Import a report, a CSV or an export. After several with `finish=False`, call `finish_importing`."""
        from benchfleet.transfer.files import opened
        from benchfleet.transfer.sending import send_file

        with opened(Path(file) if isinstance(file, str) else file, options or ImportOptions()) as items:
            summary = send_file(self._connection, items, on_unread)
        if finish:
            self.finish_importing()
        return summary

    def finish_importing(self) -> None:
        """Block until alerts are up to date."""
        self._connection.send("POST", "/imports/finish", timeout=None)

    def imports(self, *, limit: int | None = None) -> list[ListedImport]:
        """Newest first."""
        return list(self._connection.pages(ListedImport, "/imports", {}, limit))

    def export(self, output: TextIO, query: ResultQuery | None = None) -> None:
        """Write an export. With filters it has no thresholds or alerts, which are about whole series."""
        archive.write_export(output, self._export_parts(query or ResultQuery()))

    def exported_results(self, query: ResultQuery | None = None) -> Iterator[Entry]:
        """Every matching result, hidden and excluded ones too, with samples, in the order stored."""
        filters = query.model_dump(mode="json", exclude_defaults=True) if query else {}
        return self._connection.pages(Entry, "/export/results", filters, None)

    def exclude(
        self, *results: str, sweeps: Sequence[str] = (), imports: Sequence[str] = ()
    ) -> ExclusionCount:
        """Leave results out of listings, history and alerts, until `include` takes them back."""
        return self._mark(Exclusion(results=results, sweeps=sweeps, imports=imports, excluded=True))

    def include(
        self, *results: str, sweeps: Sequence[str] = (), imports: Sequence[str] = ()
    ) -> ExclusionCount:
        return self._mark(Exclusion(results=results, sweeps=sweeps, imports=imports, excluded=False))

    def _mark(self, exclusion: Exclusion) -> ExclusionCount:
        body = exclusion.model_dump()
        return self._connection.one(ExclusionCount, "POST", "/exclusions", json=body, timeout=None)

    def _export_parts(self, query: ResultQuery) -> Iterator[Entry | Surroundings]:
        whole = query == ResultQuery()
        lab = self._connection.one(Surroundings, "GET", "/export/surroundings")
        yield lab if whole else lab.model_copy(update={"thresholds": []})
        yield from self.exported_results(query)
        if whole:
            alerts = self._connection.pages(CarriedAlert, "/export/alerts", {}, None)
            while some := list(islice(alerts, _ALERTS_PER_LINE)):
                yield Surroundings(alerts=some)
