"""What every transport provides. A fault of the link is raised as LabFault."""

import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

Sent = Callable[[int], None]
"""Is told how many bytes of a file have gone."""


@dataclass(frozen=True)
class Bundle:
    """Files on the worker's disk that belong in one folder on a device."""

    key: str
    """A SHA-256 of the content. Equal keys mean equal files."""
    folder: Path
    files: Mapping[str, str]
    """Each file's path within the folder, and its SHA-256."""
    executable: bool = False


@dataclass(frozen=True)
class Platform:
    """What a native program must be built for."""

    system: str
    """android, linux (glibc) or darwin."""
    arch: str
    """x86_64 or aarch64; anything else as `uname -m` spells it."""


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    folder: str | None = None
    """A folder that is the program's alone. A host or a board removes it when the program has ended."""


class Process(Protocol):
    """A running program. Its standard error is gathered in the background, up to the log limit."""

    def write(self, data: bytes) -> None:
        """Send to its standard input. Does nothing once it has exited; `kill` unblocks it."""

    def read_line(self, timeout_s: float) -> bytes | None:
        """The next line of its standard output; None if there is none in time; b"" at the end."""

    def exit_status(self) -> int | None:
        """Once its output has ended: the exit code, minus a signal's number, or None if unknown.

        Raises LabFault if it was ended to make way for another job.
        """

    def stderr(self) -> str:
        """The end of its standard error so far."""

    def kill(self) -> None:
        """End it and its descendants within a few seconds and free everything. Never raises; any thread."""


def shell_status(code: int) -> int:
    """As `exit_status` gives it. A shell reports a signal as 128 more than its number, which is up to 64."""
    return 128 - code if 128 < code <= 128 + 64 else code


@dataclass(frozen=True)
class RemotePython:
    """A board's own interpreter, new enough for the Python agent."""

    executable: str
    version: str
    packages: Mapping[str, str]
    """Versions by distribution (`onnxruntime-gpu`), and by module for NumPy and each runtime."""


@runtime_checkable
class HasPython(Protocol):
    """What a transport provides as well when its device may have a Python."""

    @property
    def python(self) -> RemotePython | None: ...


class Conversation(Protocol):
    """A script that runs beside a job's program. As `Process`, but it must end when its input does."""

    def write(self, data: bytes) -> None: ...

    def read_line(self, timeout_s: float) -> bytes | None: ...

    def stderr(self) -> str: ...

    def close(self) -> None: ...


@runtime_checkable
class Converses(Protocol):
    """What a transport provides as well when its device has a POSIX shell."""

    def converse(self, script: str) -> Conversation: ...


class RemoteShell(Protocol):
    """Both methods raise LabFault when they fail, and Stopped once `stop` is set."""

    def run(self, script: str, stop: threading.Event, timeout_s: float = 600) -> str:
        """The standard output of a POSIX shell script, which must exit 0."""

    def upload(self, source: Path, destination: str, stop: threading.Event, sent: Sent) -> None: ...


@runtime_checkable
class HasCache(Protocol):
    """What a transport provides as well when its device keeps files on a disk of its own."""

    def disk_trouble(self, needed: int) -> str | None:
        """What keeps that many bytes from being written there. It takes no turn, so it ends nobody's run."""

    def doubt(self, keys: Collection[str]) -> None:
        """These bundles' files are hashed when they are next staged."""


class Transport(Protocol):
    @property
    def platform(self) -> Platform: ...

    def stage(
        self, bundles: Sequence[Bundle], stop: threading.Event, announce: Callable[[str], None]
    ) -> list[str]:
        """Make the bundles present together, and return each one's folder on the device.

        Only what the device lacks is moved, after an `announce` of it. Raises Stopped once `stop` is set.
        """

    def launch(self, command: Command) -> Process: ...
