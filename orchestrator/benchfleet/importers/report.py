"""A cleaned report, which knows the line that each of its characters came from."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from itertools import accumulate
from typing import NamedTuple

from pydantic import ValidationError

from benchfleet.importers.cleaning import Line, clean
from benchfleet.importers.plausibility import impossible_figure
from benchfleet_contract.imports import Reading, Unread

NUMBER = r"\d{1,20}+(?:\.\d{1,30}+)?+(?:[eE][+-]?\d{1,3}+)?+(?![.,]?\d)"
COUNT = r"\d{1,18}+"
ROW_END = r"(?=\s|$|[A-Za-z]\w\w)"  # The next name follows at once where a line break was deleted.
UNIT = r"(?:ns|us|[\u03bc\xb5]s|ms|s)"
_POWER_OF_TEN = {"ns": -6, "us": -3, "\u03bcs": -3, "\xb5s": -3, "ms": 0, "s": 3}
_SUFFIX = re.compile(r"\.(?:onnx|ort|tflite|lite|pb|param|trt|plan|engine|uff|caffemodel|txt|log|md|out)$")


class Found(NamedTuple):
    offset: int
    item: Reading | Unread


class Report:
    def __init__(self, source: str, name_hint: str | None, stderr: str = "") -> None:
        self.name_hint = name_hint
        apart = list(clean(stderr))
        self.lines = [*apart, *clean(source)]
        self.starts = list(accumulate((len(line.text) + 1 for line in self.lines), initial=0))
        self.stderr_end = self.starts[len(apart)]
        """A program's standard error stands above its output, so a line's place there tells of no run."""
        self.text = "".join(f"{line.text}\n" for line in self.lines)
        self.flat = self.text.replace("\n", " ")
        """The same at the same offsets, for patterns that must hold where line breaks were lost or added."""

    def index_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.lines)) - 1

    def line_at(self, offset: int) -> Line:
        return self.lines[self.index_at(offset)]

    def line_span(self, offset: int) -> tuple[int, int]:
        index = self.index_at(offset)
        return self.starts[index], self.starts[index + 1] - 1

    def rest_of_line(self, offset: int, limit: int = 2000) -> str:
        return self.text[offset : offset + limit].partition("\n")[0]

    def name_for(self, model: str | None, tool: str) -> str:
        return model_name(model or self.name_hint or tool) or tool

    def find(self, pattern: str, start: int, end: int) -> list[re.Match[str]]:
        """In the pattern, a space also matches a line break."""
        return list(re.compile(pattern.replace(" ", r"\s")).finditer(self.text, start, end))

    def reading(
        self, offset: int, tool: str, meant: Mapping[str, object] | None = None, /, **fields: object
    ) -> Found:
        """`fields` make an imported result's id, so reading them otherwise doubles old imports.

        A correction goes in `meant`, which is what is stored.
        """
        if meant:
            defaults = Reading.model_fields
            literal = {name: fields.get(name, defaults[name].default) for name in meant}
            fields = {**fields, **meant, "literal": literal}
        try:
            reading = Reading.model_validate({"tool": tool, "line": self.line_at(offset).number, **fields})
        except ValidationError as error:
            problem = error.errors()[0]
            return self.unread(offset, f"{problem['loc'][0]}: {problem['msg']}")
        if reason := impossible_figure(reading):
            return self.unread(offset, reason)
        return Found(offset, reading)

    def unread(self, offset: int, reason: str, *, tool_error: bool = False) -> Found:
        number, text = self.line_at(offset).number, self.rest_of_line(offset, 200)
        return Found(offset, Unread(line=number, text=text, reason=reason, tool_error=tool_error))

    def spoilt(self, offset: int, name: str, error: re.Match[str]) -> Found:
        """A timing that the tool printed although the model had failed to run."""
        words = " ".join(self.rest_of_line(error.start(), 160).split()[: len(error[0].split())])
        reason = f"{name[:200]} failed at line {self.line_at(error.start()).number}: {words}"
        return self.unread(offset, reason, tool_error=True)


Importer = Callable[[Report], Iterator[Found]]
SIGNS: dict[Importer, tuple[str, ...]] = {}


def known_by(*patterns: str) -> Callable[[Importer], Importer]:
    """A long text with none of these is not cleaned for this tool. One that starts with a literal is fast."""

    def note(read: Importer) -> Importer:
        SIGNS[read] = patterns
        return read

    return note


def milliseconds(number: str | None, unit: str) -> float | None:
    """Moves the decimal point, so that the result has the digits that were printed."""
    return None if number is None else float(Decimal(number).scaleb(_POWER_OF_TEN[unit]))


def model_name(path: str) -> str:
    return _SUFFIX.sub("", re.split(r"[/\\]", path.strip("'\""))[-1])


def moment(text: str | None, *formats: str) -> datetime | None:
    """An ISO date, or one in the given formats. None when it is neither."""
    for layout in (None, *formats) if text else ():
        try:
            if layout:
                return datetime.strptime(f"{text}Z", f"{layout}%z")
            parsed = datetime.fromisoformat(str(text))
        except ValueError:
            continue
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return None


def given(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}
