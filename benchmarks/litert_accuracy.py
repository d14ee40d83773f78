"""The median that the native agent reports for LiteRT, over a bare C loop's and benchmark_litert_model's.

Run `python -m benchmarks.litert_accuracy` from the checkout, on an idle Linux machine. It exits 1 on a miss.

All run on one thread of one core, each in a fresh process. The rounds are as in accuracy.py.
"""

import contextlib
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchfleet_worker.native.build import AGENT_FILE, agent_bundle
from benchfleet_worker.native.litert_library import LIBRARY_FILE, from_installed, installed_wheel
from benchfleet_worker.runtimes.base import IDLE_BLAS
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from benchmarks._rounds import report_ratio, round_options, take_turns
from benchmarks.accuracy import WARMUP_S
from tests.agents.driver import Agent
from tests.support import tflite

TOLERANCE = 0.03
WORKLOADS = {"small": (32, 32, 5), "large": (56, 32, 8)}
"""The size, channels and depth of a chain of convolutions."""
_TOOL_ROUNDS = 7


def time_loop(program: Path, model: Path, seconds: float) -> float:
    arguments = [program, model, str(WARMUP_S), str(seconds)]
    return median(map(float, subprocess.check_output(arguments, stderr=subprocess.DEVNULL).split()))


def time_agent(transport: LocalTransport, program: Path, library: Path, model: Path, seconds: float) -> float:
    agent = Agent(transport.launch(Command([str(program)])), runtime="litert", library=str(library))
    try:
        agent.prepare(model)
        return median(agent.samples(warmup_s=WARMUP_S, min_time_s=seconds, max_runs=10**6))
    finally:
        agent.process.kill()


def time_tool(model: Path, runs: int) -> float:
    report = model.with_suffix(".json")
    tool = [sys.executable, "-m", "ai_edge_litert.tools.benchmark_litert_model"]
    settings = [f"--model={model}", f"--num_runs={runs}", f"--warmup_runs={runs}", f"--result_json={report}"]
    subprocess.run([*tool, *settings], check=True, capture_output=True, env=os.environ | IDLE_BLAS)
    return float(json.loads(report.read_text())["latency"]["median_ms"])


def main() -> int:
    options = round_options(__doc__)
    met = []
    with TemporaryDirectory() as folder, contextlib.closing(LocalTransport()) as transport:
        scratch, wheel = Path(folder), installed_wheel()
        assert wheel, "install the litert extra"
        agent = agent_bundle(transport.platform, scratch).folder / AGENT_FILE
        library = from_installed(wheel, transport.platform, "cpu", scratch).bundle.folder / LIBRARY_FILE
        source, loop = Path(__file__).with_name("litert_bare_loop.c"), scratch / "bare_loop"
        subprocess.run(["cc", "-O2", source, library, f"-Wl,-rpath,{library.parent}", "-o", loop], check=True)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        for name, sizes in WORKLOADS.items():
            model = tflite.save(scratch / f"{name}.tflite", tflite.convolutions(*sizes))
            ours = partial(time_agent, transport, agent, library, model, options.seconds)
            bare = partial(time_loop, loop, model, options.seconds)
            times = take_turns({"bare": bare, "ours": ours}, options.rounds)
            bare_ms = median(times["bare"])
            print(f"{name}: the bare loop takes {bare_ms:.3f} ms")
            met.append(report_ratio("bare", times["ours"], times["bare"], TOLERANCE))
            tool = partial(time_tool, model, max(10, round(options.seconds * 1000 / bare_ms)))
            times = take_turns({"tool": tool, "ours": ours}, min(options.rounds, _TOOL_ROUNDS))
            report_ratio("tool", times["ours"], times["tool"], None)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
