"""The transport to the worker's own machine."""

import platform
import site
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from benchfleet_agents.protocol import PROGRAMS
from benchfleet_agents.warm_parent import remove_folder
from benchfleet_worker.config import GIGABYTE, WorkerConfig
from benchfleet_worker.containment.confinement import allow_reading, current_confinement
from benchfleet_worker.containment.memory import default_cap
from benchfleet_worker.containment.variables import job_variables
from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.storage.leftovers import MARK, MARK_VARIABLE
from benchfleet_worker.transports.base import Bundle, Command, Conversation, Platform
from benchfleet_worker.transports.forks import ForkedProcess, ParentFailed, Request, WarmParent
from benchfleet_worker.transports.pipes import spawn

MAX_WARM_PARENTS = 6


class LocalTransport:
    def __init__(
        self, function_python: str | None = None, pass_env: Sequence[str] = (), memory_gb: float | None = None
    ) -> None:
        self._pass_env = pass_env
        self.memory_bytes = int(min(memory_gb, 2**20) * GIGABYTE) if memory_gb else default_cap()
        self.function_python = function_python or sys.executable
        self._parents: dict[object, WarmParent] = {}  # The least recently used comes first.
        self._lock = threading.Lock()
        self._closed = False

    @classmethod
    def configured(cls, config: WorkerConfig) -> Self:
        return cls(config.python, config.pass_env, config.job_memory_gb)

    @property
    def platform(self) -> Platform:
        machine = platform.machine()
        return Platform(sys.platform, "aarch64" if machine == "arm64" else machine)

    def stage(
        self, bundles: Sequence[Bundle], stop: threading.Event, announce: Callable[[str], None]
    ) -> list[str]:
        if stop.is_set():
            raise Stopped("stopped before staging")
        allow_reading(bundle.folder for bundle in bundles)
        return [str(bundle.folder) for bundle in bundles]

    def launch(self, command: Command, python: str = sys.executable) -> ForkedProcess:
        """`python` is the interpreter that a confined program may use."""
        return self._fork(command, PROGRAMS, python, {})

    def converse(self, script: str) -> Conversation:
        return spawn(Command(["/bin/sh", "-c", script]))

    def warm_up(self, runtime: str, python: str = sys.executable, start: Mapping[str, str] = {}) -> None:
        """Start importing the runtime in the background, so that the first job needn't wait for it."""
        self._parent(runtime, python, start)

    def fork_agent(
        self,
        runtime: str,
        env: Mapping[str, str],
        python: str = sys.executable,
        start: Mapping[str, str] = {},
        folder: str | None = None,
    ) -> ForkedProcess:
        """A fresh Python agent. `start` is set before the runtime's import, and `env` just after it.

        The import is not confined, so nothing in `start` may be a submitter's choice of variable.
        """
        return self._fork(Command((), env, folder=folder), runtime, python, start)

    def close(self) -> None:
        """End the warm parents and their agents."""
        with self._lock:
            self._closed = True
            while self._parents:
                self._parents.popitem()[1].close()

    def _fork(self, command: Command, runtime: str, python: str, start: Mapping[str, str]) -> ForkedProcess:
        parent = self._parent(runtime, python, start)
        request = self._request(command)
        try:
            try:
                return parent.fork(request)
            except ParentFailed:
                return self._parent(runtime, python, start, failed=parent).fork(request)
        except (LabFault, Stopped):
            for folder in request.folders:
                remove_folder(folder)
            raise

    def _request(self, command: Command) -> Request:
        if command.folder:
            Path(command.folder).mkdir(parents=True, exist_ok=True)
        temporary = tempfile.mkdtemp(prefix="benchfleet-")
        folders = [temporary, *filter(None, [command.folder])]
        inherited, confinement = job_variables(self._pass_env), current_confinement()
        places = dict.fromkeys(("TMPDIR", "HOME") if confinement else ("TMPDIR",), temporary)
        if confinement:
            places["PYTHONUSERBASE"] = site.getuserbase()  # It would move with HOME.
        # An agent has the parent's variables already, and some were set on purpose before the import.
        env = {**(inherited if command.argv else {}), **places, **command.env, MARK_VARIABLE: MARK}
        paths = confinement.paths(inherited, folders) if confinement else None
        return Request(command.argv, env, self.memory_bytes, folders, paths)

    def _parent(
        self, runtime: str, python: str, start: Mapping[str, str], failed: WarmParent | None = None
    ) -> WarmParent:
        key = (runtime, python, *sorted(start.items()))
        with self._lock:
            if self._closed:
                raise Stopped("the worker is shutting down")
            if failed is not None and self._parents.get(key) is failed:
                self._parents.pop(key).close()
            parent = self._parents.pop(key, None) or WarmParent(
                runtime, python, {**job_variables(self._pass_env), **start}
            )
            excess = max(0, len(self._parents) + 1 - MAX_WARM_PARENTS)
            for oldest in [each for each, other in self._parents.items() if other.idle][:excess]:
                self._parents.pop(oldest).close()
            self._parents[key] = parent
            return parent
