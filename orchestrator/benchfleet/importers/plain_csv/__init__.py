"""A table with a row for each result, read as a stream."""

import csv
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import Any, TextIO

from pydantic import ValidationError
from pydantic_core import from_json

from benchfleet.cells import LABEL_COLUMN, METRIC_COLUMN
from benchfleet.importers.lines import MAX_LINE_CHARS
from benchfleet.importers.plain_csv import columns, values
from benchfleet.importers.plain_csv.layout import Header, field_of, read_rows
from benchfleet.importers.plain_csv.values import AmbiguousError, DateOrder, DecimalMark
from benchfleet.importers.rows import Row
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Unread
from benchfleet_contract.metrics import (
    BUILT_IN,
    FIELDS,
    LARGEST_VALUE,
    KnownMetric,
    Metric,
    MetricValue,
    read_declaration,
)
from benchfleet_contract.results import SINGLE_FIGURES
from benchfleet_contract.transfer import Draft, Entry, ImportOptions

TOOL = "csv"

_SAMPLED_ROWS, _REMEMBERED_CELLS = 200, 256
_LISTS = {"samples_ms", "warmup_ms"}
_JSON = {"params", "labels", "device_labels", "environment", "conditions", "caveats", "profile", "metrics"}
_JSON |= {*_LISTS, "metric_samples", "budgets"}
_DATES = {"measured_at", "ordered_at"}
_TIMINGS = [field for field in Entry.model_fields if field.endswith("_ms")]
_NUMBERS = set(SINGLE_FIGURES)
# In anyone else's table, a column of one of these names means something else.
_BOOKKEEPING = {"source", "sweep", "job", "purpose", "final", "excluded", "import_id", "device_key"}
_BOOKKEEPING |= {"conditions", "ordered_at", "profile", "metrics", "metric_samples"}
_BOOKKEEPING |= Entry.model_fields.keys() - Draft.model_fields.keys()
_DERIVED = {"warnings"}
# Settings that change the work, so rows that differ in one are not one series.
_SETTINGS = {"threads", "batch_size", "batch", "shape", "precision"}
_OF_A_SERIES = {"name", "device", "runtime", "backend", "params", "branch", *_SETTINGS}
_NO_FIGURE = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
_GUARDED = re.compile(r"'\s*[=+@-]")


