"""Imports a runtime once, then forks a fresh agent for each request. See docs/agents.md."""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import signal
import socket
import traceback
from typing import NoReturn

from benchfleet_agents.protocol import run_agent
from benchfleet_agents.runtimes import import_loader
from benchfleet_agents.runtimes.base import AgentError


def serve_forks(runtime: str, control_fd: int) -> NoReturn:
    """Serve until the worker's end of the control socket closes, then end every agent."""
    with contextlib.suppress(AgentError):  # each agent meets the error again, and reports it
        import_loader(runtime)
    gc.freeze()  # or a collection in an agent would copy every page that holds an object
    control = socket.socket(fileno=control_fd)
    exits, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    agents: dict[int, socket.socket] = {}
    waiting = select.poll()
    waiting.register(control, select.POLLIN)
    waiting.register(exits, select.POLLIN)
    try:
        while True:
            if exits.fileno() in dict(waiting.poll()):
                exits.recv(4096)
                _report_exits(agents)
                continue
            request, descriptors, _, _ = socket.recv_fds(control, 1, 4)
            if not request:
                break
            status = socket.socket(fileno=descriptors.pop())
            pid = os.fork()
            if pid == 0:
                _become_agent(runtime, descriptors, status, [control, exits, wakeup, *agents.values()])
            agents[pid] = status
            for descriptor in descriptors:
                os.close(descriptor)
    finally:
        for pid in agents:
            os.kill(pid, signal.SIGKILL)  # it may be too young to lead a group
            _kill_group(pid)
            os.waitpid(pid, 0)
    os._exit(0)


def _report_exits(agents: dict[int, socket.socket]) -> None:
    for pid in list(agents):
        ended, wait_status = os.waitpid(pid, os.WNOHANG)
        if ended:
            _kill_group(pid)
            with agents.pop(pid) as status, contextlib.suppress(ConnectionError):
                status.sendall(b"exit %d\n" % os.waitstatus_to_exitcode(wait_status))


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _become_agent(
    runtime: str, streams: list[int], status: socket.socket, inherited: list[socket.socket]
) -> NoReturn:
    try:
        os.setsid()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for connection in inherited:
            connection.close()
        for standard, descriptor in enumerate(streams):
            os.dup2(descriptor, standard)
            os.close(descriptor)
        with status, status.makefile("rb") as lines:
            status.sendall(b"pid %d\n" % os.getpid())
            os.environ.update(json.loads(lines.readline()))
        run_agent(runtime)
    finally:
        # Whatever went wrong, a child must never return into the parent's loop.
        with contextlib.suppress(OSError):
            traceback.print_exc()
        os._exit(1)
