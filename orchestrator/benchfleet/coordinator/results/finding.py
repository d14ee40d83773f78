"""Filters as people type them into a page, turned into the exact ones that queries take.

A value that the lab has means itself. Any other is read again without regard to case, then to accents,
and then as a part of one. Only listings use this: what changes history takes exact filters.
"""

import glob
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase

from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator.context import Coordinator
from benchfleet.coordinator.placement.selectors import loosened, selected_ids
from benchfleet.coordinator.results.comparisons import filters_of
from benchfleet.store import vocabulary
from benchfleet.store.result_search import label_is_used
from benchfleet.store.series_identity import canonical
from benchfleet.store.series_queries import is_named, matching
from benchfleet.store.vocabulary import Field, Listed
from benchfleet_contract.results import ResultQuery

_MOST_OFFERED = 8
_MOST_LABEL_VALUES = 5000
_LONGEST_LOOSE = 200
_GAP = re.compile(r"[\s_-]+")
_VALUE = re.compile(r"(?<==).*?(?=,[^,=]+=|$)")
_LETTERS = re.compile(r"[^\W\d_](?:-[^\W\d_])?")
_CHARACTER_OR_SET = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)


@dataclass(frozen=True)
class Hint:
    """What else someone may have meant."""

    field: Field
    typed: str
    offered: Sequence[str]
    is_ambiguous: bool


@dataclass
class Finder:
    coordinator: Coordinator
    listed: Listed = "results"
    hints: list[Hint] = field(default_factory=list)

    def name(self, typed: str) -> str | None:
        """A glob."""
        if not typed.strip():
            return None
        known = self.known("name")
        for spelling in (typed, *_readings(typed.strip(), known)):
            if any(is_named(name, spelling) for name in known):
                return spelling
        self._hint("name", typed, [], known)
        return typed.strip()

    def one(self, of: Field, typed: str) -> str | None:
        """For a filter that takes a single value."""
        return self._sole(of, typed, self.known(of)) if typed.strip() else None

    def devices(self, *typed: str) -> list[str]:
        """Selectors."""
        return [selector for text in typed if text.strip() for selector in self._device(text)]

    def params(self, *typed: str) -> list[str]:
        return [self._param(text) for text in typed if text.strip()]

    def labels(self, *typed: str) -> list[str]:
        return [self._label(text) for text in typed if text.strip()]

    def side(self, typed: str) -> str:
        """Of a comparison. Its labels and params, which tell builds apart, stay as they were typed."""
        quiet = Finder(self.coordinator)  # A hint would replace the whole side.
        parts = []
        for key, value in filters_of(typed):
            meant: str | None = value
            match key:
                case "name":
                    meant = quiet.name(value)
                case "project" | "runtime" | "backend":
                    meant = quiet.one(key, value)
                case "device" if value and quiet.devices(value) != [value]:
                    meant = quiet.one("device", value)
            parts.append((key, meant or value))
        return typed if parts == filters_of(typed) else ",".join(map("=".join, parts))

    def known(self, of: Field) -> list[str]:
        with self.coordinator.database.read() as tx:
            return vocabulary.of(tx, of, self.listed)

    def suggest(self, of: Field, typed: str) -> list[str]:
        """Those that start with it come first."""
        text, known = typed.strip(), self.known(of)
        found = _fitting(_readings(text, known)[-1], known)
        return sorted(found, key=lambda value: not folded(value).startswith(folded(text)))

    def _device(self, typed: str) -> list[str]:
        text = typed.strip()
        loose = loosened(canonical(text[:_LONGEST_LOOSE]))
        with self.coordinator.database.read() as tx:
            for selectors in ([text], loose):
                if selected_ids(tx, selectors, self.coordinator.now()):
                    return selectors
            known = vocabulary.of(tx, "device")
            accented = [_VALUE.sub(lambda value: _any_accent(value[0], known), each) for each in loose]
            if selected_ids(tx, accented, self.coordinator.now()):
                return accented
        self._hint("device", typed, [], known)
        return [text]

    def _param(self, typed: str) -> str:
        text = _tight(typed)
        with self.coordinator.database.read() as tx:
            if "=" in text and matching(tx, ResultQuery(param=[text]), None):
                return text
        # A part of a number is another number.
        return self._sole("param", typed, self.known("param"), text, whole=text[-1].isdigit())

    def _label(self, typed: str) -> str:
        text = _tight(typed)
        key, equals, value = text.partition("=")
        if not equals:
            return self._sole("label", typed, self.known("label"))
        with self.coordinator.database.read() as tx:
            for spelling in (typed.partition("=")[2], value):
                if label_is_used(tx, key, canonical(spelling)):
                    return f"{key}={spelling}"
            keys = [each for each in vocabulary.label_keys(tx) if folded(each) == folded(key)]
            known = [f"{k}={v}" for k in keys for v in vocabulary.label_values(tx, k, _MOST_LABEL_VALUES)]
        return self._sole("label", typed, known or self.known("label"), text, whole=value.isdigit())

    def _sole(
        self, of: Field, typed: str, known: Sequence[str], text: str | None = None, *, whole: bool = False
    ) -> str:
        text = text or typed.strip()
        found: Sequence[str] = []
        for spelling in map(canonical, (typed, text)):
            found = found or [each for each in known if each == spelling]
        for reading in _readings(text, known)[1 : 3 if whole else None]:
            found = found or _fitting(reading, known)
        if len(found) == 1:
            return found[0]
        self._hint(of, typed, found, known)
        return text

    def _hint(self, of: Field, typed: str, found: Sequence[str], known: Iterable[str]) -> None:
        spelt = {folded(each): each for each in known}
        near = found or [spelt[each] for each in get_close_matches(folded(typed.strip()), spelt)]
        self.hints.append(Hint(of, typed, near[:_MOST_OFFERED], is_ambiguous=bool(found)))


def folded(text: str) -> str:
    """Without case or accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))


def _readings(text: str, known: Sequence[str]) -> list[str]:
    """Ever looser globs: as it is; in any case; with any accents; as a part, with gaps between words."""
    text = canonical(text)
    if len(text) > _LONGEST_LOOSE:
        return [text]
    literal = [glob.escape(word) if "[" in word else word for word in _GAP.split(text)]
    loose = (_any_accent(each, known) for each in (text, f"*{'*'.join(literal)}*"))
    return [text, *map(_any_case, (text, *loose))]


def _any_accent(pattern: str, known: Sequence[str]) -> str:
    """Each letter stands for those like it that the known values have."""
    alike = grouped(set("".join(known)), folded)

    def any_of(found: re.Match[str]) -> str:
        letters = {found[0], *alike.get(folded(found[0]), ())} if found[0].isalpha() else set()
        return f"[{''.join(sorted(letters))}]" if len({*map(str.lower, letters)}) > 1 else found[0]

    return _CHARACTER_OR_SET.sub(any_of, pattern)


def _any_case(pattern: str) -> str:
    def either(found: re.Match[str]) -> str:
        if found[0][1:]:
            return f"{found[0][:-1]}{''.join(_LETTERS.findall(found[0])).swapcase()}]"
        cases = sorted({each for each in (found[0], found[0].lower(), found[0].upper()) if len(each) == 1})
        return f"[{''.join(cases)}]" if len(cases) > 1 else found[0]

    return _CHARACTER_OR_SET.sub(either, pattern)


def _fitting(pattern: str, known: Iterable[str]) -> list[str]:
    return [each for each in known if fnmatchcase(each, pattern)]


def _tight(pair: str) -> str:
    return "=".join(part.strip() for part in pair.split("=", 1))
