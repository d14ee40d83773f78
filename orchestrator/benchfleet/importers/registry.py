"""The tools whose reports can be imported."""

import logging
import re
from collections.abc import Iterator

from benchfleet.importers.report import SIGNS, Found, Importer, Report
from benchfleet_contract.errors import InputError, NotFoundError
from benchfleet_contract.imports import Reading, Unread
from benchfleet_contract.plugins import BrokenPluginError, Plugins

log = logging.getLogger(__name__)

# Cleaning takes a second for each megabyte or so.
_LONG_CHARS, _LONG_LINES = 2**18, 20_000
_HUGE_CHARS, _NEAR_CHARS = 2**21, 2**14

IMPORTERS: Plugins[Importer] = Plugins("benchfleet.importers", "tool")


def read_report(
    text: str, *, tool: str | None = None, name_hint: str | None = None, stderr: str = ""
) -> Iterator[Reading | Unread]:
    """Everything in the text, in its order. `name_hint` names the results of a report that names no model."""
    tools = [tool] if tool else IMPORTERS.names()
    is_long = len(text) > _LONG_CHARS or text.count("\n") > _LONG_LINES
    is_hopeless = is_long and not any(_may_be_of(name, text + stderr) for name in tools)
    if not is_hopeless and len(text) > _HUGE_CHARS and (excerpts := _excerpts(tools, text)):
        glimpsed = [
            item for _, item in _find(tools, Report(excerpts, name_hint, stderr), must_load=bool(tool))
        ]
        unread = [item for item in glimpsed if isinstance(item, Unread) and not item.tool_error]
        if unread and len(unread) == len(glimpsed):
            raise InputError(f"found no results ({unread[0].reason[:300]})")
        is_hopeless = not glimpsed
    found = _find(tools, Report("" if is_hopeless else text, name_hint, stderr), must_load=bool(tool))
    if not found:
        raise InputError(f"found no results of {'any of ' if tool is None else ''}{', '.join(tools)}")
    return (each.item for each in sorted(found, key=lambda each: each.offset))


def _find(tools: list[str], report: Report, *, must_load: bool) -> list[Found]:
    found: list[Found] = []
    for name in tools:
        try:
            found += _read(name, report)
        except (NotFoundError, BrokenPluginError) as error:
            if must_load:
                raise InputError(str(error)) from None
            log.warning("%s", error)
    return found


def _excerpts(tools: list[str], text: str) -> str | None:
    """The text's ends and the lines around each sign. None if that would save little."""
    spans = {text[:_NEAR_CHARS]: 0, text[-_NEAR_CHARS:]: len(text)}
    for signs in map(_signs_of, tools):
        if signs is None:
            return None
        for sign in map(re.compile, signs):
            after = 0
            while match := sign.search(text, after):
                after = match.end() + _NEAR_CHARS
                start = text.rfind("\n", 0, max(0, match.start() - _NEAR_CHARS)) + 1
                spans.setdefault(text[start : after + _NEAR_CHARS], start)
                if sum(map(len, spans)) > _HUGE_CHARS / 2:
                    return None
    return "\n".join(sorted(spans, key=spans.__getitem__))


def _signs_of(tool: str) -> tuple[str, ...] | None:
    try:
        return SIGNS.get(IMPORTERS.load(tool))
    except (NotFoundError, BrokenPluginError):  # Reading reports it.
        return ()


def _may_be_of(tool: str, text: str) -> bool:
    signs = _signs_of(tool)
    return signs is None or any(re.search(sign, text) for sign in signs)


def _read(tool: str, report: Report) -> list[Found]:
    read = IMPORTERS.load(tool)
    with IMPORTERS.calling(tool):
        return [Found(each.offset, each.item) for each in read(report)] if report.lines else []
