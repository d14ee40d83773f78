"""Step detection on made-up series, beside Apache Otava with its defaults."""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks._nights import HELD_OUT_SEED, NIGHTS, NOISES, TOLERANCE_NIGHTS, alerts_in, f1, make_set, score

LEAST_F1, MOST_TIME_RATIO = 0.97, 5
OTAVA = "apache-otava==0.8.0"
OTAVA_FOLDER = Path(__file__).parent.parent / ".parts" / OTAVA


def load_otava():
    """Otava pins an old NumPy and ruamel.yaml, so it goes in a folder of its own, and runs on our NumPy."""
    if not OTAVA_FOLDER.exists():
        install = ["install", "--quiet", "--no-deps", "--target", OTAVA_FOLDER, OTAVA]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    sys.path.append(str(OTAVA_FOLDER))
    from otava.analysis import compute_change_points

    return lambda timings: [point.index for point in compute_change_points(timings.tolist())[0]]


def ours(timings):
    return [step.index for step in alerts_in(timings)[0]]


def side_by_side(series, detectors):
    """Each detector's tallies by kind of noise, and its CPU time."""
    tallies = {name: defaultdict(lambda: np.zeros(3, int)) for name in detectors}
    seconds = dict.fromkeys(detectors, 0.0)
    for kind, timings, true in series:
        for name, detect in detectors.items():
            started = time.thread_time()
            found = detect(timings)
            seconds[name] += time.thread_time() - started
            tallies[name][kind] += score(found, true)
    return tallies, seconds


def night_by_night(series):
    """How many nights at its new level each step took to be found, and how many false alarms ever showed."""
    delays, false_alarms = [], 0
    for _, timings, true in series:
        seen = []
        for nights in range(1, NIGHTS + 1):
            for point in ours(timings[:nights]):
                step = next((step for step in true if abs(step - point) <= TOLERANCE_NIGHTS), None)
                if step is not None and step not in seen:
                    seen.append(step)
                    delays.append(nights - step)
                elif step is None and all(abs(point - other) > TOLERANCE_NIGHTS for other in seen):
                    seen.append(point)
                    false_alarms += 1
    return delays, false_alarms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=720)
    parser.add_argument("--replayed", type=int, default=144, help="how many to run night by night as well")
    options = parser.parse_args()
    series = list(make_set(HELD_OUT_SEED, options.series))
    tallies, seconds = side_by_side(series, {"benchfleet": ours, "otava": load_otava()})
    scores = {name: f1(*sum(by_kind.values())) for name, by_kind in tallies.items()}
    for name, by_kind in tallies.items():
        hits, false_alarms, misses = sum(by_kind.values())
        print(f"{name}: F1 {scores[name]:.3f} ({hits} found, {false_alarms} false, {misses} missed)")
        print("  " + ", ".join(f"{kind} {f1(*by_kind[kind]):.3f}" for kind in NOISES))
    ratio = seconds["benchfleet"] / seconds["otava"]
    print(f"time: {ratio:.2f}x Otava's ({seconds['benchfleet']:.2f} s and {seconds['otava']:.2f} s)")

    replayed = series[: options.replayed]
    delays, false_alarms = night_by_night(replayed)
    if delays:
        print(
            f"night by night: {len(delays)} of {sum(len(true) for *_, true in replayed)} found, after a "
            f"median of {np.median(delays):g} nights, and 90% within {np.quantile(delays, 0.9):g}; "
            f"{1000 * false_alarms / (len(replayed) * NIGHTS):.2f} false alarms per 1,000 results"
        )
    print(f"targets: F1 at least {LEAST_F1}, time at most {MOST_TIME_RATIO}x")
    return 0 if scores["benchfleet"] >= LEAST_F1 and ratio <= MOST_TIME_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
