"""The runtimes that the Python agent drives. Each is a module whose `load(request)` returns a Model."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from benchfleet_agents.runtimes.base import AgentError, Model

AGENT_VARIABLE = "BENCHFLEET_AGENT"
"""The name of a module here, or the path of a plug-in's module or package, which may lie in a zip."""


def import_loader(runtime: str) -> Callable[[dict[str, Any]], Model]:
    """Import the runtime. This must start no thread and touch no GPU, because a fork may follow."""
    try:
        load: Callable[[dict[str, Any]], Model] = _import(os.environ.get(AGENT_VARIABLE)).load
    except Exception as error:  # a plug-in's import may raise anything
        raise AgentError(f"this Python can't import {runtime}: {error}") from error
    return load


def _import(agent: str | None) -> ModuleType:
    if not agent:
        raise ImportError("it names no agent")
    if agent.isidentifier():
        return importlib.import_module(f"{__name__}.{agent}")
    # By its path, since the plug-in's own package imports benchfleet, which a device's Python lacks.
    path = Path(agent)
    parent = sys.modules.setdefault("benchfleet_plugin", ModuleType("benchfleet_plugin"))
    parent.__path__ = [str(path.parent)]
    return importlib.import_module(f"benchfleet_plugin.{path.stem}")
