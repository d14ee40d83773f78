"""Streams that run at once, each with models of its own.

Each further one is a process, since some runtimes hold the GIL as they run, or have one pool of threads.
On an NVIDIA GPU it is a thread, because the driver gives processes turns, and a fork loses CUDA.
"""

from __future__ import annotations

import gc
import mmap
import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from benchfleet_agents.pipeline import Pipeline
from benchfleet_agents.runtimes.base import AgentError
from benchfleet_agents.timing import Ran, peak_memory_mb, run_stream


class _Stream:
    """What a stream is asked to do, wherever it lives."""

    def __init__(self, pipeline: Pipeline, index: int, counts: memoryview, has_own_process: bool) -> None:
        self.load, self.bind, self.explain = pipeline.load, pipeline.bind, pipeline.explain
        self._pipeline, self._index, self._counts = pipeline, index, counts
        self._has_own_process = has_own_process

    def run(self, block: dict[str, Any]) -> Ran:
        cpu_ns = time.process_time_ns()
        ran = run_stream(self._pipeline.workload, block, self._counts, self._index)
        return ran._replace(cpu_ns=time.process_time_ns() - cpu_ns if self._has_own_process else 0)

    def own_memory_mb(self) -> float:
        """Its peak, less the pages that it shares, which the first stream has counted."""
        if not self._has_own_process:
            return 0
        rollup = Path("/proc/self/smaps_rollup")
        lines = rollup.read_bytes().splitlines() if rollup.exists() else []
        shared_kb = sum(int(line.split()[1]) for line in lines if line.startswith(b"Shared_"))
        return max(0, (peak_memory_mb() or 0) - shared_kb / 1024)

    def serve(self, link: Connection) -> None:
        try:
            while True:
                method, arguments = link.recv()
                link.send(getattr(self, method)(*arguments))
        except EOFError:
            return
        except Exception as error:  # noqa: BLE001 - runtimes raise classes with no narrower common base
            link.send(AgentError(self.explain(error)))

    def serve_until_orphaned(self, link: Connection) -> None:
        def exit_with_parent() -> None:
            parent = multiprocessing.parent_process()
            assert parent is not None
            parent.join()
            os._exit(0)

        gc.disable()
        threading.Thread(target=exit_with_parent, daemon=True).start()
        self.serve(link)
        os._exit(1)


class Streams:
    """Make it before anything is loaded."""

    def __init__(
        self, first: Pipeline, another: Callable[[], Pipeline], count: int, as_threads: bool
    ) -> None:
        self._counts = memoryview(mmap.mmap(-1, 8 * count)).cast("q")
        self._first = _Stream(first, 0, self._counts, has_own_process=True)
        self._links: list[Connection] = []
        for index in range(1, count):
            stream = _Stream(another(), index, self._counts, has_own_process=not as_threads)
            ours, theirs = multiprocessing.Pipe()
            self._links.append(ours)
            if as_threads:
                threading.Thread(target=stream.serve, args=[theirs], daemon=True).start()
            else:
                multiprocessing.get_context("fork").Process(
                    None, stream.serve_until_orphaned, args=[theirs]
                ).start()
                theirs.close()

    def in_turn(self, method: str, *arguments: object) -> list[Any]:
        """Of the streams after the first."""
        answers = []
        for link in self._links:
            link.send((method, arguments))
            answers.append(_answer(link))
        return answers

    def run(self, block: dict[str, Any]) -> list[Ran]:
        for index in range(len(self._counts)):
            self._counts[index] = 0
        for link in self._links:
            link.send(("run", [block]))
        return [self._first.run(block), *map(_answer, self._links)]


def _answer(link: Connection) -> Any:
    try:
        answer = link.recv()
    except (EOFError, ConnectionError):
        raise AgentError("a stream's process crashed. The device may have run out of memory") from None
    if isinstance(answer, AgentError):
        raise answer
    return answer
