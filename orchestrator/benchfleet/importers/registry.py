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

IMPORTERS: Plugins[Importer] = Plugins("benchfleet.importers", "tool")


def read_report(
    text: str, *, tool: str | None = None, name_hint: str | None = None, stderr: str = ""
) -> Iterator[Reading | Unread]:
    """Everything in the text, in its order. `name_hint` names the results of a report that names no model."""
    tools = [tool] if tool else IMPORTERS.names()
    is_long = len(text) > _LONG_CHARS or text.count("\n") > _LONG_LINES
    is_hopeless = is_long and not any(_may_be_of(name, text + stderr) for name in tools)
    report = Report("" if is_hopeless else text, name_hint, stderr)
    found: list[Found] = []
    for name in tools:
        try:
            found += _read(name, report)
        except (NotFoundError, BrokenPluginError) as error:
            if tool:
                raise InputError(str(error)) from None
            log.warning("%s", error)
    if not found:
        raise InputError(f"found no results of {'any of ' if tool is None else ''}{', '.join(tools)}")
    return (each.item for each in sorted(found, key=lambda each: each.offset))


def _may_be_of(tool: str, text: str) -> bool:
    try:
        signs = SIGNS.get(IMPORTERS.load(tool))
    except (NotFoundError, BrokenPluginError):  # Reading reports it.
        return False
    return signs is None or any(re.search(sign, text) for sign in signs)


def _read(tool: str, report: Report) -> list[Found]:
    read = IMPORTERS.load(tool)
    with IMPORTERS.calling(tool):
        return [Found(each.offset, each.item) for each in read(report)] if report.lines else []