class PlainCsv:
    """`open_text` gives the file from its start. It is read again to settle a column or a value."""

    def __init__(self, open_text: Callable[[], TextIO], header: Header, options: ImportOptions) -> None:
        self._rows, self._header = partial(read_rows, open_text, header), header
        self._decimal, self._date_order = options.decimal, options.date_order
        self._own_fields = set(Entry.model_fields) - (set() if header.is_ours else _BOOKKEEPING)
        for field in self._own_fields:
            if header.fields.count(field) > 1:
                raise InputError(f"line {header.line} has two columns for {field}")
        if not (options.metrics or set(header.fields) & set(_TIMINGS)):
            raise InputError(f"line {header.line} has none of the columns {', '.join(_TIMINGS)}")
        csv.field_size_limit(MAX_LINE_CHARS)
        self._as_params = {self._column(title) for title in options.params}
        self._as_labels = {self._column(title) for title in options.label_columns}
        declared = dict(map(self._metric, options.metrics))
        self._as_metrics = {i: each for i, each in declared.items() if header.fields[i] not in FIELDS}
        self._figures = {
            *_TIMINGS,
            "metrics",
            *(header.fields[i] for i in declared.keys() - self._as_metrics),
        }
        for index, uses in Counter([*self._as_params, *self._as_labels, *declared]).items():
            if uses > 1:
                title = header.titles[index]
                raise InputError(f"the column {title!r} can be a parameter, a label or a metric, not both")
        self._marks, self._has_commas = cache(self._marks_shown), cache(self._commas_shown)
        self._is_in_percent = cache(self._all_percent)
        self._date_column: int | None = None

    def __iter__(self) -> Iterator[Row | Unread]:
        if not self._header.is_ours:
            self._settle_columns()
        yield from self.rows()

    def rows(self) -> Iterator[Row | Unread]:
        """Alone, it shows only which can be read."""
        gaps: dict[str, tuple[int, int]] = {}
        for line, cells in self._rows():
            unread = partial(self._unread, line, cells)
            try:
                literal, metrics = self._result(cells), {}
                for index, (name, metric) in self._as_metrics.items():
                    if not _is_filled(text := _cell(cells, index)):
                        first, count = gaps.get(name, (line, 0))
                        gaps[name] = first, count + 1
                        continue
                    try:
                        metrics[name] = self._metric_value(index, metric, text)
                    except ValueError as error:
                        yield unread(f"the metric {name} is left out: {error}")
                given = self._figures & literal.keys()
                if not metrics and all(literal[field] in (None, [], {}) for field in given):
                    raise ValueError("it has no timing" + (" and no metric" if self._as_metrics else ""))
                yield Row(line, literal, self._meant(literal, cells, metrics))
            except ValueError as error:
                yield unread(str(error))
            except AmbiguousError as error:
                raise InputError(f"line {line}: {error}") from None
        for name, (first, count) in gaps.items():
            more = f", and in {count - 1:,} later rows" if count > 1 else ""
            yield Unread(
                line=first, text="", reason=f"the metric {name} is missing or NaN here{more}", is_note=True
            )

    def _unread(self, line: int, cells: list[str], reason: str) -> Unread:
        return Unread(line=line, text=self._header.separator.join(cells), reason=reason)

    def _column(self, title: str, allowed: Collection[str] = ()) -> int:
        """`allowed` are those of a result's own fields that it may be."""
        header, wanted = self._header, (field_of(title) or title, field_of(METRIC_COLUMN + title))
        matches = [
            i
            for key in wanted
            for i, each in enumerate(header.titles)
            if each and (field_of(each) or each) == key
        ]
        if not matches:
            raise InputError(f"it has no column {title!r}, only {', '.join(filter(None, header.titles))}")
        index = next((i for i in matches if header.titles[i] == title), matches[0])
        if (field := header.fields[index]) in self._own_fields and field not in allowed:
            raise InputError(f"the column {header.titles[index]!r} is the result's own {field}")
        return index

    def _metric(self, declaration: str) -> tuple[int, tuple[str, Metric]]:
        name, given = read_declaration(declaration)
        index = self._column(name, FIELDS)
        field = self._header.fields[index]
        name, known = (field, BUILT_IN[field]) if field in BUILT_IN else (name, BUILT_IN.get(name))
        try:
            metric = KnownMetric.model_validate(dict(known or Metric()) | given | {"name": name})
        except ValidationError as error:
            raise InputError(f"--metric {name[:100]}: {error.errors()[0]['msg']}") from None
        if known and not known.agrees_with(metric):
            raise InputError(f"the metric {name} is already known as: {known}")
        return index, (name, metric)

    def _metric_value(self, index: int, metric: Metric, text: str) -> MetricValue:
        if text.endswith("%") and not metric.unit and self._is_in_percent(index):
            metric = Metric(unit="%", better=metric.better)
        text = text.removeprefix("'").removesuffix(metric.unit).replace("\N{MINUS SIGN}", "-")
        value = values.read_number(text, partial(self._mark, also=tuple(self._as_metrics)))
        if abs(value) > LARGEST_VALUE:
            raise ValueError(f"{text!r} is too large")
        return metric.of(value)

    def _all_percent(self, index: int) -> bool:
        """Among bare numbers, 93% might be 93 or 0.93."""
        return not any(cell[-1:].isdigit() for cell in self._cells((), [index]))

    def _settle_columns(self) -> None:
        """Find the dates, and refuse a table whose rows might be pooled though they are different work."""
        titles, fields = self._header.titles, self._header.fields
        taken = self._own_fields | _OF_A_SERIES
        chosen = {*self._as_params, *self._as_labels, *self._as_metrics}
        others = [i for i, field in enumerate(fields) if titles[i] and field not in taken and i not in chosen]
        sample = [
            (cells, self._time_ms(cells)) for _, cells in islice(self._rows(), _SAMPLED_ROWS if others else 0)
        ]
        filled = {
            i: [(_cell(cells, i), time) for cells, time in sample if _is_filled(_cell(cells, i))]
            for i in others
        }
        dates = [i for i in others if columns.holds_dates(fields[i], filled[i])]
        if dates and "measured_at" not in fields:
            self._date_column = self._choose_dates(dates)
        revisions = [
            i
            for i in others
            if columns.names_a_revision(fields[i]) or columns.holds_hashes([cell for cell, _ in filled[i]])
        ]
        moment = [*dates, *revisions, *(i for i, field in enumerate(fields) if field == "measured_at")]
        doubtful = [
            i for i in others if i not in moment and fields[i] and not columns.names_a_label(fields[i])
        ]
        if not doubtful:
            return
        series = ({i for i, field in enumerate(fields) if field in _OF_A_SERIES} - chosen) | self._as_params
        rows = (
            columns.Row(
                repr([_cell(cells, i) for i in series]),
                repr([_cell(cells, i) for i in moment]),
                self._time_ms(cells),
                [_cell(cells, i) for i in doubtful],
            )
            for _, cells in self._rows()
        )
        if found := [
            titles[doubtful[each]] for each in columns.possible_settings(rows, [fields[i] for i in doubtful])
        ]:
            first = shlex.quote(found[0])
            raise InputError(
                f"rows of one benchmark differ in {', '.join(map(repr, found))}. "
                f"If a column changes the work, give each value a series with --param {first}; "
                f"if not, keep them together with --label-column {first}, "
                f"or with --metric {first} if it was measured",
            )

    def _choose_dates(self, dates: list[int]) -> int:
        titles, fields = self._header.titles, self._header.fields
        of_the_run = [i for i in dates if not re.search("commit|build|author|end|finish", fields[i])]
        likely = [i for i in of_the_run if columns.names_a_time(fields[i])] or of_the_run or dates
        if len(likely) > 1:
            raise InputError(
                f"the columns {', '.join(repr(titles[i]) for i in likely)} hold dates. "
                "Name all but the measurement's with --label-column"
            )
        return likely[0]

    def _time_ms(self, cells: list[str]) -> float | None:
        for index in self._timing_columns:
            with suppress(ValueError):
                return values.read_number(
                    _cell(cells, index).removesuffix("ms"), lambda n: self._mark(n) or "point"
                )
        return None

    @cached_property
    def _timing_columns(self) -> list[int]:
        """In a table without any, its metrics show what a column does to the results."""
        fields = self._header.fields
        timings = [fields.index(each) for each in _TIMINGS if each in fields and each not in _LISTS]
        return timings or list(self._as_metrics)

    def _meant(
        self, literal: dict[str, Any], cells: list[str], metrics: dict[str, MetricValue]
    ) -> dict[str, Any] | None:
        """The row with its date, its whole numbers, and each chosen column in its place."""
        header, written = self._header, literal.get("params", {})
        whole = {
            key: int(found[1])
            for key, value in written.items()
            if key in _SETTINGS and not header.is_ours and (found := columns.WHOLE.fullmatch(str(value)))
        }
        if self._date_column is None and not (
            whole or self._as_params or self._as_labels or self._as_metrics
        ):
            return None
        params, labels = written | whole, dict(literal.get("labels", {}))
        meant = literal | {"params": params, "labels": labels}
        for index in self._as_metrics:
            key = header.fields[index] or header.titles[index]
            (params if key in _SETTINGS else labels).pop(key, None)
            meant["metrics"] = metrics | literal.get("metrics", {})
        for index in self._as_params:
            if (key := header.fields[index] or header.titles[index]) in labels:
                params[key] = columns.setting(labels.pop(key))
        for index in self._as_labels:
            if (key := header.fields[index]) in _SETTINGS and key in params:
                labels[key] = str(params.pop(key))
        if (dated := self._date_column) is not None and (text := _cell(cells, dated)):
            labels.pop(header.fields[dated] or header.titles[dated], None)
            meant["measured_at"] = self._value("measured_at", text)
        return meant

    def _result(self, cells: list[str]) -> dict[str, Any]:
        header = self._header
        if any(cells[len(header.fields) :]):
            raise ValueError(f"it has {len(cells)} cells, and the header has {len(header.fields)}")
        result: dict[str, Any] = {"source": TOOL}
        extras: dict[str, dict[str, Any]] = {}
        for index, title, within, key, read in self._readers:
            if index >= len(cells) or not (cell := cells[index]):
                continue
            try:
                value = read(cell[1:] if cell[0] == "'" and _GUARDED.match(cell) else cell)
            except ValueError as error:
                raise ValueError(f"{title}: {error}") from None
            (extras.setdefault(within, {}) if within else result)[key] = value
        for field, extra in extras.items():
            result[field] = extra | result.get(field, {})
        return result

    @cached_property
    def _readers(self) -> Sequence[tuple[int, str, str | None, str, Callable[[str], object]]]:
        """For each column that counts: its index and title, where its values go, and how they are read."""
        header, found = self._header, []
        for index, (title, field) in enumerate(zip(header.titles, header.fields, strict=True)):
            read: Callable[[str], object]
            is_twice = (
                title.startswith(LABEL_COLUMN) and "labels" in header.fields
            )  # As the dashboard gives it.
            is_twice |= title.startswith(METRIC_COLUMN) and header.is_ours and "metrics" in header.fields
            if field in self._own_fields:
                within, read = None, partial(self._value, field)
                if field not in _NUMBERS and field not in _JSON:
                    read = lru_cache(_REMEMBERED_CELLS)(read)
            elif not title or is_twice or (field in _DERIVED and header.is_ours):
                continue
            elif field in _SETTINGS:
                within, read = "params", lambda text: int(text) if text.isdecimal() else text
            else:
                within, read = "labels", lambda text: " ".join(text.split())
            found.append((index, title, within, field or title, read))
        return found

    def _value(self, field: str, text: str) -> object:
        if field in _NUMBERS or field in _DATES:
            if text.casefold() in _NO_FIGURE:
                return None
            if field in _DATES:
                return values.read_date(text, self._order)
            if field == "iterations":
                return int(text) if text.isdecimal() else values.read_number(text, _groups_thousands)
            return values.read_number(_without_unit(field, text), self._mark)
        if field in _LISTS and not text.startswith("["):
            return values.read_numbers(text, self._mark)
        if field in _JSON:
            parsed = from_json(text)
            if field in ("params", "labels", "metrics") and not isinstance(parsed, dict):
                raise ValueError(f"{text!r} is not a JSON object")
            return parsed
        return re.sub(r"(?<!\s)[^\S\t\r\n]*+[\t\r\n]\s*", " ", text)

    def _mark(self, number: str, also: tuple[int, ...] = ()) -> DecimalMark | None:
        """A timing's mark never depends on the metrics' columns, or --metric could change its row's id."""
        if self._decimal:
            return self._decimal
        if "." in number and not self._has_commas(also):
            return "point"
        if len(marks := self._marks(also)) == 1:
            return next(iter(marks))
        # Semicolons separate cells where the comma is taken by decimals.
        return "comma" if not marks and "," in number and self._header.separator == ";" else None

    def _order(self, separator: str) -> DateOrder | None:
        if self._date_order:
            return self._date_order
        if len(self._orders) == 1:
            return next(iter(self._orders))
        return "dmy" if not self._orders and separator == "." else None

    def _commas_shown(self, also: tuple[int, ...]) -> bool:
        return any("," in cell for cell in self._cells(_NUMBERS - {"iterations"}, also))

    def _marks_shown(self, also: tuple[int, ...]) -> set[DecimalMark]:
        return values.marks_shown(cell.rstrip("%") for cell in self._cells(_NUMBERS, also))

    @cached_property
    def _orders(self) -> set[DateOrder]:
        return values.orders_shown(self._cells(_DATES, [self._date_column]))

    def _cells(self, fields: Collection[str], also: Collection[int | None]) -> Iterator[str]:
        wanted = [i for i, field in enumerate(self._header.fields) if field in fields or i in also]
        return (cells[index] for _, cells in self._rows() for index in wanted if index < len(cells))


def _cell(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""


def _is_filled(cell: str) -> bool:
    return bool(cell) and cell.casefold() not in _NO_FIGURE


def _groups_thousands(count: str) -> DecimalMark:
    return "point" if "," in count else "comma"


def _without_unit(field: str, text: str) -> str:
    return text.removesuffix("ms") if field.endswith("_ms") else text
