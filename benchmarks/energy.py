"""Energy against a simulated supply's truth, and what metering adds to the median.

python -m benchmarks.energy [ROUNDS]
"""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from pydantic import JsonValue

from benchfleet_worker.meters import METERS
from benchfleet_worker.transports.local import LocalTransport
from benchmarks._rounds import report_ratio, take_turns
from benchmarks.containment import ready_agent
from tests.support import models

ERROR, ADDED = 0.03, 0.01
IDLE_W, LOOP_W = 2, 5
SUPPLIES = {"prompt": (0, 0), "0.5 s late": (0.5, 0), "averaging 1 s": (0, 1)}

# The device draws what its last note in `state` says, for as long as the note holds.
SUPPLY = f"""
import struct, sys, time
late, averaged, past = float(sys.argv[2]), float(sys.argv[3]), []
with open(sys.argv[1], "rb", buffering=0) as state:
    while True:
        state.seek(0)
        watts, until = struct.unpack("dd", state.read())
        now = time.monotonic()
        past = [*past[-99:], (now, watts if now < until else {IDLE_W})]
        shown = [w for at, w in past if at <= now - late][-1 - round(averaged * 50):] or [{IDLE_W}]
        print(sum(shown) / len(shown))
        time.sleep(0.02)
"""
FUNCTION = f"""
import os, struct, time
def work(state):
    file = os.open(state, os.O_WRONLY)
    def draw(watts, seconds):
        os.pwrite(file, struct.pack("dd", watts, time.monotonic() + seconds), 0)
    draw({16 * LOOP_W}, 1)
    time.sleep(1)
    def call():
        draw({LOOP_W}, 0.05)
        time.sleep(0.01)
    return call
"""


def supply_line(folder: Path, late_s: float = 0, averaged_s: float = 0) -> str:
    return f"{sys.executable} {folder}/supply.py {folder}/state {late_s} {averaged_s}"


def energy_ratio(folder: Path, line: str) -> float:
    (folder / "worker.yaml").write_text(json.dumps({"devices": {"cpu": {"meter": {"command": line}}}}))
    command = [Path(sys.executable).with_name("benchfleet"), "run", f"{folder}/work.py:work", "--energy"]
    command += ["--param", f"state={folder}/state", "--iterations", "10", "--format", "json"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("BENCHFLEET_")}
    env["BENCHFLEET_HOME"] = str(folder)
    [result] = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
    assert "energy_mj" in result["metrics"], result["caveats"]
    return result["metrics"]["energy_mj"]["value"] / (LOOP_W * result["mean_ms"])


def fake_rapl(folder: Path) -> None:
    zone = folder / "class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    for name, value in {"name": "package-0", "energy_uj": 1, "max_energy_range_uj": 2**38}.items():
        (zone / name).write_text(f"{value}\n")


def added_time(folder: Path, rounds: int) -> bool:
    """One agent serves every side, since each process has a speed of its own."""
    meters: dict[str, JsonValue] = {"command": supply_line(folder), "rapl": {"root": str(folder)}}
    with closing(LocalTransport()) as transport:
        agent = ready_agent(transport.launch, folder, "onnx")

        def timed(name: str | None) -> float:
            meter = name and METERS.load(name)(SimpleNamespace(transport=transport), meters[name])
            if meter:
                meter.open()
            time.sleep(0.1)
            samples_ms = agent.samples(warmup_s=0.05, max_runs=10**6, min_time_s=0.25)
            if meter:
                meter.held.close()
            return median(samples_ms)

        times = take_turns({str(name): partial(timed, name) for name in (None, *meters)}, rounds)
    print("The median with a meter, over that without")
    for name in meters:
        report_ratio(f"{name} ", times[name], times["None"], None)
    added = max(median(a / b for a, b in zip(times[name], times["None"], strict=True)) for name in meters) - 1
    print(f"  {'within' if added <= ADDED else 'MISSES'} {ADDED:.0%}")
    return added <= ADDED


def main(rounds: int = 45) -> int:
    with TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "supply.py").write_text(SUPPLY)
        (folder / "work.py").write_text(FUNCTION)
        (folder / "state").write_bytes(bytes(16))
        (folder / "files").mkdir()
        models.matmul_chain(folder / "files/model.onnx", 96, 4)
        fake_rapl(folder)
        print("energy_mj over the true energy, when loading draws 16x the loop's power")
        met = []
        for title, delays in SUPPLIES.items():
            ratio = energy_ratio(folder, supply_line(folder, *delays))
            met.append(abs(ratio - 1) <= ERROR)
            print(f"  {title:14}{ratio:.3f}x  {'within' if met[-1] else 'MISSES'} {ERROR:.0%}", flush=True)
        met.append(added_time(folder, rounds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
