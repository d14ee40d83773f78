"""Staging files and running agents on a board."""

import posixpath
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from benchfleet_worker.faults import Stopped
from benchfleet_worker.transports.base import Bundle, Command, Conversation, Platform, Process, RemotePython
from benchfleet_worker.transports.remote_cache import RemoteCache
from benchfleet_worker.transports.ssh.process import SshProcess
from benchfleet_worker.transports.ssh.shell import POLL_S, Script, SshShell
from benchfleet_worker.transports.turns import Guard, current_turn


@dataclass
class Workspace:
    """What the devices of one board share."""

    limit_bytes: int
    root: str = ""
    platform: Platform = field(default_factory=lambda: Platform("linux", "unknown"))
    python: RemotePython | None = None
    staging: threading.Lock = field(default_factory=threading.Lock)
    in_use: dict["SshTransport", set[str]] = field(default_factory=dict)
    """The bundles of each device's latest job, which no other device may evict."""
    quiet_at: float = 0.0
    """By when a program that was cut off has been ended by its watchdog."""


class SshTransport:
    """One device's way to its board. Each has a connection of its own, as sshd limits sessions on one."""

    def __init__(self, shell: SshShell, workspace: Workspace) -> None:
        self.shell = shell
        self.running = False
        self._workspace = workspace

    @property
    def platform(self) -> Platform:
        return self._workspace.platform

    @property
    def python(self) -> RemotePython | None:
        return self._workspace.python

    def stage(
        self, bundles: Sequence[Bundle], stop: threading.Event, announce: Callable[[str], None]
    ) -> list[str]:
        space = self._workspace
        if (left_s := space.quiet_at - time.monotonic()) > 0:
            announce("waiting for the board to end an earlier job")
            stop.wait(left_s)
        while not space.staging.acquire(timeout=POLL_S):
            if stop.is_set():
                raise Stopped("stopped before staging")
        try:
            space.in_use[self] = {bundle.key for bundle in bundles}
            cache = RemoteCache(
                self._guard() or self.shell,
                space.root,
                space.limit_bytes,
                set().union(*space.in_use.values()),
            )
            return cache.stage(bundles, stop, announce)
        finally:
            space.staging.release()

    def disk_trouble(self, needed: int) -> str | None:
        return RemoteCache(self.shell, self._workspace.root, self._workspace.limit_bytes).disk_trouble(needed)

    def doubt(self, keys: Collection[str]) -> None:
        RemoteCache(self.shell, self._workspace.root, self._workspace.limit_bytes).doubt(keys)

    def launch(self, command: Command) -> Process:
        process = SshProcess(self.shell.link, command, self._ended, self._guard())
        self.running = True
        return process

    def converse(self, script: str) -> Conversation:
        return Script(self.shell.link, script)

    def _guard(self) -> Guard | None:
        """Its folder is above each worker's and each alias's own, and no worker's name starts with a dot."""
        shared = posixpath.dirname(posixpath.dirname(self._workspace.root))
        turn = current_turn()
        return Guard(self.shell, f"{shared}/.turns", turn) if turn else None

    def _ended(self, gone_at: float) -> None:
        self.running = False
        self._workspace.quiet_at = max(self._workspace.quiet_at, gone_at)
