"""The median that each agent reports for ncnn, over that of a bare loop on the same library.

Run `python -m benchmarks.ncnn_accuracy` from the checkout, on an idle Linux machine. It exits 1 on a miss.

The Python agent is paired with a Python loop on the wheel, and the native agent with a C loop on the tests'
libncnn.so. The rounds are as in accuracy.py.
"""

import contextlib
import os
import struct
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchfleet_worker.native.build import AGENT_FILE, agent_bundle
from benchfleet_worker.runtimes.registry import runtime_named
from benchfleet_worker.transports.base import Command
from benchfleet_worker.transports.local import LocalTransport
from benchmarks._rounds import report_ratio, round_options, take_turns
from benchmarks.accuracy import WARMUP_S
from tests.agents.driver import Agent
from tests.support.ncnn_library import ncnn_library
from tests.support.networks import convolution_chain

TOLERANCE = 0.03
WORKLOADS = {"small": (32, 16, 4), "large": (56, 32, 8)}
"""The size, channels and depth of a chain of convolutions."""
PLATFORM_HEADER = "#define NCNN_EXPORT\n#define NCNN_C_API 1\n#define NCNN_STDIO 1\n#define NCNN_STRING 1\n"
"""What c_api.h needs of the header that ncnn's build generates."""


def time_loop(program: list[str], model: Path, size: int, channels: int, seconds: float) -> float:
    arguments = [*program, *map(str, (model, size, channels, WARMUP_S, seconds))]
    output = subprocess.check_output(arguments, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    return median(map(float, output.split()))


def time_agent(
    transport: LocalTransport, native: str | None, model: Path, size: int, channels: int, seconds: float
) -> float:
    if native:
        agent = Agent(transport.launch(Command([native])), runtime="ncnn", library=str(ncnn_library()))
    else:
        agent = Agent(
            transport.fork_agent("ncnn", {}, start=runtime_named("ncnn").start_variables), runtime="ncnn"
        )
    try:
        agent.load(model, threads=1)
        agent.bind(("b0", "float32", [channels, size, size], struct.pack("<f", 0.01)))
        return median(agent.samples(warmup_s=WARMUP_S, min_time_s=seconds, max_runs=10**6))
    finally:
        agent.process.kill()


def compile_loop(program: Path) -> str:
    library, source = ncnn_library(), Path(__file__).with_name("ncnn_bare_loop.c")
    program.with_name("libncnn.so.1").symlink_to(library)  # the name that the loader asks for
    (program.parent / "platform.h").write_text(PLATFORM_HEADER)
    folders = [f"-I{program.parent}", f"-I{library.parent}", f"-Wl,-rpath,{program.parent}"]
    subprocess.run(["cc", "-O2", *folders, source, library, "-o", program], check=True)
    return str(program)


def main() -> int:
    options = round_options(__doc__)
    met = []
    with TemporaryDirectory() as folder, contextlib.closing(LocalTransport()) as transport:
        scratch = Path(folder)
        native = str(agent_bundle(transport.platform, scratch).folder / AGENT_FILE)
        pairs = {
            "python": (None, [sys.executable, str(Path(__file__).with_name("_ncnn_bare_loop.py"))]),
            "native": (native, [compile_loop(scratch / "bare_loop")]),
        }
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        for name, (size, channels, depth) in WORKLOADS.items():
            work = (
                convolution_chain(scratch / "n.param", size, channels, depth),
                size,
                channels,
                options.seconds,
            )
            for agent, (program, loop) in pairs.items():
                timers = {
                    "bare": partial(time_loop, loop, *work),
                    "ours": partial(time_agent, transport, program, *work),
                }
                times = take_turns(timers, options.rounds)
                print(f"{name}: the bare loop takes {median(times['bare']):.3f} ms")
                met.append(report_ratio(agent, times["ours"], times["bare"], TOLERANCE))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
