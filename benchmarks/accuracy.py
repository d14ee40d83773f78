"""The median that each agent reports, over that of a bare C loop on the same runtime.

Run `python -m benchmarks.accuracy` from the checkout, on an idle Linux machine. It exits 1 on a miss.

Each round times the loop and both agents in fresh processes, in rotating order, on one thread pinned to one
core. A ratio is the median over the rounds, so a drift of the machine's speed falls on both sides.
"""

import argparse
import contextlib
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchfleet_worker.native.build import AGENT_FILE, agent_bundle
from benchfleet_worker.native.onnxruntime_library import LIBRARY_FILE, library_bundle
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from benchmarks._rounds import report_ratio, take_turns
from tests.agents.driver import Agent
from tests.support import models

WARMUP_S = 0.05
AGENTS = ("native", "python")


class Workload(NamedTuple):
    name: str
    size: int
    depth: int
    tolerances: dict[str, float]


WORKLOADS = [
    Workload("about 10 µs", 48, 3, {"native": 0.05}),
    Workload("about 300 µs", 128, 8, {"native": 0.02, "python": 0.02}),
    Workload("several ms", 256, 12, {"native": 0.02, "python": 0.02}),
]


class Timers:
    """Each method times a model in a fresh process and returns the median in milliseconds."""

    def __init__(self, transport: LocalTransport, scratch: Path, seconds: float) -> None:
        self._transport = transport
        self._seconds = seconds
        self._program = agent_bundle(transport.platform, scratch).folder / AGENT_FILE
        self._library = library_bundle(transport.platform, scratch, None).folder / LIBRARY_FILE
        self._loop = scratch / "bare_loop"
        zig_cc = [sys.executable, "-m", "ziglang", "cc", "-O2", "-s", "-std=gnu11", "-w"]
        subprocess.run([*zig_cc, Path(__file__).with_name("bare_loop.c"), "-o", self._loop], check=True)

    def bare(self, model: Path, size: int) -> float:
        arguments = [self._loop, self._library, model, size, size, WARMUP_S, self._seconds]
        return median(map(float, subprocess.check_output(list(map(str, arguments))).split()))

    def native(self, model: Path, size: int) -> float:
        process = self._transport.launch(Command([str(self._program)]))
        return self._measure(Agent(process, library=str(self._library)), model)

    def python(self, model: Path, size: int) -> float:
        return self._measure(
            Agent(
                self._transport.fork_agent(
                    "onnxruntime", {}, start=runtime_named("onnxruntime").start_variables
                )
            ),
            model,
        )

    def _measure(self, agent: Agent, model: Path) -> float:
        try:
            agent.prepare(model, threads=1)
            return median(agent.samples(warmup_s=WARMUP_S, min_time_s=self._seconds, max_runs=10**6))
        finally:
            agent.process.kill()


def meets_targets(workload: Workload, timers: Timers, scratch: Path, rounds: int) -> bool:
    model = models.matmul_chain(scratch / "model.onnx", workload.size, workload.depth)
    turns = {name: partial(getattr(timers, name), model, workload.size) for name in ("bare", *AGENTS)}
    medians = take_turns(turns, rounds)
    print(f"{workload.name}: the bare loop takes {median(medians['bare']) * 1000:.1f} µs")
    met = [
        report_ratio(name, medians[name], medians["bare"], workload.tolerances.get(name)) for name in AGENTS
    ]
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=45, help="at least 2")
    parser.add_argument("--seconds", type=float, default=0.15, help="how long each process measures")
    options = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    with TemporaryDirectory() as scratch, contextlib.closing(LocalTransport()) as transport:
        timers = Timers(transport, Path(scratch), options.seconds)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        met = [meets_targets(workload, timers, Path(scratch), options.rounds) for workload in WORKLOADS]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
