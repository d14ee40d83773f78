"""A user's own Python function. Importing this imports the libraries that the worker asks to have ready."""

import contextlib
import importlib
import os

from benchfleet_agents.runtimes.functions.model import FunctionModel as load

__all__ = ["load"]

_libraries = os.environ.get("BENCHFLEET_PRELOAD", "").split()
# The worker's own variables hold its token, which printing the environment would put in a job's log.
for _variable in [name for name in os.environ if name.startswith("BENCHFLEET_")]:
    del os.environ[_variable]
for _library in _libraries:
    # The user's own import meets the same error, and shows it at their line.
    with contextlib.suppress(Exception):
        importlib.import_module(_library)
