"""Staging files and running agents on a phone."""

import shlex
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path

from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.transports.adb.link import AdbLink
from benchfleet_worker.transports.adb.shell import ShellStream
from benchfleet_worker.transports.base import Bundle, Command, Platform, Process
from benchfleet_worker.transports.remote_cache import RemoteCache

ROOT = "/data/local/tmp/benchfleet"
_AGENT_RECORD = f"{ROOT}/agent.pid"
_POLL_S = 0.1
_LAUNCH_TIMEOUT_S = 20.0
_KILL_TIMEOUT_S = 3.0

# A process is known by its id, its start time and the boot, because ids are used again.
# adbd gives each command a session of its own, so its id is also its process group's.
_PROCESS_FUNCTIONS = """
read -r boot </proc/sys/kernel/random/boot_id
inspect() {
  state= started=
  { read -r line <"/proc/$1/stat"; } 2>/dev/null || return 1
  set -- ${line##*\\) }
  state=$1 started=${20}
}
end_group() {
  [ "$1" -gt 1 ] 2>/dev/null && [ "$3" = "$boot" ] || return 0
  if inspect "$1" && [ "$started" != "$2" ]; then return 0; fi
  kill -9 "-$1" 2>/dev/null
  tries=0
  while inspect "$1" && [ "$state" != Z ]; do
    [ $((tries += 1)) -le 100 ] || { echo "process $1 of an earlier job will not die" >&2; return 1; }
    sleep 0.05
  done
}
"""


class AdbShell:
    """Runs scripts to their end, and uploads files."""

    def __init__(self, link: AdbLink) -> None:
        self.link = link

    def run(self, script: str, stop: threading.Event | None = None, timeout_s: float = 600) -> str:
        deadline = time.monotonic() + timeout_s
        lines = []
        with closing(ShellStream(self.link, "sh")) as stream:
            # Standard input has no length limit, and the braces keep half a script from running.
            stream.write(f"{{\n{script}\n}} </dev/null\n".encode())
            stream.close_stdin()
            while (line := stream.read_line(_POLL_S)) != b"":
                if stop and stop.is_set():
                    raise Stopped("stopped while preparing the device")
                if time.monotonic() > deadline:
                    raise LabFault(f"a command on {self.link.address} took more than {timeout_s:g} s")
                if line:
                    lines.append(line)
        if stream.exit_status() != 0:
            raise _failure(self.link, stream)
        return b"".join(lines).decode(errors="replace")

    def upload(self, source: Path, destination: str, stop: threading.Event) -> None:
        self.link.upload(source, destination, stop)


class AdbTransport:
    def __init__(self, shell: AdbShell, platform: Platform, cache_limit_bytes: int) -> None:
        self.platform = platform
        self._link = shell.link
        self._cache = RemoteCache(shell, ROOT, cache_limit_bytes)

    def stage(
        self, bundles: Sequence[Bundle], stop: threading.Event, announce: Callable[[str], None]
    ) -> list[str]:
        return self._cache.stage(bundles, stop, announce)

    def launch(self, command: Command) -> Process:
        """Start a program, after ending the one launched before it, by whichever worker."""
        return _AdbProcess(self._link, command)


class _AdbProcess(ShellStream):
    def __init__(self, link: AdbLink, command: Command) -> None:
        super().__init__(link, _launch_script(command))
        identity = self.read_line(_LAUNCH_TIMEOUT_S)
        if not identity:
            self.close()
            raise _failure(link, self)
        self._identity = identity.decode().split()
        self.pid = int(self._identity[0]) if self._identity[0].isdecimal() else None
        self._killing = threading.Lock()
        self._killed = False

    def kill(self) -> None:
        with self._killing:
            if self._killed:
                return
            self._killed = True
            script = f"{_PROCESS_FUNCTIONS}end_group {shlex.join(self._identity)}"
            # If the phone is out of reach, the next launch finishes this.
            with suppress(LabFault), closing(ShellStream(self._link, script, _KILL_TIMEOUT_S)) as killer:
                killer.read_line(_KILL_TIMEOUT_S)
            self.close()


def _launch_script(command: Command) -> str:
    exports = "".join(f"export {shlex.quote(f'{name}={value}')}\n" for name, value in command.env.items())
    return f"""{_PROCESS_FUNCTIONS}
mkdir -p {ROOT} && cd {shlex.quote(command.cwd or ROOT)} || exit
if [ -f {_AGENT_RECORD} ]; then end_group $(cat {_AGENT_RECORD}) || exit; fi
inspect $$
echo "$$ $started $boot" >{_AGENT_RECORD} || exit
echo "$$ $started $boot"
{exports}exec {shlex.join(command.argv)}
"""


def _failure(link: AdbLink, stream: ShellStream) -> LabFault:
    if stream.exit_status() is None:
        return LabFault(f"the adb link to {link.address} was lost")
    reason = stream.stderr().strip()[-500:] or f"exit status {stream.exit_status()}"
    return LabFault(f"a command on {link.address} failed: {reason}")
