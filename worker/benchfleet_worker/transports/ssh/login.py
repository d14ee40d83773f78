"""Logging in with the keys that ssh would try. Nobody is there to type a password."""

import socket
from contextlib import suppress
from pathlib import Path

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from paramiko.agent import AgentSSH
from paramiko.pkey import UnknownKeyType

from benchfleet_worker.transports.ssh.hosts import Host, Refused

_AGENT_TIMEOUT_S = 10


def log_in(session: paramiko.Transport, host: Host) -> None:
    from_files, unusable = [], []
    for path in filter(Path.is_file, host.identity_files):
        try:
            from_files.append(paramiko.PKey.from_path(path))
        except (OSError, TypeError, ValueError, UnknownKeyType, UnsupportedAlgorithm, paramiko.SSHException):
            unusable.append(str(path))  # A passphrase shows as TypeError.
    named = {key.get_base64() for key in from_files} | _public_halves(host)

    with socket.socket(socket.AF_UNIX) as connection:
        held = _agent_keys(connection, host.agent_socket)
        # The named keys go first, because a server allows only a few tries.
        keys = [*from_files, *(key for key in held if key.get_base64() in named)]
        keys += [] if host.identities_only else [key for key in held if key.get_base64() not in named]
        for key in keys:
            with suppress(paramiko.SSHException):
                session.auth_publickey(host.user, key)
            if session.is_authenticated():
                return
    hint = f" If {unusable[0]} has a passphrase, `ssh-add` it to the worker's agent." if unusable else ""
    raise Refused(
        f"{host.alias} accepted none of the worker's {len(keys)} keys for the user {host.user}."
        f" Install one with ssh-copy-id, or name it as the host's IdentityFile.{hint}"
    )


def _public_halves(host: Host) -> set[str]:
    """An IdentityFile may also be a public key, which picks one of the agent's."""
    files = [file for path in host.identity_files for file in (path, Path(f"{path}.pub"))]
    words: set[str] = set()
    for file in files:
        with suppress(OSError):
            words.update(file.read_text(errors="replace").split()[1:2])
    return words


def _agent_keys(connection: socket.socket, address: str | None) -> list[paramiko.PKey]:
    """paramiko's own Agent can't be given an IdentityAgent or a timeout."""
    agent = AgentSSH()
    if address:
        with suppress(OSError, paramiko.SSHException):  # ssh also carries on without its agent.
            connection.settimeout(_AGENT_TIMEOUT_S)
            connection.connect(address)
            agent._connect(connection)  # type: ignore[attr-defined]
    return list(agent.get_keys())
