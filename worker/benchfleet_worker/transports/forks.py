"""The worker's side of a warm parent, which forks Python agents that have their runtime imported."""

import contextlib
import json
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping

import benchfleet_agents
from benchfleet_worker.faults import LabFault
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.pipes import LocalProcess, Pipes, spawn

IMPORT_TIMEOUT_S = 120

# Loads the agents' package by its path. Its parent folder is our site-packages, whose NumPy and runtime
# must not shadow another interpreter's; nor must a file in the working directory.
BOOTSTRAP = """
import sys
sys.path[:] = filter(None, sys.path)
import importlib.util
spec = importlib.util.spec_from_file_location("benchfleet_agents", sys.argv.pop(1))
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
importlib.import_module("benchfleet_agents.__main__").main()
"""


def agent_argv(runtime: str, python: str = sys.executable) -> list[str]:
    """Starts the Python agent in any interpreter on this machine, with or without benchfleet."""
    return [python, "-c", BOOTSTRAP, benchfleet_agents.__file__, runtime]


class ForkedChild:
    """An agent that isn't our child, so its exit status comes from the warm parent."""

    def __init__(self, status: socket.socket, env: Mapping[str, str], on_exit: Callable[[], None]) -> None:
        self._on_exit = on_exit
        self._exit_status: int | None = None
        self._ended = threading.Event()
        self._reports = status.makefile("rb")
        status.settimeout(IMPORT_TIMEOUT_S)
        status.sendall(json.dumps(dict(env)).encode() + b"\n")
        pid = self._next_report(b"pid")
        if pid is None:
            raise ConnectionError("it has exited")
        self.pid = pid
        status.settimeout(None)
        threading.Thread(target=self._await_exit, daemon=True).start()

    def wait(self, timeout: float) -> int | None:
        if not self._ended.wait(timeout):
            raise subprocess.TimeoutExpired("agent", timeout)
        return self._exit_status

    def _next_report(self, expected: bytes) -> int | None:
        kind, _, number = self._reports.readline().partition(b" ")
        return int(number) if kind == expected else None

    def _await_exit(self) -> None:
        with self._reports, contextlib.suppress(ConnectionError):
            self._exit_status = self._next_report(b"exit")
        self._on_exit()
        self._ended.set()


class WarmParent:
    """Starts at once and imports in the background. It ends when we close its socket, or die."""

    def __init__(self, runtime: str, python: str, variables: Mapping[str, str]) -> None:
        self._claims: set[object] = set()  # One for each agent that is running or has been asked for.
        self._control, theirs = socket.socketpair()
        with theirs:
            argv = [*agent_argv(runtime, python), "--warm-parent", str(theirs.fileno())]
            self._process = spawn(Command(argv, variables), pass_fds=[theirs.fileno()])

    @property
    def idle(self) -> bool:
        return not self._claims

    def fork(self, env: Mapping[str, str]) -> LocalProcess:
        claim = object()
        self._claims.add(claim)
        try:
            status, theirs = socket.socketpair()
            with status, theirs, Pipes() as pipes:
                socket.send_fds(self._control, [b"F"], [*pipes.child_ends, theirs.fileno()])
                theirs.close()
                child = ForkedChild(status, env, lambda: self._claims.discard(claim))
        except OSError as error:
            self._claims.discard(claim)
            self._process.kill()
            cause = self._process.stderr().strip().rpartition("\n")[2] or error
            raise LabFault(f"the process that starts Python agents failed: {cause}") from error
        return LocalProcess(child, pipes)

    def close(self) -> None:
        """End it and its agents."""
        self._control.close()
        self._process.exit_status()
        self._process.kill()
