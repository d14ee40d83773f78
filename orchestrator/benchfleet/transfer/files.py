"""Telling what a file holds, and reading it into results with ids."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, TextIO

from pydantic import ValidationError

from benchfleet.importers import plain_csv
from benchfleet.importers.plausibility import impossible_figure
from benchfleet.transfer import archive
from benchfleet.transfer.archive import Item
from benchfleet.transfer.seen import Seen
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Unread
from benchfleet_contract.transfer import Entry, Figures, ImportOptions, Surroundings

OWN_TOOL = "benchfleet"
MAX_REPORT_BYTES = 64 * 2**20
MAX_REPORT_LINES = 2_000_000
_START_CHARS = 2**16
# Stands for the file's name until ids are made, so that a renamed file gives the same ones.
_FILE_NAME = "\N{OBJECT REPLACEMENT CHARACTER}"


@contextmanager
def opened(source: Path | BinaryIO, options: ImportOptions) -> Iterator["ResultFile"]:
    """Errors name the file. A pipe is copied to disk first, since a file may be read more than once."""
    shown_as = str(source) if isinstance(source, Path) else "stdin"
    try:
        with ExitStack() as stack:
            if isinstance(source, Path) and source.is_file():
                path = source
            else:
                stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
                path = Path(stack.enter_context(TemporaryDirectory())) / "input"
                with path.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            yield ResultFile(path, shown_as, options)
    except OSError as error:
        raise InputError(f"{shown_as}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{shown_as}: {error}") from None


class ResultFile:
    """Yields each result as the API takes it."""

    def __init__(self, path: Path, shown_as: str, options: ImportOptions) -> None:
        self._path, self._options = path, options
        self.shown_as = "".join(each if each.isprintable() else "?" for each in shown_as)[-2000:]
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            start = text.read(_START_CHARS)
        if not start.strip():
            raise InputError("it is empty")
        if start.count("\0") > len(start) // 300:
            raise InputError("it is not UTF-8 text; unpack it, or save it as UTF-8")
        self._has_ids, self._items = self._choose_reader(start)
        self.restoring = self._has_ids and not (options.device or options.labels)
        self.tool = OWN_TOOL if self._has_ids else None

    def _choose_reader(self, start: str) -> tuple[bool, Iterable[Item]]:
        options = self._options
        if options.tool in (None, OWN_TOOL):
            if archive.is_export(start):
                return True, self._through(archive.read_export)
            if archive.is_result_array(start) or start.strip() == "[]":
                return True, self._through(archive.read_result_array)
        if options.tool in (None, OWN_TOOL, plain_csv.TOOL):
            if header := plain_csv.find_header(start):
                table = plain_csv.PlainCsv(self._open(), header, options.decimal, options.date_order)
                return header.is_ours, table
            if options.tool:
                raise InputError(
                    "it is no export, and has no header with `name` and a column such as mean_ms"
                )
        return False, self._report()

    def _open(self) -> Callable[[], TextIO]:
        return partial(open, self._path, encoding="utf-8-sig", newline="")

    def _through(self, read: Callable[[TextIO], Iterator[Item]]) -> Iterator[Item]:
        with self._open()() as text:
            yield from read(text)

    def _report(self) -> Iterator[Item]:
        from benchfleet.importers.registry import read_report

        if self._path.stat().st_size > MAX_REPORT_BYTES:
            raise InputError(f"a tool's report may have {MAX_REPORT_BYTES // 2**20} MB; split it")
        text = self._path.read_text(encoding="utf-8-sig", errors="replace")
        if text.count("\n") > MAX_REPORT_LINES:
            raise InputError(f"a tool's report may have {MAX_REPORT_LINES:,} lines; split it")
        try:
            items = read_report(text, tool=self._options.tool, name_hint=self._options.name or _FILE_NAME)
        except InputError as error:
            if self._options.tool:
                raise
            raise InputError(f"{error}, nor a CSV header with `name` and a column such as mean_ms") from None
        for item in items:
            yield item if isinstance(item, Unread) else (item.line, {**vars(item), "source": item.tool})

    def __iter__(self) -> Iterator[dict[str, Any] | Unread | Surroundings]:
        found = 0
        with closing(Seen()) as seen:
            try:
                for item in self._items:
                    found += 1
                    if isinstance(item, tuple):
                        yield self._identified(*item, seen)
                    elif isinstance(item, Unread) or self.restoring:
                        yield item
            except UnicodeDecodeError:
                raise InputError("it is not UTF-8 text; save it as UTF-8") from None
        if not found and not self._has_ids:
            raise InputError("it holds no results")

    def _identified(self, line: int, fields: dict[str, Any], seen: Seen) -> dict[str, Any] | Unread:
        if self._options.device:
            fields |= {"device": self._options.device, "device_key": None}
        if self._options.labels and isinstance(labels := fields.get("labels", {}), dict):
            fields["labels"] = {**labels, **self._options.labels}
        try:
            figures = (Entry if self._has_ids else Figures).model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            has_control = "x1f" in problem.get("ctx", {}).get("pattern", "")
            fault = "it has a control character" if has_control else problem["msg"]
            reason = f"{'.'.join(map(str, problem['loc']))}: {fault}"
            text = "" if problem["type"] == "missing" else str(problem["input"])
            return Unread(line=line, text=text, reason=reason)
        if impossible := impossible_figure(figures):
            return Unread(line=line, text=figures.name, reason=impossible)
        self.tool = self.tool or figures.source
        result = figures.model_dump(mode="json", exclude_defaults=True)
        if figures.measured_at is None and figures.ordered_at is None:
            # Our own listings put the newest first; in any other file, a series' later run is the newer.
            result["rank"] = seen.next_rank() if self._has_ids else seen.rank_of_series(result)
        if self.restoring:
            return result
        result["id"] = seen.next_id(result)
        result["name"] = figures.name.replace(_FILE_NAME, Path(self.shown_as).stem)
        return result
