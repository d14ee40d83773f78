"""Takes off what terminals, logs, mail and web pages put around a report's lines."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_MOMENT = rf"\d{{4}}-\d\d-\d\d[T ]{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_LOGCAT_TIME = rf"(?:(?:\d{{4}}-)?\d\d-\d\d {_CLOCK}(?: [+-]\d{{4}})?|\d{{1,10}}\.\d{{3,9}})"
_TAG = r"[\w.@/-]{1,60}"
_SPACED_TAG = r"[\w.@/ -]{1,60}"

ESCAPES = re.compile(
    r"(?:[\x1b\u241b\ufffd]|\^\[|\\033|\\x1b)\[[\d;?]{0,30}[A-Za-z]|\x1b\(B|\x1b\][^\x07\x1b\n]{0,300}\x07"
    r"|\[(?:[01];3\d|0)?m(?=[\sA-Z\[]|$)(?<!\[m)|[\ufeff\u200b-\u200d\u2060\xad]"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")
_HTML = re.compile(r"</?(?:pre|code|span|div|p|br|td|th|tr|b|strong)(?: [^<>]{0,200})?/?>")
_ENTITY = re.compile(r"&(?:nbsp|lt|gt|amp|quot|mu|micro|#\d{2,4});")
# These can't be mistaken for a report's own words, so they also show where a lost line break was.
_STAMPS = re.compile(
    rf"(?<!\S)(?:{_LOGCAT_TIME} (?:\w{{1,20}} )?\d{{1,7}} \d{{1,7}} [VDIWEF] {_SPACED_TAG}:"  # threadtime
    rf"|(?:{_LOGCAT_TIME} (?:\d+-\d+/\S{{1,100}} )?)?[VDIWEF]/{_TAG} ?(?:\( ?\d{{1,7}}\))?:"  # time, brief
    rf"|{_MOMENT} \d+-\d+ {_TAG} \S{{1,100}} [VDIWEF](?!\S)"  # Android Studio
    r"|[VDIWEF]\( ?\d{1,7}(?:: ?\w{1,8})?\)"  # logcat: process, thread
    rf"|\[ {_LOGCAT_TIME} \d{{1,7}}: ?\w{{1,8}} [VDIWEF]/{_TAG} ?\]"  # logcat: long
    rf"|(?:{_MOMENT}: [IWE]|[IWE]\d{{4}} {_CLOCK} \d{{1,20}}) \S{{1,200}}:\d+\]"  # glog
    rf"|\d{{4}}-\d\d-\d\dT{_CLOCK}(?<=\d{{3}})Z(?: \d\d[OE]\+?(?!\S))?|\[(?:{_MOMENT}|{_CLOCK})\]"  # CI
    r"|INFO:|(?<= )(?=#{2,6} \w))"
)
_QUOTING = r"(?:> ?|[+-](?![\d+-]) ?|// |\* |\+(?=\d{4}-)){0,20}"
_MARKERS = re.compile(
    rf"{_QUOTING}(?:[\w.-]{{1,60}} \| (?![^|]*\|))?"  # Compose names the service.
    rf"(?:(?:{_MOMENT}:? (?!Running |Run on |Benchmark )|{_CLOCK}:? |\[ ?\d+\.\d{{6}}\] ?){_QUOTING})?"
)
_FENCE = re.compile(r"```++(?:[a-z]{1,10}$)?|^~~~++[a-z]{0,10}$")
_RULE = re.compile(r"-{10,}+|(?<!\S)(?:[-=\u2014\u2500]{5,}+|:?-{3,}+:?)(?!\S)")
_ESCAPED = re.compile(r"\\([_*\[\]<>#])")


class Line(NamedTuple):
    number: int
    text: str
    fenced: bool
    tabbed: str = ""
    """The file's line, if it has tabs, which may part the cells of a spreadsheet."""


def clean(text: str) -> Iterator[Line]:
    """The lines that hold anything, with single spaces. A line of the file may become several."""
    fenced = False
    for number, line in enumerate(re.split(r"\r*+\n|\r", re.sub(r"\r{3,}", "\r", text)), 1):
        line = _HTML.sub(" ", _CONTROLS.sub(" ", ESCAPES.sub("", line)))
        tabbed = line if "\t" in line else ""
        line = " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), line).split())
        for stamped in _STAMPS.split(line):
            for index, part in enumerate(_FENCE.split(_unmarked(stamped.strip()))):
                fenced ^= index > 0
                if words := _RULE.sub(" ", _ESCAPED.sub(r"\1", part)).split():
                    yield Line(number, " ".join(words), fenced, tabbed)


def _unmarked(line: str) -> str:
    if markers := _MARKERS.match(line):
        line = line[markers.end() :]
    if line.startswith("|") or line.count(" | ") > 2:
        return " ".join(cell.strip(" `*") for cell in line.split("|"))
    return line
