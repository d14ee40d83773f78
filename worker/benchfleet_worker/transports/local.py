"""The transport to the worker's own machine."""

import platform
import sys
import threading
from collections.abc import Callable, Mapping, Sequence

from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.transports.base import Bundle, Command, Platform
from benchfleet_worker.transports.forks import WarmParent
from benchfleet_worker.transports.pipes import LocalProcess, spawn


class LocalTransport:
    def __init__(self) -> None:
        self._parents: dict[tuple[str, str], WarmParent] = {}
        self._lock = threading.Lock()
        self._closed = False

    @property
    def platform(self) -> Platform:
        machine = platform.machine()
        return Platform(sys.platform, "aarch64" if machine == "arm64" else machine)

    def stage(
        self, bundles: Sequence[Bundle], stop: threading.Event, announce: Callable[[str], None]
    ) -> list[str]:
        if stop.is_set():
            raise Stopped("stopped before staging")
        return [str(bundle.folder) for bundle in bundles]

    def launch(self, command: Command) -> LocalProcess:
        return spawn(command)

    def warm_up(self, runtime: str, python: str = sys.executable) -> None:
        """Start importing the runtime in the background, so that the first job needn't wait for it."""
        self._parent(runtime, python)

    def fork_agent(self, runtime: str, env: Mapping[str, str], python: str = sys.executable) -> LocalProcess:
        """A fresh Python agent. `env` is set after the runtime's import, and before it touches a device."""
        parent = self._parent(runtime, python)
        try:
            return parent.fork(env)
        except LabFault:
            return self._parent(runtime, python, failed=parent).fork(env)

    def close(self) -> None:
        """End the warm parents and their agents."""
        with self._lock:
            self._closed = True
            while self._parents:
                self._parents.popitem()[1].close()

    def _parent(self, runtime: str, python: str, failed: WarmParent | None = None) -> WarmParent:
        key = (runtime, python)
        with self._lock:
            if self._closed:
                raise Stopped("the worker is shutting down")
            if failed is not None and self._parents.get(key) is failed:
                self._parents.pop(key).close()
            if key not in self._parents:
                self._parents[key] = WarmParent(runtime, python)
            return self._parents[key]
