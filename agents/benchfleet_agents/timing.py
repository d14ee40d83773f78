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

_STEADY_RATIO = 0.96
_MOST_RUNS_TO_DOUBLE = 250_000


def measure(workload: Workload, plan: dict[str, Any]) -> dict[str, Any]:
    """Warm up and sample as the `measure` command says; returns the fields of `measured`."""
    gc.disable()
    warmup_ns = warm_up(workload, plan)
    gap_s = plan.get("sample_gap_s") or 0
    samples_ns = time_runs(workload, max(plan["min_runs"], 1), plan["min_time_s"], plan["max_runs"], gap_s)
    peak_mb = peak_memory_mb()  # before the lists below add to it
    return {
        "first_run_ms": (warmup_ns or samples_ns)[0] / 1e6,
        "warmup_ms": [elapsed / 1e6 for elapsed in warmup_ns],
        "samples_ms": [elapsed / 1e6 for elapsed in samples_ns],
        "peak_memory_mb": peak_mb,
    }


def warm_up(workload: Workload, plan: dict[str, Any]) -> Sequence[int]:
    """The least warm-up, doubled for as long as its later half sets a clearly better time."""
    deadline = time.perf_counter() + (plan.get("warmup_max_s") or 0)
    runs = array("q", time_runs(workload, plan["warmup_runs"], plan["warmup_s"], sys.maxsize))
    while 1 < len(runs) <= _MOST_RUNS_TO_DOUBLE and (left_s := deadline - time.perf_counter()) > 0:
        half = (len(runs) + 1) // 2
        if min(runs[half:]) >= _STEADY_RATIO * min(runs[:half]):
            break
        runs.extend(time_runs(workload, 1, left_s, len(runs)))
    return runs


def time_runs(
    workload: Workload, min_runs: int, min_time_s: float, max_runs: int, gap_s: float = 0
) -> Sequence[int]:
    """With a gap, runs go on without a pause, but only one is kept for each `gap_s` that has passed."""
    run, reset = workload
    clock = time.perf_counter_ns
    elapsed_ns = array("q")
    ended = due = clock()
    deadline, gap_ns = ended + int(min_time_s * 1e9), int(gap_s * 1e9)
    while len(elapsed_ns) < max_runs and (ended < deadline or len(elapsed_ns) < min_runs):
        started = clock()
        run()
        ended = clock()
        if started >= due:
            elapsed_ns.append(ended - started)
            due += gap_ns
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
