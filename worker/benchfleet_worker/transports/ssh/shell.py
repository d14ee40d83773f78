"""Scripts and uploads on a board."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import paramiko

from benchfleet_contract.limits import MAX_LOG_CHARS
from benchfleet_worker.faults import LabFault, Stopped
from benchfleet_worker.transports.base import Sent, shell_status
from benchfleet_worker.transports.lines import Lines, read_to_end
from benchfleet_worker.transports.ssh.connection import LINK_ERRORS, SshLink

POLL_S = 0.1
_CHUNK_BYTES = 32 * 1024

Result = TypeVar("Result")


class Script:
    """A running POSIX script, whose input and output are its own once this is made.

    The login shell, which may be csh or fish, sees only `/bin/sh`. The script follows on standard input, and
    begins by printing a mark on both streams: what came before is from the user's rc files.
    """

    def __init__(self, link: SshLink, script: str) -> None:
        self._link = link
        self._channel = link.open("/bin/sh")
        self._mark = f"{secrets.token_hex(8)}\n".encode()
        self._lines = Lines()
        self._log = b""
        self._exit_status: int | None = None
        self._log_reader = threading.Thread(target=self._gather_log, daemon=True)
        self._log_reader.start()
        threading.Thread(target=self._gather_lines, daemon=True).start()
        mark = self._mark.decode().strip()
        # The braces keep half a script from running, and the shell from reading past its end.
        self.write(f"{{ echo {mark}; echo {mark} >&2\n{script}\nexit; }}\n".encode())
        deadline, last_words = time.monotonic() + 2 * link.silence_s, b""
        while not (line := self.read_line(deadline - time.monotonic()) or b"").endswith(self._mark):
            if not line:
                self.close()
                said = (self.stderr() or last_words.decode(errors="replace")).strip()[-300:]
                refusal = LabFault(f"The login shell on {link.destination} did not start /bin/sh. {said}")
                raise refusal if link.connected else link.lost()
            last_words = line

    def write(self, data: bytes) -> None:
        with suppress(*LINK_ERRORS):  # How it ended is told by its output.
            for start in range(0, len(data), _CHUNK_BYTES):
                self._channel.sendall(data[start : start + _CHUNK_BYTES])

    def read_line(self, timeout_s: float) -> bytes | None:
        return self._lines.read(timeout_s)

    def exit_status(self) -> int | None:
        return self._exit_status

    def stderr(self) -> str:
        return self._log.rpartition(self._mark)[2].decode(errors="replace")

    def close(self) -> None:
        """Hang up, which does not end the script. On a thread, because a clogged link blocks every send."""

        def hang_up() -> None:
            with suppress(*LINK_ERRORS):
                self._channel.close()

        self._lines.abandon()
        threading.Thread(target=hang_up, daemon=True).start()

    def failure(self) -> LabFault:
        if self._exit_status is None:
            return self._link.lost()
        reason = self.stderr().strip()[-500:] or f"exit status {self._exit_status}"
        return LabFault(f"A command on {self._link.destination} failed: {reason}")

    def _gather_lines(self) -> None:
        with suppress(*LINK_ERRORS):
            while chunk := self._channel.recv(_CHUNK_BYTES):
                self._lines.feed(chunk)
        if (code := self._channel.recv_exit_status()) >= 0:  # -1 is a lost link.
            self._exit_status = shell_status(code)
        self._log_reader.join(1)
        self._lines.end(cut_short=self._exit_status is None)

    def _gather_log(self) -> None:
        with suppress(*LINK_ERRORS):
            while chunk := self._channel.recv_stderr(_CHUNK_BYTES):
                self._log = (self._log + chunk)[-MAX_LOG_CHARS:]


class SshShell:
    def __init__(self, link: SshLink) -> None:
        self.link = link

    def run(self, script: str, stop: threading.Event | None = None, timeout_s: float = 600) -> str:
        stop = stop or threading.Event()
        return _unless_stopped(lambda: self._run(script, stop, timeout_s), stop)

    def upload(self, source: Path, destination: str, stop: threading.Event, sent: Sent) -> None:
        _unless_stopped(lambda: self._upload(source, destination, stop, sent), stop)

    def _run(self, script: str, stop: threading.Event, timeout_s: float) -> str:
        deadline = time.monotonic() + timeout_s
        too_late = f"A command on {self.link.destination} took more than {timeout_s:g} s."
        # The go-ahead keeps a script from running after its caller has stopped waiting for the link.
        with closing(Script(self.link, f"read -r _ || exit\n{{\n{script}\n}} </dev/null")) as running:
            _check(stop)
            running.write(b"\n")
            lines = read_to_end(running.read_line, stop, deadline, too_late)
        if running.exit_status() != 0:
            raise running.failure()
        return b"".join(lines).decode(errors="replace")

    def _upload(self, source: Path, destination: str, stop: threading.Event, sent: Sent) -> None:
        def after_chunk(done: int, _size: int) -> None:
            _check(stop)
            sent(done)

        try:
            with self.link.open(None) as channel:
                channel.settimeout(8 * self.link.silence_s)  # A hung disk, behind a link that still answers.
                sftp = paramiko.SFTPClient(_PastGreetings(channel))  # type: ignore[arg-type]
                try:
                    sftp.put(str(source), destination, callback=after_chunk)
                except OSError:  # A full disk, say.
                    with suppress(*LINK_ERRORS):
                        sftp.remove(destination)
                    raise
        except (*LINK_ERRORS, paramiko.SFTPError) as error:
            if not self.link.connected:
                raise self.link.lost() from error
            raise LabFault(f"Can't push {source.name} to {self.link.destination}: {error!r}") from error


class _PastGreetings:
    """An SFTP channel without what rc files print first. Text has no zero byte, and SFTP starts with one."""

    def __init__(self, channel: paramiko.Channel) -> None:
        self._channel = channel
        self._started = False

    def recv(self, count: int) -> bytes:
        if self._started:
            return self._channel.recv(count)
        self._started = True
        while (byte := self._channel.recv(1)) not in (b"\0", b""):
            pass
        return byte

    def __getattr__(self, name: str) -> object:
        return getattr(self._channel, name)


def _check(stop: threading.Event) -> None:
    if stop.is_set():
        raise Stopped("stopped while preparing the device")


def _unless_stopped(work: Callable[[], Result], stop: threading.Event) -> Result:
    """paramiko's calls can't be interrupted, so a cancelled job leaves them to end on a thread."""
    outcome: Future[Result] = Future()

    def settle() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            outcome.set_exception(error)

    _check(stop)
    threading.Thread(target=settle, name="ssh call", daemon=True).start()
    while not wait([outcome], POLL_S).done:
        _check(stop)
    return outcome.result()
