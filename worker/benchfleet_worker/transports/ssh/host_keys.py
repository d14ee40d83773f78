"""Checking a host's key against the known_hosts files, which are never written."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import paramiko

from benchfleet_worker.transports.ssh.hosts import Host, Refused, run_tool


@dataclass(frozen=True)
class _Entry:
    file: Path
    marker: str | None
    key_type: str
    key: str


class KnownKeys:
    def __init__(self, host: Host) -> None:
        self._host = host
        has_port = host.port != 22 and not host.host_key_alias
        self._name = f"[{host.hostname}]:{host.port}" if has_port else host.host_key_alias or host.hostname
        self._entries = _look_up(self._name, host)
        self._own = [entry for entry in self._entries if entry.marker is None]
        if has_port and not self._own:  # As ssh does.
            self._entries += _look_up(host.hostname, host)

    def knows_type(self, algorithm: str) -> bool:
        key_type = "ssh-rsa" if algorithm.startswith("rsa-") else algorithm
        return any(entry.key_type == key_type and entry.marker is None for entry in self._entries)

    def check(self, key: paramiko.PKey) -> None:
        host = self._host
        markers = {entry.marker for entry in self._entries if entry.key == key.get_base64()}
        subject = f"The host key of {host.alias} ({key.get_name()} {key.fingerprint})"
        if "@revoked" in markers:
            raise Refused(f"{subject} is revoked in known_hosts. Give the host a new key.")
        if None in markers:
            return
        if self._own:
            forget = shlex.join(["ssh-keygen", "-R", self._name, "-f", str(self._own[0].file)])
            raise Refused(
                f"{subject} has changed, so someone may be intercepting the connection. If the host was"
                f" reinstalled, run `{forget}`, then `{host.login_command}` to put its key in known_hosts."
            )
        if any(entry.marker == "@cert-authority" for entry in self._entries):
            raise Refused(
                f"{subject} is unknown, and benchfleet can't check host certificates."
                " Add the host's own key to known_hosts."
            )
        raise Refused(
            f"{subject} is unknown. As the worker's user, run `{host.login_command}`, check the fingerprint"
            " and accept it into known_hosts."
        )


def _look_up(name: str, host: Host) -> list[_Entry]:
    """ssh-keygen knows hashed names, patterns and markers, of which paramiko knows only the first."""
    entries = []
    for file in filter(Path.is_file, host.known_hosts_files):
        for line in run_tool("ssh-keygen", "-F", name, "-f", str(file)).stdout.splitlines():
            fields = line.split()
            marker = fields.pop(0) if line.startswith("@") else None
            if len(fields) >= 3 and not line.startswith("#"):
                entries.append(_Entry(file, marker, fields[1], fields[2]))
    return entries
