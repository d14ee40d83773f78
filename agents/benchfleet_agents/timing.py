"""The timing loop that every runtime shares."""

from __future__ import annotations

import gc
import resource
import sys
import time
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchfleet_agents.runtimes.base import Workload


def measure(workload: Workload, plan: dict[str, Any]) -> dict[str, Any]:
    """Warm up and sample as the `measure` command says; returns the fields of `measured`."""
    gc.disable()
    warmup_ns = time_runs(workload, plan["warmup_runs"], plan["warmup_s"], sys.maxsize)
    samples_ns = time_runs(workload, max(plan["min_runs"], 1), plan["min_time_s"], plan["max_runs"])
    peak_mb = peak_memory_mb()  # before the lists below add to it
    return {
        "first_run_ms": (warmup_ns or samples_ns)[0] / 1e6,
        "warmup_ms": [elapsed / 1e6 for elapsed in warmup_ns],
        "samples_ms": [elapsed / 1e6 for elapsed in samples_ns],
        "peak_memory_mb": peak_mb,
    }


def time_runs(workload: Workload, min_runs: int, min_time_s: float, max_runs: int) -> Sequence[int]:
    run, reset = workload
    clock = time.perf_counter_ns
    elapsed_ns = array("q")
    ended = clock()
    deadline = ended + int(min_time_s * 1e9)
    for count in range(max_runs):
        if ended >= deadline and count >= min_runs:
            break
        started = clock()
        run()
        ended = clock()
        elapsed_ns.append(ended - started)
        if reset is not None:
            reset()
    return elapsed_ns


def peak_memory_mb() -> float | None:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # Linux's ru_maxrss survives exec, so it would be the size of the worker that launched this process.
    for line in Path("/proc/self/status").read_bytes().splitlines():
        if line.startswith(b"VmHWM:"):
            return int(line.split()[1]) / 1024
    return None
