"""The methods of `Client` that import, export and exclude."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TextIO, Unpack

from benchfleet.connection import Connection, Listing, Stream
from benchfleet.filters import ResultFilters, as_query
from benchfleet.transfer import archive
from benchfleet_contract.imports import Unread
from benchfleet_contract.transfer import (
    CarriedAlert,
    CarriedSchedule,
    Entry,
    ImportOptions,
    ImportSummary,
    LabMetadata,
    ListedImport,
)

_ALERTS_PER_LINE = 25
_WIDENING = ("excluded", "every_try", "samples")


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

    @Listing
    def imports(self, *, limit: int | None = None) -> Stream[ListedImport]:
        """Newest first."""
        return self._connection.pages(ListedImport, "/imports", {}, limit)

    def export(self, output: TextIO, **filters: Unpack[ResultFilters]) -> None:
        """Write an export. With filters it has no thresholds, alerts or schedules."""
        archive.write_export(output, self._export_parts(filters))

    def exported_results(self, **filters: Unpack[ResultFilters]) -> Iterator[Entry]:
        """Every matching result, hidden and excluded ones too, with samples, in the order stored."""
        return self._connection.pages(Entry, "/export/results", as_query(filters), None)

    def _export_parts(self, filters: ResultFilters) -> Iterator[list[str] | LabMetadata]:
        whole = not any(value for key, value in filters.items() if key not in _WIDENING)
        lab = self._connection.one(LabMetadata, "GET", "/export/surroundings")
        yield lab if whole else lab.model_copy(update={"thresholds": []})
        yield from self._connection.lines("/export/results", as_query(filters))
        if whole:
            alerts = self._connection.pages(CarriedAlert, "/export/alerts", {}, None)
            while some := list(islice(alerts, _ALERTS_PER_LINE)):
                yield LabMetadata(alerts=some)
            for schedule in self._connection.rows(
                CarriedSchedule, self._connection.send("GET", "/export/schedules")
            ):
                yield LabMetadata(schedules=[schedule])
