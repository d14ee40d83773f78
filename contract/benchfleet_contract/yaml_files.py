"""Reads a YAML file as events, held to limits, so that a small file can't stand for a vast one."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_SWEEP_FILE_BYTES

# Each use of an alias counts in full towards all three.
MAX_DEPTH = 12
MAX_VALUES = 500_000
"""Each part of a text with commas is one, since it may be read as a list."""
MAX_CHARS = 8 * 2**20


def read_content(path: Path, kind: str) -> bytes:
    """`kind` is what to call the file, such as "a sweep file"."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SWEEP_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}") from None
    if len(content) > MAX_SWEEP_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_SWEEP_FILE_BYTES // 2**20} MB for {kind}")
    return content


def place(path: Path, event: events.Event) -> str:
    return f"{path}, line {event.start_mark.line + 1}"


def checked_events(path: Path, content: bytes) -> Iterator[events.Event]:
    """Up to the first mistake or limit. Every alias has a finished anchor, and every key is text."""
    tally = _Tally()
    for event in _parsed(path, content):
        if problem := tally.problem_with(event):
            raise InputError(f"{place(path, event)}: {problem}")
        yield event


def _parsed(path: Path, content: bytes) -> Iterator[events.Event]:
    yaml = YAML(typ="safe", pure=True)
    try:
        yield from yaml.parse(content)
    except MarkedYAMLError as error:
        has_odd_spaces = b"\t" in content or "\N{NO-BREAK SPACE}".encode() in content
        hint = ". The file has tabs or no-break spaces; YAML needs plain spaces." if has_odd_spaces else ""
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(
            f"{path}, line {error.problem_mark.line + 1}: {error.problem}{context}{hint}"
        ) from None
    except YAMLError as error:
        raise InputError(f"{path} is not UTF-8 text: {str(error).splitlines()[0]}") from None
    except AssertionError:  # How ruamel refuses a version.
        raise InputError(f"{path}: its %YAML line must say 1.1 or 1.2") from None
    except (ValueError, OverflowError):  # It passes these digits to chr and int unchecked.
        raise InputError(f"{path}: a \\U escape or a % line holds a number that is out of range") from None


@dataclass
class _Extent:
    """Of one node, with its aliases written out."""

    values: int = 1
    chars: int = 0
    depth: int = 0
    is_text: bool = False


@dataclass
class _Open:
    start: events.CollectionStartEvent
    extent: _Extent
    children: int = 0


class _Tally:
    def __init__(self) -> None:
        self._open: list[_Open] = []
        self._anchors: dict[str, _Extent] = {}
        self._values = self._chars = 0

    def problem_with(self, event: events.Event) -> str | None:
        if isinstance(event, events.CollectionEndEvent):
            closed = self._open.pop()
            self._finish(closed.extent, closed.start.anchor)
        if not isinstance(event, events.NodeEvent):
            return None
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                return f"no anchor is called {event.anchor[:100]!r}. A glob needs quotes."
            extent = self._anchors[event.anchor]
        elif isinstance(event, events.ScalarEvent):
            try:  # JSON spells a character past U+FFFF as two escapes, which ruamel leaves apart.
                event.value = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeDecodeError:
                return "a \\u escape stands for only half a character"
            extent = _Extent(1 + event.value.count(","), len(event.value), is_text=True)
        else:
            extent = _Extent()
        if problem := self._count(extent):
            return problem
        if isinstance(event, events.CollectionStartEvent):
            self._anchors.pop(event.anchor, None)  # Inside it, its name would be a loop.
            self._open.append(_Open(event, extent))
        else:
            self._finish(extent, event.anchor)
        return None

    def _count(self, extent: _Extent) -> str | None:
        self._values += extent.values
        self._chars += extent.chars
        if len(self._open) + extent.depth > MAX_DEPTH:
            return f"nested deeper than the limit of {MAX_DEPTH}"
        if self._values > MAX_VALUES:
            return f"with its aliases, the file is over the limit of {MAX_VALUES:,} values"
        if self._chars > MAX_CHARS:
            return f"with its aliases, the file is over the limit of {MAX_CHARS // 2**20} MB of text"
        if self._open and not extent.is_text:
            parent = self._open[-1]
            if isinstance(parent.start, events.MappingStartEvent) and parent.children % 2 == 0:
                return "a key needs a single value here, not a list or a mapping"
        return None

    def _finish(self, extent: _Extent, anchor: str | None) -> None:
        if anchor:
            self._anchors[anchor] = extent
        if self._open:
            parent = self._open[-1]
            parent.children += 1
            parent.extent.values += extent.values
            parent.extent.chars += extent.chars
            parent.extent.depth = max(parent.extent.depth, extent.depth + 1)
