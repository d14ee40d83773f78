"""Making a file's rows into batches of valid results with ids. Each step takes a whole column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, TypeAlias

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from benchfleet.importers.plausibility import impossible_figures, latest_date
from benchfleet.importers.rows import Row
from benchfleet.transfer.archive import Item
from benchfleet.transfer.seen import Seen
from benchfleet_contract.batches import REQUIRED, EntryColumns
from benchfleet_contract.entries import Entries, columns_of
from benchfleet_contract.imports import Unread
from benchfleet_contract.transfer import (
    MAX_BATCH_ROWS,
    MAX_BATCH_SAMPLES,
    SAMPLES_PER_OPERATOR,
    Draft,
    Entry,
    ImportOptions,
    LabMetadata,
)

FILE_NAME = "\N{OBJECT REPLACEMENT CHARACTER}"
"""Stands for the file's name until ids are made, so that a renamed file gives the same ones."""
_CHARS_PER_SAMPLE = 20
_DATES = {"measured_at", "ordered_at"}
_MODELS = {"metrics", "conditions", "environment", "caveats", "profile", "budgets"}

Part: TypeAlias = Entries | Unread | LabMetadata


@dataclass(frozen=True)
class Judge:
    options: ImportOptions
    file_name: str
    has_ids: bool
    restoring: bool
    seen: Seen

    def parts(self, items: Iterable[Item], most_rows: int | None = None) -> Iterator[Part]:
        waiting: list[Row | Unread] = []
        samples = 0
        for item in items:
            if isinstance(item, Row):
                waiting.append(item)
                samples += _samples_in(item.literal)
            elif isinstance(item, Unread):
                waiting.append(item)
                samples += len(item.text) // _CHARS_PER_SAMPLE
            elif self.restoring:
                # Alerts name results, so those must be stored first.
                yield from self._batch(waiting)
                yield item
                waiting, samples = [], 0
            if len(waiting) == (most_rows or MAX_BATCH_ROWS) or samples > MAX_BATCH_SAMPLES:
                yield from self._batch(waiting)
                waiting, samples = [], 0
        yield from self._batch(waiting)

    def _batch(self, items: Sequence[Row | Unread]) -> Iterator[Entries | Unread]:
        rows = [each for each in items if isinstance(each, Row)]
        unread = [each for each in items if not isinstance(each, Row)] if len(rows) < len(items) else []
        while rows:
            literal, faults = self._validated([row.literal for row in rows])
            meant = literal
            if not faults and any(row.meant for row in rows):
                meant, faults = self._validated([row.meant or row.literal for row in rows])
            if not (faults := faults or self._in_the_future(meant)):
                break
            unread += [
                Unread(line=rows[at].line, text=text, reason=why) for at, (text, why) in faults.items()
            ]
            rows = [row for at, row in enumerate(rows) if at not in faults]
        parts: list[tuple[int, Entries | Unread]] = [(each.line, each) for each in unread]
        if rows:
            parts.append((rows[0].line, self._identified(literal, meant)))
        yield from (part for _, part in sorted(parts, key=itemgetter(0)))

    def _validated(self, rows: list[dict[str, Any]]) -> tuple[Entries, dict[int, tuple[str, str]]]:
        """The rows in JSON's types, unless some have faults. Each of those has its text and the reason."""
        model, rows = Entry if self.has_ids else Draft, self._with_options(rows)
        required = {name: [None] * len(rows) for name in REQUIRED if name in model.model_fields}
        try:
            valid = EntryColumns.model_validate(required | columns_of(rows, model.model_fields))
        except ValidationError:
            faults = {at: fault for at, row in enumerate(rows) if (fault := _fault_of(model, row))}
            if not faults:
                raise
            return Entries(0, {}), faults
        entries = Entries(len(rows), vars(valid))
        if nested := _MODELS & entries.columns.keys():
            dumped = valid.model_dump(mode="json", include=nested, exclude_unset=True, exclude_defaults=True)
            entries.columns |= dumped
        return entries, {at: (entries["name"][at], why) for at, why in impossible_figures(entries).items()}

    def _with_options(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if device := self.options.device:
            rows = [row | {"device": device, "device_key": None, "device_labels": None} for row in rows]
        if labels := self.options.labels:
            rows = [
                row | {"labels": own | labels} if isinstance(own := row.get("labels", {}), dict) else row
                for row in rows
            ]
        return rows

    def _in_the_future(self, entries: Entries) -> dict[int, tuple[str, str]]:
        """Another lab's history arrives whole, whatever that lab accepted."""
        latest = latest_date()
        return {
            at: (name, f"its date, {date:%Y-%m-%d}, is in the future")
            for at, (name, date) in enumerate(() if self.restoring else entries.each("name", "measured_at"))
            if date and date > latest
        }

    def _identified(self, literal: Entries, meant: Entries) -> Entries:
        for entries in {literal, meant}:
            for name in _DATES & entries.columns.keys():
                entries[name] = to_jsonable_python(entries[name])
        if not self.restoring:
            meant["id"] = self.seen.next_ids(literal)
            meant["name"] = [name.replace(FILE_NAME, self.file_name) for name in meant["name"]]
            meant.fill(series=None)
        if None in meant["measured_at"]:
            meant["rank"] = list(self._ranks(meant))
        return meant

    def _ranks(self, entries: Entries) -> Iterator[int]:
        """Our own listings put the newest first; in any other file, a series' later run is the newer."""
        known: dict[str, int] = {}
        shown = ("measured_at", "ordered_at", "labels", "name", "runtime", "backend", "params", "device")
        for measured_at, ordered_at, labels, *identity in entries.each(*shown):
            if measured_at or ordered_at:
                yield 0
            elif self.has_ids:
                yield self.seen.next_rank()
            else:
                identity.append(labels.get("branch"))
                if (spelling := repr(identity)) not in known:
                    known[spelling] = self.seen.rank_of_series(identity)
                yield known[spelling]


def _samples_in(row: dict[str, Any]) -> int:
    try:
        count = len(row.get("samples_ms") or ()) + len(row.get("warmup_ms") or ())
        if "metric_samples" in row or "profile" in row:
            count += sum(map(len, (row.get("metric_samples") or {}).values()))
            count += len(row.get("profile") or ()) * SAMPLES_PER_OPERATOR
    except (TypeError, AttributeError):  # It will be left unread.
        return MAX_BATCH_SAMPLES // 10
    return count


def _fault_of(model: type[Draft], row: dict[str, Any]) -> tuple[str, str] | None:
    try:
        model.model_validate(row)
    except ValidationError as error:
        problem = error.errors()[0]
        has_control = "x1f" in problem.get("ctx", {}).get("pattern", "")
        fault = "it has a control character" if has_control else problem["msg"]
        text = "" if problem["type"] == "missing" else str(problem["input"])
        return text, f"{'.'.join(map(str, problem['loc']))}: {fault}"
    return None
