"""What containment costs: a confined, weighed job beside one that is only spawned.

python -m benchmarks.containment [PAIRS]

A process's memory layout gives it a speed of its own, so each figure is the median of PAIRS, at least 6.
"""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

from scipy.stats import quantile_test

from benchfleet_agents.containment import landlock
from benchfleet_worker.containment.confinement import Confinement, confined
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command, Process
from benchfleet_worker.transports.forks import agent_argv
from benchfleet_worker.transports.local import LocalTransport
from benchfleet_worker.transports.pipes import spawn
from benchmarks._rounds import take_turns
from tests.agents.driver import Agent
from tests.support import models

TOLERANCE = 0.01
MOST_ADDED_MS = 20
BLOCKS = [{"min_runs": 20, "max_runs": 20}, {"min_runs": 3, "max_runs": 10**6, "min_time_s": 0.5, "batch": 1}]
FUNCTIONS = """
import os
def compute():
    return lambda: sum(range(10_000))
def system_calls():
    return lambda: [os.getppid() for _ in range(1000)]
def opening():
    return lambda: [os.close(os.open(__file__, os.O_RDONLY)) for _ in range(100)]
"""
# Landlock checks each path that is opened, so a loop that does nothing else shows its price.
TARGETS = {"onnx": TOLERANCE, "compute": TOLERANCE, "system_calls": TOLERANCE, "opening": None}

Launch = Callable[[Command], Process]


def ready_agent(launch: Launch, folder: Path, case: str) -> Agent:
    runtime = "onnxruntime" if case == "onnx" else "python"
    area = mkdtemp(dir=folder)
    agent = Agent(
        launch(
            Command(
                agent_argv(runtime),
                runtime_named(runtime).start_variables | {"PYTHONHASHSEED": "0"},
                folder=area,
            )
        ),
        runtime=runtime,
    )
    if case == "onnx":
        agent.prepare(folder / "files/model.onnx", threads=1)
    else:
        agent.load(folder / "files/bench.py", function=case, work_folder=f"{area}/work")
        assert agent.bind() == {"event": "ready"}
    return agent


def pair_ratio(sides: list[tuple[str, Launch]], folder: Path, case: str) -> float:
    """Both measure at once on one core, in the kernel's turns of a few ms, so drift falls on both.

    Samples are much shorter than a turn, so a median passes over those that were interrupted.
    """
    with contextlib.ExitStack() as running:
        agents = {}
        for side, launch in sides:
            agents[side] = ready_agent(launch, folder, case)
            running.callback(agents[side].process.kill)
        for agent in agents.values():
            agent.send("run", blocks=BLOCKS)
        medians: dict[str, float] = {
            side: median([each.answer() for _ in BLOCKS][-1]["runs_ns"]) for side, each in agents.items()
        }
    return medians["contained"] / medians["bare"]


def report(case: str, ratios: list[float], tolerance: float | None) -> bool:
    """A target is met only if the whole interval is within it."""
    interval = quantile_test(ratios).confidence_interval(0.95)
    within = tolerance is None or 1 - tolerance <= interval.low <= interval.high <= 1 + tolerance
    verdict = (
        "no target" if tolerance is None else f"{'within' if within else 'NOT SHOWN within'} {tolerance:.0%}"
    )
    print(
        f"{case}: {median(ratios):.4f}x (95%: {interval.low:.4f} to {interval.high:.4f}), {verdict}",
        flush=True,
    )
    return within


def lifetime_ms(launch: Launch, script: str) -> float:
    started = time.perf_counter()
    process = launch(Command(["/bin/sh", "-c", script]))
    assert process.read_line(30) == b"up\n", process.stderr()
    process.kill()
    return (time.perf_counter() - started) * 1e3


@contextlib.contextmanager
def contained(folder: Path) -> Iterator[LocalTransport]:
    """Its cap is below what the host has in use, so each job is weighed, as it is at worst."""
    confinement = Confinement([str(folder / "home"), str(Path.home())], [str(folder / "files")])
    with contextlib.closing(LocalTransport(memory_gb=0.05)) as local, confined(confinement):
        yield local


def main() -> int:
    if not landlock.abi():
        print("Skipped: this kernel has no Landlock.")
        return 0
    pairs, met = int(sys.argv[1]) if sys.argv[1:] else 30, []
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with TemporaryDirectory() as scratch, contained(folder := Path(scratch)) as local:
        (folder / "files").mkdir()
        (folder / "files/bench.py").write_text(FUNCTIONS)
        models.matmul_chain(folder / "files/model.onnx", 96, 4)
        sides: dict[str, Launch] = {"contained": local.launch, "bare": spawn}
        orders = [list(sides.items()), list(sides.items())[::-1]]
        for case, tolerance in TARGETS.items():
            met.append(
                report(case, [pair_ratio(orders[n % 2], folder, case) for n in range(pairs)], tolerance)
            )
        for title, script in (("alone", ""), ("with a child to end", "sleep 60 & ")):
            timers = {s: partial(lifetime_ms, go, f"{script}echo up; read -r _") for s, go in sides.items()}
            times = take_turns(timers, 100)
            added = median(a - b for a, b in zip(times["contained"], times["bare"], strict=True))
            met.append(added <= MOST_ADDED_MS)
            verdict = "within" if met[-1] else "MISSES"
            print(f"starting and ending a job {title}: {added:+.1f} ms, {verdict} {MOST_ADDED_MS} ms")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
