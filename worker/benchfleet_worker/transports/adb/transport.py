"""Staging files and running agents on a phone."""

import shlex
import signal
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from benchfleet_worker.faults import LabFault
from benchfleet_worker.transports.adb.link import AdbLink
from benchfleet_worker.transports.adb.shell import ShellStream
from benchfleet_worker.transports.base import Bundle, Command, Conversation, Platform, Process, Sent
from benchfleet_worker.transports.lines import read_to_end
from benchfleet_worker.transports.remote_cache import RemoteCache
from benchfleet_worker.transports.turns import Guard, Turn, current_turn

ROOT = "/data/local/tmp/benchfleet"
_LAUNCH_TIMEOUT_S = 20.0
_KILL_TIMEOUT_S = 3.0

# adbd gives each command a session of its own, so its id is also its process group's.
# Without its record, a later program has started, whose marks are the same.
_KILL = """
if lives "$@"; then
  kill -9 "-$1"
  await_end "$@" || exit
elif [ "$3" = "$boot" ] && ! inspect "$1"; then
  kill -9 "-$1" 2>/dev/null
fi
record=$turns/run.$turn.$1.$2.$3.program
[ ! -e "$record" ] || { end_strays "$turn" 2>/dev/null; rm -f "$record"; }
"""


class AdbShell:
    """Runs scripts to their end, and uploads files."""

    def __init__(self, link: AdbLink) -> None:
        self.link = link

    def run(self, script: str, stop: threading.Event | None = None, timeout_s: float = 600) -> str:
        deadline = time.monotonic() + timeout_s
        too_late = f"a command on {self.link.address} took more than {timeout_s:g} s"
        with closing(ShellStream(self.link, "sh")) as stream:
            # Standard input has no length limit, and the braces keep half a script from running.
            stream.write(f"{{\n{script}\n}} </dev/null\n".encode())
            stream.close_stdin()
            lines = read_to_end(stream.read_line, stop, deadline, too_late)
        if stream.exit_status() != 0:
            raise _failure(self.link, stream)
        return b"".join(lines).decode(errors="replace")

    def upload(self, source: Path, destination: str, stop: threading.Event, sent: Sent) -> None:
        self.link.upload(source, destination, stop, sent)


def guard_for(link: AdbLink) -> Guard:
    """A phone does one thing at a time, whatever its workers call it. Work outside a job is a turn too."""
    return Guard(AdbShell(link), f"{ROOT}/turns", current_turn() or Turn({}), {"phone": "exclusive"})


class AdbTransport:
    def __init__(self, shell: AdbShell, platform: Platform, cache_limit_bytes: int) -> None:
        self.platform = platform
        self._shell = shell
        self._cache_limit_bytes = cache_limit_bytes

    def stage(
        self, bundles: Sequence[Bundle], stop: threading.Event, announce: Callable[[str], None]
    ) -> list[str]:
        shell = guard_for(self._shell.link) if current_turn() else self._shell
        return RemoteCache(shell, ROOT, self._cache_limit_bytes).stage(bundles, stop, announce)

    def disk_trouble(self, needed: int) -> str | None:
        return RemoteCache(self._shell, ROOT, self._cache_limit_bytes).disk_trouble(needed)

    def doubt(self, keys: Collection[str]) -> None:
        RemoteCache(self._shell, ROOT, self._cache_limit_bytes).doubt(keys)

    def launch(self, command: Command) -> Process:
        """Start a program, after ending the one launched before it, by whichever worker."""
        return _AdbProcess(self._shell.link, command)

    def converse(self, script: str) -> Conversation:
        return ShellStream(self._shell.link, script)


class GuardedStream(ShellStream):
    """A script that has the phone to itself once this is made."""

    def __init__(self, link: AdbLink, kind: Literal["program", "app"], script: str) -> None:
        self._guard = guard = guard_for(link)
        self.require_turn = guard.require_turn
        clear = 'end_runs $turn; [ -z "$ran" ] || rm -f "$turns"/run.$turn.*\n'
        greet = 'echo "$$ $started $boot"\n'
        super().__init__(link, f"{guard.prelude}{clear}{guard.entry(kind)}{greet}{script}")
        identity = self.read_line(_LAUNCH_TIMEOUT_S)
        if not identity:
            self.close()
            raise _failure(link, self)
        self._identity = identity.decode().split()


class _AdbProcess(GuardedStream):
    def __init__(self, link: AdbLink, command: Command) -> None:
        exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in command.env.items())
        self._killing = threading.Lock()
        self._killed = False
        super().__init__(link, "program", f"cd {ROOT} || exit\n{exports}exec {shlex.join(command.argv)}\n")
        self.pid = int(self._identity[0]) if self._identity[0].isdecimal() else None

    def exit_status(self) -> int | None:
        status = super().exit_status()
        if status == -signal.SIGKILL and not self._killed:
            self.require_turn()
        return status

    def kill(self) -> None:
        with self._killing:
            if self._killed:
                return
            self._killed = True
            script = f"{self._guard.prelude}set -- {shlex.join(self._identity)}{_KILL}"
            # If the phone is out of reach, the next turn finishes this.
            with suppress(LabFault), closing(ShellStream(self._link, script, _KILL_TIMEOUT_S)) as killer:
                killer.read_line(_KILL_TIMEOUT_S)
            self.close()


def _failure(link: AdbLink, stream: ShellStream) -> LabFault:
    if stream.exit_status() is None:
        return LabFault(f"the adb link to {link.address} was lost")
    reason = stream.stderr().strip()[-500:] or f"exit status {stream.exit_status()}"
    return LabFault(f"a command on {link.address} failed: {reason}")
