"""Telling what a file holds, and reading it."""

import hashlib
import posixpath
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, TextIO

from benchfleet.importers import plain_csv
from benchfleet.importers.namesakes import Namesakes
from benchfleet.importers.plain_csv.layout import find_header
from benchfleet.importers.rows import Row
from benchfleet.transfer import archive
from benchfleet.transfer.archive import Item
from benchfleet.transfer.judging import FILE_NAME, Judge, Part
from benchfleet.transfer.seen import Seen
from benchfleet.transfer.text import open_text
from benchfleet_contract.entries import Entries
from benchfleet_contract.errors import InputError
from benchfleet_contract.imports import Unread
from benchfleet_contract.settings import Settings
from benchfleet_contract.sizes import describe_size
from benchfleet_contract.transfer import OWN_TOOL, ImportOptions, LabMetadata, Origin

MAX_REPORT_BYTES = 64 * 2**20
MAX_REPORT_LINES = 2_000_000
_START_CHARS = 2**16
# As many characters at least, in any encoding.
_HEAD_BYTES = 4 * _START_CHARS
_HOPELESS_ROWS, MAX_UNREADABLE_LINES = 100, 1000
_HEADER = "header with `name` and a column such as mean_ms, or one that --metric names"


@contextmanager
def opened(source: Path | BinaryIO, options: ImportOptions) -> Iterator["ResultFile"]:
    """Errors name the file. Its head is judged first. A pipe is copied to disk, to be read more than once."""
    shown_as = str(source) if isinstance(source, Path) else "stdin"
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
            copy = Path(stack.enter_context(TemporaryDirectory())) / "input"
            with copy.open("wb") as head:
                while (room := _HEAD_BYTES - head.tell()) and (chunk := stream.read(room)):
                    head.write(chunk)
            file = ResultFile(copy, shown_as, options, piped=True)
            if not room:
                file.require_a_result()
            if isinstance(source, Path) and source.is_file():
                yield ResultFile(source, shown_as, options, piped=False)
            else:
                _spool(stream, copy, is_report=file.is_report)
                yield ResultFile(copy, shown_as, options, piped=True)
    except OSError as error:
        raise InputError(f"{shown_as}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{shown_as}: it is not UTF-8 or UTF-16 text; save it as UTF-8") from None
    except InputError as error:
        raise InputError(f"{shown_as}: {error}") from None


def _spool(stream: BinaryIO, path: Path, *, is_report: bool) -> None:
    most = min(Settings().max_upload_gb * 2**30, shutil.disk_usage(path).free / 2)
    with path.open("ab") as copy:
        while chunk := stream.read(_HEAD_BYTES):
            copy.write(chunk)
            if is_report:
                _require_report_size(copy.tell())
            if copy.tell() > most:
                raise InputError(
                    f"a pipe may bring {describe_size(int(most))}, which is BENCHFLEET_MAX_UPLOAD_GB or half "
                    f"of what is free in {path.parents[1]}; save it as a file, or split it"
                )


def _require_report_size(size: int) -> None:
    if size > MAX_REPORT_BYTES:
        raise InputError(
            f"it is no export, and has no CSV {_HEADER}, and a tool's report may have "
            f"{MAX_REPORT_BYTES // 2**20} MB; split it"
        )


