"""How to reach a host, as the user's own `ssh` would."""

import getpass
import os
import re
import shlex
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchfleet_worker.config_ssh import DESTINATION
from benchfleet_worker.faults import LabFault

_MAX_JUMPS = 8
_TOOL_TIMEOUT_S = 15


class Refused(LabFault):
    """One side does not trust the other. The message has the remedy."""


@dataclass(frozen=True)
class Host:
    alias: str
    hostname: str
    port: int
    user: str
    identity_files: tuple[Path, ...]
    identities_only: bool
    agent_socket: str | None
    known_hosts_files: tuple[Path, ...]
    host_key_alias: str | None
    proxy_command: str | None
    jump: "Host | None"
    login_command: str
    """What a person types to get there."""


def run_tool(*argv: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=_TOOL_TIMEOUT_S
        )
    except OSError as error:
        raise LabFault(
            f"The worker can't run {argv[0]} ({error.strerror}). Install OpenSSH's client."
        ) from error
    except subprocess.TimeoutExpired as error:
        raise LabFault(f"`{shlex.join(argv)}` took more than {_TOOL_TIMEOUT_S} s.") from error


def resolve(destination: str, config_file: Path | None, *, via: str = "", depth: int = 0) -> Host:
    """`via` is a ProxyJump that overrides the host's own."""
    parts = DESTINATION.fullmatch(destination)
    if parts is None:
        raise LabFault(f"{destination!r} is not an SSH host's name.")
    if depth > _MAX_JUMPS:
        raise LabFault(f"ProxyJump goes round in a circle at {destination}. Give it `ProxyJump none`.")
    alias = parts["host"].strip("[]")
    given = {"-F": config_file, "-J": via, "-l": parts["user"], "-p": parts["port"]}
    options = [word for flag, value in given.items() if value for word in (flag, str(value))]
    answer = run_tool("ssh", "-G", *options, "--", alias)
    if answer.returncode:
        raise LabFault(f"ssh can't read the configuration of {alias}: {' '.join(answer.stderr.split())}")
    lines = [line.partition(" ")[::2] for line in answer.stdout.splitlines()]
    settings = {key: value for key, value in lines if value != "none"}

    def path(text: str) -> Path:
        return Path(os.path.expandvars(_expand(text, alias, settings))).expanduser()

    agent = dict(lines).get("identityagent", "SSH_AUTH_SOCK")
    # ssh separates these by spaces and doesn't quote one within a path.
    known_hosts = [
        name
        for key in ("userknownhostsfile", "globalknownhostsfile")
        for name in re.split(r" (?=[/~%])", settings.get(key, ""))
    ]
    earlier_jumps, _, last_jump = settings.get("proxyjump", "").rpartition(",")
    return Host(
        alias=alias,
        hostname=settings["hostname"],
        port=int(settings["port"]),
        user=settings["user"],
        identity_files=tuple(path(value) for key, value in lines if key == "identityfile"),
        identities_only=settings["identitiesonly"] == "yes",
        agent_socket=None
        if agent == "none"
        else os.getenv(agent)
        if agent.isidentifier()
        else str(path(agent)),
        known_hosts_files=tuple(path(name) for name in known_hosts if name),
        host_key_alias=settings.get("hostkeyalias"),
        proxy_command=_expand(settings.get("proxycommand", ""), alias, settings) or None,
        jump=resolve(last_jump, config_file, via=earlier_jumps, depth=depth + 1) if last_jump else None,
        login_command=shlex.join(["ssh", *options, alias]),
    )


def _expand(text: str, alias: str, settings: dict[str, str]) -> str:
    """`ssh -G` leaves ssh_config's tokens in some values."""
    tokens = {
        "%": "%",
        "d": str(Path.home()),
        "h": settings["hostname"],
        "i": str(os.getuid()),
        "k": settings.get("hostkeyalias", alias),
        "L": socket.gethostname().partition(".")[0],
        "l": socket.gethostname(),
        "n": alias,
        "p": settings["port"],
        "r": settings["user"],
    }
    return re.sub("%(.)", lambda m: getpass.getuser() if m[1] == "u" else tokens.get(m[1], m[0]), text)
