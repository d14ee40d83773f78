"""Every page's `?format=csv`: all the rows that match, sent while they are read."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from pydantic import BaseModel
from starlette.responses import Response, StreamingResponse

from benchfleet.cells import LABEL_COLUMN, METRIC_COLUMN, csv_cell
from benchfleet.spool import Spool
from benchfleet.store.paging import Page, PageRequest
from benchfleet_contract.http import MAX_PAGE_ROWS
from benchfleet_contract.metrics import FIELDS
from benchfleet_contract.results import Result

T = TypeVar("T", bound=BaseModel)

_CHUNK_CHARS = 2**16


@dataclass(frozen=True)
class Every(Generic[T]):
    """All of a listing, a page at a time, so that a slow reader holds no transaction open."""

    fetch: Callable[[PageRequest], Page[T]]

    def __iter__(self) -> Iterator[T]:
        cursor = None
        while True:
            found = self.fetch(PageRequest(MAX_PAGE_ROWS, cursor))
            yield from found.items
            if (cursor := found.next_cursor) is None:
                return


def export(
    name: str,
    kind: type[BaseModel],
    rows: Sequence[BaseModel] | Every[T] | Spool[T],
    fields: Iterable[str] | None = None,
    label_keys: Iterable[str] | None = None,
    metrics: Iterable[str] = (),
) -> Response:
    """A column for each field, named as in the API, and one for each label and other metric.

    Without `label_keys`, rows that have labels are read twice: first for the header.
    """
    columns = list(fields or kind.model_fields)
    if label_keys is None and "labels" in columns:
        label_keys = {key for row in rows for key in vars(row)["labels"]}
    keys, included = sorted(label_keys or ()), set(columns)
    names = sorted(set(metrics) - (included & FIELDS.keys()))

    def cells(row: BaseModel) -> list[object]:
        dumped = row.model_dump(mode="json", include=included)
        values = map(row.value, names) if isinstance(row, Result) else ()
        return [
            *(dumped[column] for column in columns),
            *values,
            *(dumped["labels"].get(key) for key in keys),
        ]

    header = [*columns, *(METRIC_COLUMN + name for name in names), *(LABEL_COLUMN + key for key in keys)]
    return csv_reply(name, header, map(cells, rows))


def csv_reply(name: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Response:
    chunks = _chunks(chain([header], rows))
    # Read before the reply starts, so that a bad filter gets its error page. Without the mark, Excel
    # takes UTF-8 for the system's code page.
    first = codecs.BOM_UTF8 + next(chunks)
    stem = re.sub(r"[^A-Za-z0-9._-]+", "-", name.removesuffix(".csv"))
    headers = {"Content-Disposition": f'attachment; filename="{stem}.csv"'}
    return StreamingResponse(chain([first], chunks), media_type="text/csv", headers=headers)


def _chunks(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow(map(csv_cell, row))
        if text.tell() >= _CHUNK_CHARS:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()
