"""Imports a runtime once, forks a fresh agent or program for each request, and outlives it.

Each job adopts its own orphans, so while it lives its processes are its descendants. When it ends they become
ours, so any child that we didn't start is a dead job's. See docs/design/agents.md.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import select
import shutil
import signal
import socket
import tempfile
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

from benchfleet_agents.containment import landlock, processes, shared_memory
from benchfleet_agents.protocol import PROGRAMS, run_agent
from benchfleet_agents.runtimes import import_loader
from benchfleet_agents.runtimes.base import AgentError

_VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
_WEIGH_EVERY_S, _WHILE_GROWING_S = 0.1, 0.01
_GROWING_BYTES_PER_S = 100 * 2**20
_END_WITHIN_S = 2.0
_NEVER = 2**30


class _Job:
    def __init__(self, pid: int, status: socket.socket, request: dict[str, Any]) -> None:
        self.pid, self.status = pid, status
        self._cap: int = request["memory_bytes"]
        self._folders: list[str] = request["folders"]
        self._table = processes.ProcessTable()
        self._kills_before = processes.kernel_kills()
        self._overrun = 0

    def weigh(self, host_in_use: int) -> None:
        if host_in_use > self._cap and not self._overrun:
            self._overrun = processes.memory_over([self.pid, *self._table.descendants(self.pid)], self._cap)
            if self._overrun:
                _kill(self.pid)

    def finish(self, wait_status: int, peak: int) -> None:
        code = os.waitstatus_to_exitcode(wait_status)
        starved = code == -signal.SIGKILL and processes.kernel_kills() > self._kills_before
        with self.status:
            with contextlib.suppress(ConnectionError):
                self.status.sendall(b"exit %d %d\n" % (code, self._overrun or (peak if starved else 0)))
            for folder in self._folders:
                remove_folder(folder)


def _preload(runtime: str) -> None:
    """With the GPUs hidden, since an ONNX Runtime that bundles its CUDA plug-in starts it on import."""
    visible = os.environ.get(_VISIBLE_GPUS)
    if runtime == "onnxruntime":
        os.environ[_VISIBLE_GPUS] = ""
    # Looking again at objects that have survived once frees nothing, and is a tenth of PyTorch's import.
    usual = gc.get_threshold()
    gc.set_threshold(usual[0], _NEVER)
    with contextlib.suppress(AgentError):  # each agent meets the error again, and reports it
        import_loader(runtime)
    gc.set_threshold(*usual)
    if visible is None:
        os.environ.pop(_VISIBLE_GPUS, None)
    else:
        os.environ[_VISIBLE_GPUS] = visible


def serve_forks(runtime: str, control_fd: int) -> NoReturn:
    """Serve until the worker's end of the control socket closes, then end every job."""
    if runtime != PROGRAMS:
        _preload(runtime)
    gc.freeze()  # or a collection in an agent would copy every page that holds an object
    processes.adopt_orphans()
    control = socket.socket(fileno=control_fd)
    exits, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    jobs: dict[int, _Job] = {}
    waiting = select.poll()
    waiting.register(control, select.POLLIN)
    waiting.register(exits, select.POLLIN)
    weighed_at, in_use, pause = 0.0, 0, _WEIGH_EVERY_S
    try:
        while True:
            ready = dict(waiting.poll(pause * 1000 if jobs else None))
            if (since := time.monotonic() - weighed_at) >= pause:
                before, weighed_at, in_use = in_use, time.monotonic(), processes.host_memory_in_use()
                pause = _WHILE_GROWING_S if in_use - before > _GROWING_BYTES_PER_S * since else _WEIGH_EVERY_S
                for job in jobs.values():
                    job.weigh(in_use)
            if exits.fileno() in ready:
                exits.recv(4096)
                _finish_ended(jobs)
            elif ready:
                asked, descriptors, _, _ = socket.recv_fds(control, 1, 4)
                if not asked:
                    break
                status = socket.socket(fileno=descriptors.pop())
                with status.makefile("rb") as lines:
                    request = json.loads(lines.readline())
                request["private_shm"] = _gets_private_shm(request["confinement"])
                pid = os.fork()
                if pid == 0:
                    inherited = [control, exits, wakeup, *(job.status for job in jobs.values())]
                    _become_job(runtime, request, descriptors, status, inherited)
                jobs[pid] = _Job(pid, status, request)
                for descriptor in descriptors:
                    os.close(descriptor)
    finally:
        for pid in jobs:
            _kill(pid)
        _finish_ended(jobs, wait=True)
    os._exit(0)


