"""A process on this machine, seen through its three pipes."""

import contextlib
import os
import select
import signal
import subprocess
import threading
from collections.abc import Sequence
from typing import Protocol, Self

from benchfleet_contract.limits import MAX_LOG_CHARS
from benchfleet_worker.containment.variables import job_variables
from benchfleet_worker.faults import LabFault
from benchfleet_worker.storage.leftovers import MARK, MARK_VARIABLE
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.lines import Lines

EXIT_WAIT_S = 3.0


class Child(Protocol):
    """The leader of a process group: the part of Popen that a forked agent has too."""

    @property
    def pid(self) -> int: ...

    def wait(self, timeout: float) -> int | None: ...


class Pipes:
    """Both ends of a future process's standard streams. Leaving the block closes the process's ends."""

    def __init__(self, on_terminal: bool = False) -> None:
        stdin, self.stdin = os.pipe()
        self.stdout, stdout = os.openpty() if on_terminal else os.pipe()
        self.stderr, stderr = os.pipe()
        self.child_ends = [stdin, stdout, stderr]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for descriptor in self.child_ends + ([self.stdin, self.stdout, self.stderr] if failure else []):
            os.close(descriptor)


class LocalProcess:
    """A Process that leads its own session, out of reach of the terminal's Ctrl-C."""

    def __init__(self, child: Child, pipes: Pipes) -> None:
        self.pid = child.pid
        self._child = child
        os.set_blocking(pipes.stdin, False)
        self._stdin = pipes.stdin
        self._writing = threading.Lock()
        self._killing = threading.Lock()
        self._killed = False
        self._lines = Lines()
        self._log = b""
        self._log_reader = threading.Thread(target=self._gather_log, args=[pipes.stderr], daemon=True)
        self._log_reader.start()
        threading.Thread(target=self._gather_lines, args=[pipes.stdout], daemon=True).start()

    def write(self, data: bytes) -> None:
        unsent = memoryview(data)
        room = select.poll()
        room.register(self._stdin, select.POLLOUT)
        with self._writing, contextlib.suppress(BrokenPipeError):
            while unsent and not self._killed:
                if room.poll(100):
                    with contextlib.suppress(BlockingIOError):
                        unsent = unsent[os.write(self._stdin, unsent) :]

    def read_line(self, timeout_s: float) -> bytes | None:
        line = self._lines.read(timeout_s)
        if line == b"":
            self._log_reader.join(0.2)  # its last words may still be in the other pipe
        return line

    def exit_status(self) -> int | None:
        try:
            return self._child.wait(EXIT_WAIT_S)
        except subprocess.TimeoutExpired:
            return None

    def stderr(self) -> str:
        return self._log.decode(errors="replace")

    def kill(self) -> None:
        with self._killing:
            if self._killed:
                return
            self._killed = True
            self._lines.abandon()
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
            with self._writing:
                os.close(self._stdin)
            self._await_end()
            self._log_reader.join(1)

    def close(self) -> None:
        self.kill()

    def _await_end(self) -> None:
        self.exit_status()

    def _gather_lines(self, descriptor: int) -> None:
        with contextlib.suppress(OSError):  # How Linux ends a terminal.
            while chunk := os.read(descriptor, 65536):
                self._lines.feed(chunk)
        os.close(descriptor)
        self._lines.end()

    def _gather_log(self, descriptor: int) -> None:
        while chunk := os.read(descriptor, 65536):
            self._log = (self._log + chunk)[-MAX_LOG_CHARS:]
        os.close(descriptor)


def spawn(command: Command, pass_fds: Sequence[int] = (), *, on_terminal: bool = False) -> LocalProcess:
    """One of the worker's own tools. A job's program goes through a warm parent, which contains it."""
    try:
        with Pipes(on_terminal) as pipes:
            stdin, stdout, stderr = pipes.child_ends
            child = subprocess.Popen(
                command.argv,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env={**job_variables(), **command.env, MARK_VARIABLE: MARK},
                pass_fds=pass_fds,
                start_new_session=True,
            )
    except OSError as error:
        raise LabFault(f"can't start {command.argv[0]}: {error}") from error
    return LocalProcess(child, pipes)
