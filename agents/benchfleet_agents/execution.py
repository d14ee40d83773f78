"""Runs a program that does its own timing: `execute` in docs/design/agents.md."""

from __future__ import annotations

import base64
import os
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from benchfleet_agents.runtimes.base import AgentError
from benchfleet_agents.timing import peak_memory_mb

_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")
_MOST_IN_A_WRITE, _MOST_OUTPUT = 2**18, 2**25


def execute(command: dict[str, Any], send: Callable[[str], None]) -> dict[str, Any]:
    """The fields of `exited`."""
    on_linux = sys.platform == "linux"
    # The kernel stamps each write to such a socket, so it doesn't matter how late we wake to read it.
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET if on_linux else socket.SOCK_STREAM)
    with ours:
        if on_linux:
            ours.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        with theirs:
            started_ns = time.time_ns()
            child = _start(command, theirs.fileno())
        output, stopped = _follow(command, ours, started_ns, send)
    if stopped:
        child.kill()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    peak_mb = usage.ru_maxrss / (2**10 if on_linux else 2**20)
    return {
        "status": 0 if stopped else child.returncode,
        "output": output,
        # On Linux a child starts with its parent's peak, so one that is no higher is unknown.
        "peak_memory_mb": peak_mb if not on_linux or peak_mb > (peak_memory_mb() or 0) else None,
    }


def _start(command: dict[str, Any], output: int) -> subprocess.Popen[bytes]:
    env = {**os.environ, **command.get("env", {})}
    if libraries := command.get("libraries"):
        variable = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"
        env[variable] = ":".join(filter(None, [libraries, env.get(variable)]))
    alarm = partial(signal.alarm, command.get("timeout_s", 0))  # It outlasts the exec.
    try:
        return subprocess.Popen(command["argv"], stdout=output, stderr=output, env=env, preexec_fn=alarm)
    except OSError as error:
        raise AgentError(f"can't start {command['argv'][0]}: {error.strerror}") from None


def _follow(
    command: dict[str, Any], source: socket.socket, started_ns: int, send: Callable[[str], None]
) -> tuple[list[tuple[int, str]], bool]:
    """Its writes, and whether its time is up."""
    began, ended = (command.get(key, "").encode() for key in ("began", "ended"))
    tell = send if command.get("marked") else lambda event: None
    output: list[tuple[int, str]] = []
    size, began_ns = 0, None
    for at_ns, data in _writes(source):
        if (size := size + len(data)) > _MOST_OUTPUT:
            raise AgentError(f"{command['argv'][0]} printed more than {_MOST_OUTPUT >> 20} MB")
        output.append((at_ns - started_ns, base64.b64encode(data).decode()))
        if began_ns is None and began and began in data:
            began_ns = at_ns
            tell("began")
        elif began_ns is not None and ended and ended in data:
            tell("ended")
            if 0 < command.get("stop_after_s", 0) * 1e9 <= at_ns - began_ns:
                return output, True
    return output, False


def _writes(source: socket.socket) -> Iterator[tuple[int, bytes]]:
    while True:
        data, stamps, _, _ = source.recvmsg(_MOST_IN_A_WRITE, socket.CMSG_SPACE(_TIMESPEC.size))
        if stamps:  # Even an empty write has one, and the end has none.
            seconds, nanoseconds = _TIMESPEC.unpack(stamps[0][2])
            yield seconds * 10**9 + nanoseconds, data
        elif data:
            yield time.time_ns(), data
        else:
            return