class ResultFile:
    """Yields each result as the API takes it."""

    def __init__(self, path: Path, shown_as: str, options: ImportOptions, *, piped: bool) -> None:
        self.path, self.options, self._piped = path, options, piped
        self.is_report = self._is_array = False
        self.shown_as = _printable(shown_as)
        with open_text(path, errors="replace") as text:
            start = text.read(_START_CHARS)
        if not start.strip():
            raise InputError("it is empty")
        if start.count("\0") > len(start) // 300:
            raise InputError("it is not UTF-8 or UTF-16 text; unpack it, or save it as UTF-8")
        self._has_ids, self._items = self._choose_reader(start)
        names_columns = options.params or options.label_columns or options.metrics
        if names_columns and not isinstance(self._items, plain_csv.PlainCsv):
            raise InputError(f"--param, --label-column and --metric need a CSV {_HEADER}")
        self.restoring = self._has_ids and not (options.device or options.labels)
        self.tool = OWN_TOOL if self._has_ids else None

    def require_a_result(self) -> None:
        """For the head of a long file, which ends anywhere. A report may begin with any amount of log."""
        if self.is_report:
            return
        unread: list[Unread] = []
        items = self._items.rows() if isinstance(self._items, plain_csv.PlainCsv) else self._items
        with suppress(UnicodeDecodeError):
            try:
                for item in self._judged(items, most_rows=1):
                    if isinstance(item, Entries):
                        return
                    unread += [item] if isinstance(item, Unread) and not item.is_note else []
                    if len(unread) == MAX_UNREADABLE_LINES:
                        break
            except InputError:  # The rest of the file may settle it.
                return
        lines = 0 if self._is_array else self.path.read_bytes().count(b"\n")
        if len(unread) >= _HOPELESS_ROWS or lines >= MAX_UNREADABLE_LINES:
            rows = max(len(unread), min(lines, MAX_UNREADABLE_LINES))
            first = f"; line {unread[0].line}: {unread[0].reason[:300]}" if unread else ""
            raise InputError(f"it begins with {rows:,} rows that hold no result{first}")

    def origin(self) -> Origin | None:
        """None for our own files, whose results have ids. Bytes that are no text stop a table here."""
        if self._has_ids:
            return None
        digest = hashlib.sha256()
        errors = "strict" if isinstance(self._items, plain_csv.PlainCsv) else "replace"
        with open_text(self.path, errors=errors, newline=None) as text:
            while piece := text.read(_START_CHARS):
                digest.update(piece.encode())
        path = None if self._piped else _printable(self.path.resolve().as_posix())
        return Origin(content=digest.hexdigest(), path=path)

    def _choose_reader(self, start: str) -> tuple[bool, Iterable[Item]]:
        options = self.options
        if options.tool in (None, OWN_TOOL):
            if archive.is_export(start):
                return True, self._through(archive.read_export)
            if archive.is_result_array(start) or start.strip() == "[]":
                self._is_array = True
                return True, self._through(archive.read_result_array)
        if options.tool in (None, OWN_TOOL, plain_csv.TOOL):
            if header := find_header(start, needs_timing=not options.metrics):
                table = plain_csv.PlainCsv(partial(open_text, self.path), header, options)
                return header.is_ours, table
            if options.tool:
                raise InputError(f"it is no export, and has no {_HEADER}")
        _require_report_size(self.path.stat().st_size)
        self.is_report = True
        return False, self._report()

    def _through(self, read: Callable[[TextIO], Iterator[Item]]) -> Iterator[Item]:
        with open_text(self.path) as text:
            yield from read(text)

    def _report(self) -> Iterator[Item]:
        from benchfleet.importers.registry import read_report

        with open_text(self.path, errors="replace", newline=None) as file:
            text = file.read()
        if text.count("\n") > MAX_REPORT_LINES:
            raise InputError(f"a tool's report may have {MAX_REPORT_LINES:,} lines; split it")
        try:
            items = read_report(text, tool=self.options.tool, name_hint=self.options.name or FILE_NAME)
        except InputError as error:
            if self.options.tool:
                raise
            raise InputError(f"{error}, nor a CSV {_HEADER}") from None
        namesakes = Namesakes()
        for index, item in enumerate(items):
            if isinstance(item, Unread):
                yield item
                continue
            # Within a run every row is a case. Across runs only another model's file makes one.
            case = index if item.run is not None else posixpath.normpath((item.model_path or "").strip("'\""))
            apart = namesakes.params_for(case, item.run, item.name, item.device, item.backend, item.params)
            fields = {**vars(item), "source": item.tool}
            meant = fields | {"params": item.params | apart} if apart or item.literal else None
            yield Row(item.line, fields | item.literal, meant)

    def __iter__(self) -> Iterator[dict[str, Any] | Unread | LabMetadata]:
        for part in self.parts():
            yield from part.rows() if isinstance(part, Entries) else [part]

    def parts(self) -> Iterator[Part]:
        """With the results in batches."""
        is_empty = True
        for part in self._judged(self._items):
            is_empty = False
            if isinstance(part, Entries):
                self.tool = self.tool or part["source"][0]
            yield part
        if is_empty and not self._has_ids:
            raise InputError("it holds no results")

    def _judged(self, items: Iterable[Item], most_rows: int | None = None) -> Iterator[Part]:
        with closing(Seen()) as seen:
            judge = Judge(self.options, Path(self.shown_as).stem, self._has_ids, self.restoring, seen)
            yield from judge.parts(items, most_rows)


def _printable(name: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in name)[-2000:]