def _gets_private_shm(paths: dict[str, list[str]] | None) -> bool:
    return paths is not None and shared_memory.can_be_private([*paths["readable"], *paths["writable"]])


def remove_folder(folder: str) -> None:
    """Even one whose owner has made parts of it read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    left = [Path(folder)]
    for path in left:
        with contextlib.suppress(OSError):
            if path.is_dir() and not path.is_symlink():
                path.chmod(0o700)
                left += path.iterdir()
    shutil.rmtree(folder, ignore_errors=True)


def _finish_ended(jobs: dict[int, _Job], wait: bool = False) -> None:
    ended = []
    for pid in list(jobs):
        reaped, wait_status, usage = os.wait4(pid, 0 if wait else os.WNOHANG)
        if reaped:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)
            ended.append((jobs.pop(pid), wait_status, usage.ru_maxrss))
    orphans_peak_kb = _end_orphans(list(jobs))
    for job, wait_status, peak_kb in ended:
        job.finish(wait_status, max(peak_kb, orphans_peak_kb) * 1024)


def _end_orphans(running: list[int]) -> int:
    """Returns the largest one's peak memory in kB. One that is stuck in a driver is not waited for."""
    peak_kb, deadline = 0, time.monotonic() + _END_WITHIN_S
    while processes.has_other_children(running) and time.monotonic() < deadline:
        orphans = processes.ProcessTable().descendants(os.getpid(), spared=running)
        if running and not orphans:
            break
        for pid in orphans:
            _kill(pid)
        time.sleep(0.001)
        for pid in orphans:
            with contextlib.suppress(ChildProcessError):  # It is ours only once its parent has gone.
                peak_kb = max(peak_kb, os.wait4(pid, os.WNOHANG)[2].ru_maxrss)
    return peak_kb


def _kill(pid: int) -> None:
    """With the group that it leads, which stops a chain of forks that a search would always trail."""
    for send in (os.killpg, os.kill):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            send(pid, signal.SIGKILL)


def _become_job(
    runtime: str,
    request: dict[str, Any],
    streams: list[int],
    status: socket.socket,
    inherited: list[socket.socket],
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
        with status:
            try:
                _prepare(request)
            except OSError as error:
                status.sendall(f"error {error}\n".encode(errors="replace"))
                raise
            status.sendall(b"pid %d\n" % os.getpid())
        if argv := request["argv"]:
            for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # by Python, and exec would keep it so
                signal.signal(ignored, signal.SIG_DFL)
            os.execvpe(argv[0], argv, request["env"])
        os.environ.update(request["env"])
        tempfile.tempdir = None  # An import may have settled on the parent's.
        run_agent(runtime)
    finally:
        # Whatever went wrong, a child must never return into the parent's loop.
        with contextlib.suppress(OSError):
            traceback.print_exc()
        os._exit(1)


def _prepare(request: dict[str, Any]) -> None:
    processes.adopt_orphans()
    processes.be_killed_first()
    if (argv := request["argv"]) and not shutil.which(argv[0], path=request["env"].get("PATH", os.defpath)):
        raise FileNotFoundError(f"there is no program {argv[0]}")
    if request["private_shm"]:
        shared_memory.make_private(request["memory_bytes"])
    if request["confinement"]:
        landlock.confine(**request["confinement"])
