"""SIMULATED: the time that `cooldown: auto` waits, over the shortest fixed sleep that starts no run hot.

A real worker runs jobs on stand-in phones and reads their sensors over adb. Only heat and time are made up:
each sleep of the worker's moves a heat curve on, instead of passing, and each job then warms it.
"""

import argparse
import random
import sys
from bisect import bisect_left
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

from benchfleet_worker.attempts import conditioning
from benchfleet_worker.config import WorkerConfig
from tests.rig.heat import HeatCurve, show_temperature
from tests.rig.phones import PhoneRig
from tests.worker.coordinator import ScriptedCoordinator

TARGET = 0.5
HOT_ABOVE_IDLE_C = 4
LENIENT_ABOVE_IDLE_C = 10
SENSOR_NOISE_C = 0.2
LIGHT_S, HEAVY_S = 1, 60  # A run of the default length, and one of MLPerf Mobile's.
ROUND = [LIGHT_S, HEAVY_S, LIGHT_S, LIGHT_S]
PHONES = {
    "found idle": HeatCurve(30, idle_c=30, time_constant_s=60),
    "found hot": HeatCurve(48, idle_c=36, time_constant_s=40),
}


def shortest_fixed_sleep_s(start, jobs, above_idle_c):
    def is_enough(sleep_s):
        curve = replace(start)
        for job_s in jobs:
            curve.rest(sleep_s)
            if curve.celsius > curve.idle_c + above_idle_c:
                return False
            curve.work(job_s)
        return True

    return bisect_left(range(3600), True, key=is_enough)


def play(coordinator, phone, program, start, jobs, **settings):
    """The seconds of cool-down that the results state, and how many runs truly began hot."""
    curve, noise = replace(start), random.Random(0)

    def rest(_lease, seconds):
        curve.rest(seconds)
        show_temperature(phone, round(noise.gauss(curve.celsius, SENSOR_NOISE_C), 1))

    total_s = hot = 0
    clock = SimpleNamespace(monotonic=lambda: curve.now_s)
    with patch.multiple(conditioning, time=clock, _sleep=rest):
        for job_s in jobs:
            rest(None, 0)
            outcome = coordinator.run(
                program, kind="android", runtime="command", backend=None, iterations=None, **settings
            )
            assert outcome.output, outcome.error
            total_s += outcome.output.cooldown_s
            hot += curve.celsius > curve.idle_c + HOT_ABOVE_IDLE_C
            curve.work(job_s)
    return total_s, hot


def compare(name, start, jobs):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        rig = stack.enter_context(PhoneRig(folder / "rig"))
        stack.enter_context(patch.dict("os.environ", rig.env))
        phone = rig.plug()
        coordinator = stack.enter_context(closing(ScriptedCoordinator()))
        worker = coordinator.new_worker(
            folder / "home", WorkerConfig(kinds=["android"], runs_code_of="anyone")
        )
        worker.start()
        stack.callback(worker.stop)
        (folder / "job").write_text("#!/bin/sh\n")
        lab = coordinator, phone, folder / "job", start, jobs
        sleep_s = shortest_fixed_sleep_s(start, jobs, HOT_ABOVE_IDLE_C)
        auto_s, auto_hot = play(*lab, cooldown="auto")
        fixed_s, fixed_hot = play(*lab, cooldown=sleep_s, max_wait=0)
    lenient_s = shortest_fixed_sleep_s(start, jobs, LENIENT_ABOVE_IDLE_C) * len(jobs)
    print(
        f"{name}: auto {auto_s:.0f} s, {auto_hot} of {len(jobs)} hot; a sleep of {sleep_s} s "
        f"{fixed_s:.0f} s, {fixed_hot} hot; {auto_s / fixed_s:.2f}x "
        f"({auto_s / lenient_s:.2f}x of a sleep that lets runs start {LENIENT_ABOVE_IDLE_C} C over idle)"
    )
    return auto_hot == fixed_hot == 0 and auto_s <= TARGET * fixed_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of one heavy job among three light ones")
    jobs = ROUND * parser.parse_args().rounds
    print(f"SIMULATED heat and time. Hot is more than {HOT_ABOVE_IDLE_C} C over idle.")
    met = [compare(name, start, jobs) for name, start in PHONES.items()]
    print(f"{'within' if all(met) else 'MISSES'} {TARGET}x with no hot start")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
