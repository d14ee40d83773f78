"""Reads YAML as text with line numbers. Nothing is typed, so `1.10` and `007` stay as they were written."""

from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from benchfleet.sweeps.written import Entries, Items, Word, Written, as_list, as_word, refuse
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_SWEEP_FILE_BYTES

MAX_DEPTH = 12
MAX_VALUES = 500_000
"""Counting each use of an alias in full."""


def read_document(path: Path) -> Written:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SWEEP_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}") from None
    if len(content) > MAX_SWEEP_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_SWEEP_FILE_BYTES // 2**20} MB for a sweep file")
    try:
        documents = _Builder(path, YAML(typ="safe", pure=True).parse(content)).documents()
    except MarkedYAMLError as error:
        has_odd_spaces = b"\t" in content or "\N{NO-BREAK SPACE}".encode() in content
        hint = ". The file has tabs or no-break spaces; YAML needs plain spaces." if has_odd_spaces else ""
        context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        raise InputError(
            f"{path}, line {error.problem_mark.line + 1}: {error.problem}{context}{hint}"
        ) from None
    except YAMLError as error:
        raise InputError(f"{path} is not UTF-8 text: {str(error).splitlines()[0]}") from None
    if not documents:
        raise InputError(f"{path} is empty")
    if len(documents) > 1:
        refuse(documents[1], "a sweep file holds one YAML document")
    return documents[0]


class _Builder:
    def __init__(self, path: Path, stream: Iterator[events.Event]) -> None:
        self._path = path
        self._stream = stream
        self._anchors: dict[str, tuple[Written, int]] = {}
        self._values = 0

    def documents(self) -> list[Written]:
        found = [self._node(event, 0) for event in self._stream if isinstance(event, events.NodeEvent)]
        return [document for document in found if not (isinstance(document, Word) and document.is_null)]

    def _node(self, event: events.NodeEvent, depth: int) -> Written:
        where = f"{self._path}, line {event.start_mark.line + 1}"
        if depth > MAX_DEPTH:
            raise InputError(f"{where}: nested deeper than the limit of {MAX_DEPTH}")
        before = self._values
        self._values += 1
        node: Written
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"{where}: no anchor is called {event.anchor!r}. A glob needs quotes.")
            node, size = self._anchors[event.anchor]
            self._values += size
        elif getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            raise InputError(f"{where}: YAML tags are not supported. Text that starts with ! needs quotes.")
        elif isinstance(event, events.ScalarEvent):
            node = Word(event.value, where, "quoted" if event.style or event.tag else "plain")
        else:
            children = []
            while isinstance(child := next(self._stream), events.NodeEvent):
                children.append(self._node(child, depth + 1))
            is_list = isinstance(event, events.SequenceStartEvent)
            node = Items(children, where) if is_list else _entries(children, where)
        if self._values > MAX_VALUES:
            raise InputError(
                f"{where}: with its aliases, the file is over the limit of {MAX_VALUES:,} values"
            )
        if event.anchor and not isinstance(event, events.AliasEvent):
            self._anchors[event.anchor] = (node, self._values - before)
        return node


def _entries(children: list[Written], where: str) -> Entries:
    own: dict[str, tuple[Word, Written]] = {}
    merged: dict[str, tuple[Word, Written]] = {}
    for written_key, value in zip(children[::2], children[1::2], strict=True):
        key = as_word(written_key, "a key")
        if key.text == "<<":
            for source in as_list(value):
                if not isinstance(source, Entries):
                    refuse(key, "<< needs a mapping to merge")
                merged = {entry[0].text: entry for entry in source.entries} | merged
        elif key.text in own:
            refuse(key, given_twice(key, own[key.text][0]))
        else:
            own[key.text] = (key, value)
    return Entries(list((merged | own).values()), where)


def given_twice(key: Word, first: Word) -> str:
    line = first.where.rpartition(", ")[2]
    return f"duplicate key {key.text!r}, first on {line}. Keep one; to sweep several values, give a list."
