"""The timing loop that every runtime shares. The worker decides what blocks it runs."""

from __future__ import annotations

import resource
import sys
import time
from array import array
from collections.abc import Callable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from benchfleet_agents import reference_loop
from benchfleet_agents.runtimes.base import Workload

_READINGS_PER_AGE = 500  # They thin out as a block goes on, so an hour has a few thousand.


class Ran(NamedTuple):
    began_ns: int
    ended_ns: int
    runs_ns: Sequence[int]
    """Of the runs that were kept."""
    parts_ns: dict[str, list[int]]
    starts_ns: Sequence[int] = ()
    """Only of one stream among several, like `cpu_ns`."""
    cpu_ns: int = 0
    references: Sequence[tuple[int, float]] = ()
    """The reference loop's readings, each after so many runs."""


def run_block(workload: Workload, block: dict[str, Any]) -> Ran:
    run, reset, bare, parts = workload
    if bare and block.get("batch"):
        run, reset = _batch(bare(), block["batch"]), None
    min_runs, max_runs, gap_ns = block["min_runs"], block["max_runs"], int(block.get("gap_s", 0) * 1e9)
    clock = time.perf_counter_ns
    elapsed_ns = array("q")
    parts_ns: dict[str, list[int]] = {}
    references: list[tuple[int, float]] = []
    reference_ns = int(block.get("reference_s", 0) * 1e9) if reference_loop.IS_USEFUL else 0
    began = ended = due = reference_due = clock()
    deadline = began + int(block.get("min_time_s", 0) * 1e9)
    while len(elapsed_ns) < max_runs and (ended < deadline or len(elapsed_ns) < min_runs):
        if reference_ns and ended >= reference_due:
            references.append((len(elapsed_ns), round(reference_loop.reading(), 3)))
            reference_due = ended + max(reference_ns, (ended - began) // _READINGS_PER_AGE)
        started = clock()
        run()
        ended = clock()
        if started >= due:
            elapsed_ns.append(ended - started)
            due += gap_ns
            if parts is not None:
                for name, ns in parts().items():
                    parts_ns.setdefault(name, []).append(ns)
        if reset is not None:
            reset()
    return Ran(began, clock(), elapsed_ns, parts_ns, references=references)


def run_stream(workload: Workload, block: dict[str, Any], counts: memoryview, index: int) -> Ran:
    """The block's counts are of all streams together, so none stops while another has samples to take."""
    run, reset, _, parts = workload
    min_runs, max_runs, clock = block["min_runs"], block["max_runs"], time.perf_counter_ns
    starts_ns, elapsed_ns, total = array("q"), array("q"), 0
    parts_ns: dict[str, list[int]] = {}
    began = ended = clock()
    deadline = began + int(block.get("min_time_s", 0) * 1e9)
    while total < max_runs and (ended < deadline or total < min_runs):
        started = clock()
        run()
        ended = clock()
        starts_ns.append(started)
        elapsed_ns.append(ended - started)
        counts[index] += 1
        total = sum(counts)
        for name, ns in parts().items() if parts else ():
            parts_ns.setdefault(name, []).append(ns)
        if reset is not None:
            reset()
    return Ran(began, ended, elapsed_ns, parts_ns, starts_ns)


def _batch(call: Callable[[], object], size: int) -> Callable[[], object]:
    def run() -> None:
        for _ in repeat(None, size):
            call()

    return call if size == 1 else run


def peak_memory_mb() -> float | None:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # Linux's ru_maxrss survives exec, so it would be the size of the worker that launched this process.
    for line in Path("/proc/self/status").read_bytes().splitlines():
        if line.startswith(b"VmHWM:"):
            return int(line.split()[1]) / 1024
    return None
