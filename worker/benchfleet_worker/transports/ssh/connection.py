"""An SSH connection that closes itself when its peer falls silent, which paramiko's never does."""

import logging
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

import paramiko

from benchfleet_worker.faults import LabFault
from benchfleet_worker.transports.ssh.host_keys import KnownKeys
from benchfleet_worker.transports.ssh.hosts import Host, resolve
from benchfleet_worker.transports.ssh.login import log_in

SILENCE_S = 15.0
LINK_ERRORS = (paramiko.SSHException, OSError, EOFError)

# It logs a traceback for each failure that it also raises.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)


class _Wire:
    """A socket that ends after a silence. That wakes whatever waits on the connection."""

    def __init__(self, stream: socket.socket | paramiko.Channel, silence_s: float) -> None:
        self._stream = stream
        self._silence_s = silence_s
        self._heard_at = time.monotonic()
        self._closed = False
        self.fell_silent = False
        self.send, self.settimeout = stream.send, stream.settimeout

    def recv(self, count: int) -> bytes:
        try:
            data = self._stream.recv(count)
        except TimeoutError:  # paramiko polls.
            if time.monotonic() - self._heard_at < self._silence_s:
                raise
            self.fell_silent = True
            return b""
        self._heard_at = time.monotonic()
        return data

    def close(self) -> None:
        self._closed = True
        with suppress(*LINK_ERRORS):
            self._stream.close()


class Connection:
    def __init__(self, host: Host, silence_s: float) -> None:
        self._host = host
        self._silence_s = silence_s
        self._proxy_log: IO[bytes] | None = None
        with ExitStack() as self._parts:
            self.session = self._open()
            parts = self._parts.pop_all()
        self._parts = parts
        threading.Thread(target=self._ping, name=f"ssh {host.alias}", daemon=True).start()

    def _open(self) -> paramiko.Transport:
        host, wire = self._host, None
        try:
            known = KnownKeys(host)
            wire = _Wire(self._dial(), self._silence_s)
            self._parts.callback(wire.close)
            session = paramiko.Transport(wire)  # type: ignore[arg-type]
            self._parts.callback(session.close)
            # A host has several keys, and must show one that is on file.
            options = session.get_security_options()
            options.key_types = sorted(options.key_types, key=known.knows_type, reverse=True)
            session.start_client(timeout=2 * self._silence_s)
            known.check(session.get_remote_server_key())
            log_in(session, host)
        except LINK_ERRORS as error:
            cause = "it does not answer" if wire and wire.fell_silent else self._proxy_complaint() or error
            raise LabFault(
                f"Can't reach {host.alias} ({host.hostname}, port {host.port}): {str(cause) or 'it hung up'}."
                f" Check that it is on and that `{host.login_command}` works."
            ) from error
        return session

    def _dial(self) -> socket.socket | paramiko.Channel:
        host = self._host
        address = (host.hostname, host.port)
        if host.jump:
            jump = Connection(host.jump, self._silence_s).session
            self._parts.callback(jump.close)
            return jump.open_channel("direct-tcpip", address, ("127.0.0.1", 0), timeout=self._silence_s)
        if host.proxy_command:
            ours, theirs = socket.socketpair()
            self._proxy_log = self._parts.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            with theirs:
                proxy = subprocess.Popen(
                    ["/bin/sh", "-c", f"exec {host.proxy_command}"],
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=self._proxy_log,
                    start_new_session=True,  # Ctrl-C must leave the link up, to end the agent over it.
                )
            self._parts.callback(proxy.wait)
            self._parts.callback(proxy.kill)
            return ours
        direct = socket.create_connection(address, self._silence_s)
        direct.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return direct

    def _proxy_complaint(self) -> str:
        if self._proxy_log is None:
            return ""
        self._proxy_log.seek(0)
        return " ".join(self._proxy_log.read(500).decode(errors="replace").split())

    def _ping(self) -> None:
        with self._parts, suppress(*LINK_ERRORS):
            while self.session.is_active():
                self.session.join(self._silence_s / 4)
                self.session.global_request("keepalive@openssh.com")


class SshLink:
    """A connection to one host, made when it is needed and made again after it is lost."""

    def __init__(self, destination: str, config_file: Path | None, silence_s: float = SILENCE_S) -> None:
        self.destination = destination
        self.silence_s = silence_s
        self._config_file = config_file
        self._session: paramiko.Transport | None = None
        self._connecting = threading.Lock()

    @property
    def connected(self) -> bool:
        return self._session is not None and self._session.is_active()

    def open(self, command: str | None) -> paramiko.Channel:
        """A channel that runs the command, or SFTP for None."""
        with self._connecting:
            if self._session is None or not self._session.is_active():
                self._session = Connection(
                    resolve(self.destination, self._config_file), self.silence_s
                ).session
            session = self._session
        try:
            channel = session.open_session(timeout=self.silence_s)
            if command is None:
                channel.invoke_subsystem("sftp")
            else:
                channel.exec_command(command)
        except LINK_ERRORS as error:
            if not session.is_active():
                raise self.lost() from error
            session.close()
            raise LabFault(f"{self.destination} would not start {command or 'SFTP'}: {error}") from error
        return channel

    def lost(self) -> LabFault:
        return LabFault(f"The SSH link to {self.destination} was lost.")

    def close(self) -> None:
        if self._session:
            self._session.close()
