"""The median that the Python agent reports for a runtime, over a bare loop's and over its own tool's.

Run `python -m benchmarks.runtime_accuracy` from the checkout, on an idle Linux machine. It exits 1 on a miss.

All run on one thread of one core, each in a fresh process. The rounds are as in accuracy.py. To add a
runtime, give it a row in SUBJECTS, and a loader in _runtime_bare_loop.py.
"""

import argparse
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchfleet.importers.registry import read_report
from benchfleet.sources.addresses import locate
from benchfleet_contract.cases import Case
from benchfleet_contract.imports import Reading
from benchfleet_worker.containment.variables import NO_TELEMETRY
from benchfleet_worker.runtimes.base import IDLE_BLAS
from benchfleet_worker.runtimes.executorch.program import read_method
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.local import LocalTransport
from benchmarks._rounds import report_ratio, take_turns
from benchmarks.accuracy import WARMUP_S
from tests.agents.driver import Agent, ones
from tests.support import ir_models, pte_models

TOLERANCE = 0.03
_VARIABLES = os.environ | IDLE_BLAS | NO_TELEMETRY
_TOOL_ROUNDS = 7  # A tool takes seconds to start.


class Subject(NamedTuple):
    backend: str
    models: Mapping[str, Callable[[Path], Path]]
    """Each writes a model into a folder. The smallest takes about 0.5 ms."""
    tool: Callable[[Path, int], list[str]] | None = None
    """The command with which the runtime's own tool times a model so many times. It has an importer."""
    prepare: Callable[..., object] = Agent.prepare


def benchmark_app(model: Path, runs: int) -> list[str]:
    # By default it would compute in bfloat16 where it can, and convert the input from bytes.
    settings = "-hint none -api sync -nstreams 1 -nthreads 1 -infer_precision f32 -ip f32"
    program = Path(sys.executable).with_name("benchmark_app")
    return [str(program), "-m", str(model), "-niter", str(runs), *settings.split()]


def prepare_method(agent: Agent, model: Path, backend: str, **settings: object) -> None:
    """ExecuTorch's agent is told the signature."""
    method = read_method(model, Case(name="m", runtime="executorch", model=locate(str(model), Path())))
    assert method
    [tensor] = method.tensors
    told = {
        "name": method.name,
        "delegates": method.delegates,
        "arguments": [{"dim_order": tensor.dim_order}],
    }
    agent.load(model, backend, method=told, **settings)
    agent.bind(ones({"name": "x", "dtype": tensor.dtype, "shape": tensor.shape}))


SUBJECTS = {
    "executorch": Subject(
        "xnnpack",
        {
            "small": lambda folder: pte_models.convolutions(folder / "small.pte", 32, 32, 6),
            "large": lambda folder: pte_models.convolutions(folder / "large.pte", 56, 64, 6),
        },
        prepare=prepare_method,
    ),
    "openvino": Subject(
        "cpu",
        {
            "small": lambda folder: ir_models.convolutions(folder / "small.xml", 32, 32, 4),
            "large": lambda folder: ir_models.convolutions(folder / "large.xml", 56, 64, 6),
        },
        benchmark_app,
    ),
}


def time_loop(runtime: str, model: Path, seconds: float) -> float:
    loop = Path(__file__).with_name("_runtime_bare_loop.py")
    arguments = [sys.executable, *map(str, (loop, runtime, model, WARMUP_S, seconds))]
    return median(map(float, subprocess.check_output(arguments, env=_VARIABLES).splitlines()[-1].split()))


def time_agent(transport: LocalTransport, runtime: str, model: Path, seconds: float) -> float:
    process = transport.fork_agent(runtime, {}, start=runtime_named(runtime).start_variables)
    try:
        agent = Agent(process, runtime=runtime, options={})
        SUBJECTS[runtime].prepare(agent, model, SUBJECTS[runtime].backend, threads=1)
        return median(agent.samples(warmup_s=WARMUP_S, min_time_s=seconds, max_runs=10**6))
    finally:
        process.kill()


def time_tool(command: list[str]) -> float:
    [reading] = read_report(subprocess.check_output(command, env=_VARIABLES, text=True))
    assert isinstance(reading, Reading) and reading.median_ms, reading
    return reading.median_ms


def meets_target(transport: LocalTransport, runtime: str, model: Path, rounds: int, seconds: float) -> bool:
    ours = partial(time_agent, transport, runtime, model, seconds)
    times = take_turns({"bare": partial(time_loop, runtime, model, seconds), "ours": ours}, rounds)
    bare_ms = median(times["bare"])
    print(f"{runtime}, {model.stem}: the bare loop takes {bare_ms:.3f} ms")
    met = report_ratio("bare", times["ours"], times["bare"], TOLERANCE)
    if tool := SUBJECTS[runtime].tool:
        command = tool(model, max(10, round(seconds * 1000 / bare_ms)))
        times = take_turns({"tool": partial(time_tool, command), "ours": ours}, min(rounds, _TOOL_ROUNDS))
        report_ratio("tool", times["ours"], times["tool"], None)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runtime", action="append", choices=SUBJECTS, help="by default, all")
    parser.add_argument("--rounds", type=int, default=21, help="at least 2")
    parser.add_argument("--seconds", type=float, default=0.15, help="how long each process measures")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, contextlib.closing(LocalTransport()) as transport:
        runtimes = options.runtime or SUBJECTS
        models = [(name, make(Path(folder))) for name in runtimes for make in SUBJECTS[name].models.values()]
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        met = [meets_target(transport, *each, options.rounds, options.seconds) for each in models]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
