"""Finding the user's function, and reporting its errors as Python would."""

from __future__ import annotations

import difflib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from benchfleet_agents.runtimes.base import AgentError

_OURS = (str(Path(__file__).parents[2]) + os.sep, "<frozen importlib", contextmanager.__code__.co_filename)
_MAX_SUMMARY_CHARS, _MAX_TRACEBACK_CHARS, _MOST_LISTED = 500, 7000, 10


@contextmanager
def blaming_the_user(doing: str, folder: Path) -> Iterator[None]:
    """Whatever their code raises, SystemExit too, becomes an AgentError with their frames alone."""
    try:
        yield
    except AgentError:
        raise
    except BaseException as error:  # noqa: BLE001 - it is anybody's code
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(_OURS)]
        summary = next(line for line in report.format_exception_only() if not line.startswith(" "))
        details = "".join(report.format()).replace(f"{folder}{os.sep}", "").rstrip()
        message = f"{doing} raised {summary.splitlines()[0][:_MAX_SUMMARY_CHARS]}"
        if len(details) > _MAX_TRACEBACK_CHARS:
            print(details, file=sys.stderr)
            details = f"{details[: _MAX_TRACEBACK_CHARS // 2]}\n...\n{details[-_MAX_TRACEBACK_CHARS // 2 :]}"
        whole = f"{message}\n{details}" if report.stack or "\n" in details else message
        raise AgentError(whole.encode(errors="backslashreplace").decode()) from None


def import_function(file: Path, name: str) -> Callable[..., Any]:
    """`name` may have dots, as a class's static method does."""
    sys.path.insert(0, str(file.parent))
    sys.argv = [file.name]
    module_name = file.stem.replace(".", "_")
    if module_name in sys.modules:  # Such as select.py, which must not replace the one in use.
        module_name += "_benchmark"
    loader = SourceFileLoader(module_name, str(file))
    spec = importlib.util.spec_from_file_location(module_name, file, loader=loader)
    assert spec
    found: Any = importlib.util.module_from_spec(spec)
    sys.modules[module_name] = found
    loader.exec_module(found)
    for part in name.split("."):
        if not hasattr(found, part):
            raise AgentError(f"{file.name} has no {name!r}. {_suggestion(part, found, module_name)}")
        found = getattr(found, part)
    if not callable(found):
        raise AgentError(f"{name} in {file.name} is of type {type(found).__name__}, not a function")
    function: Callable[..., Any] = found
    return function


def _suggestion(name: str, holder: object, module_name: str) -> str:
    public = [each for each in dir(holder) if each[0] != "_" and callable(getattr(holder, each, None))]
    if close := difflib.get_close_matches(name, public, n=1):
        return f"Did you mean {close[0]!r}?"
    own = [each for each in public if getattr(getattr(holder, each), "__module__", None) == module_name]
    return f"It defines {', '.join(own[:_MOST_LISTED]) or 'no function'}."
