"""Small steps that many made-up series share, and the false incidents of a quiet lab, night by night."""

import argparse
import sys

import numpy as np

from benchfleet.analysis.change_points.evidence import REACH
from benchfleet.analysis.change_points.pooling import Track, find_shared_steps
from benchfleet.analysis.watched import DEFAULT_MIN_CHANGE_PCT, LEAST_DRIFT_PCT, size_pct
from benchfleet.store.stale_series import CONTEXT_RESULTS
from benchmarks._nights import HELD_OUT_SEED, NOISES, alerts_in, nightly, noise_of_kind

SERIES, DEVICES, NOISE, STEP = 100, 5, 0.04, 1.03
BEFORE_NIGHTS, WITHIN_NIGHTS, POOLED_NIGHTS, SAME_NIGHTS = 30, 5, 60, 7
LEAST_FOUND, MOST_FALSE = 0.9, 1
# The lab's size, the noise that a device's series share, and which series step.
SETTINGS = {
    "all of 100": (SERIES, 0, lambda _: True),
    "all of 100, 1% shared by each device": (SERIES, 0.01, lambda _: True),
    "one device of 500": (5 * SERIES, 0, lambda row: row % DEVICES == 0),
    "one runtime of 400": (4 * SERIES, 0, lambda row: row // DEVICES % 4 == 0),
}


def make_lab(random, series, nights, shared, kind="normal"):
    of_devices = [shared * noise_of_kind(random, kind, nights) for _ in range(DEVICES)]
    own = [NOISE * noise_of_kind(random, kind, nights) for _ in range(series)]
    return 100 * np.exp([noise + of_devices[row % DEVICES] for row, noise in enumerate(own)])


def pooled(lab):
    """Each shared step that is large enough, as its night and its series."""
    times = np.arange(lab.shape[1]) * 86400.0
    tracks = [
        Track(times, values, [("device", row % DEVICES), ("name", row // DEVICES), row // DEVICES % 4])
        for row, values in enumerate(lab)
    ]
    return [
        (min(index for index, _ in step.members.values()), set(step.members))
        for step in find_shared_steps(tracks)
        if size_pct(1, step.ratio) >= DEFAULT_MIN_CHANGE_PCT
    ]


def is_found(random, series, shared, steps):
    lab = make_lab(random, series, BEFORE_NIGHTS + WITHIN_NIGHTS, shared)
    hit = set(filter(steps, range(series)))
    lab[sorted(hit), BEFORE_NIGHTS:] *= STEP
    return pooled(lab) == [(BEFORE_NIGHTS, hit)]


def occasions(nights):
    return int(np.count_nonzero(np.diff([-np.inf, *sorted(nights)]) > SAME_NIGHTS))


def false_incidents(lab):
    """Those that pooling ever raises, withdrawn or not; and those of single series, each counted apart."""
    shared, single = set(), 0
    for night in range(1, lab.shape[1] + 1):
        first = max(night - POOLED_NIGHTS, 0)
        shared |= {
            first + at for at, _ in pooled(lab[:, first:night]) if not first or at >= POOLED_NIGHTS / 2
        }
    for values in lab:
        stepped, drifted = set(), set()
        for night, read in enumerate(nightly(values)):
            first, (steps, drifts) = max(night - CONTEXT_RESULTS, 0), alerts_in(read)
            stepped |= {first + step.index for step in steps if not first or step.index >= REACH}
            drifted |= {night for each in drifts if size_pct(each.before, each.after) >= LEAST_DRIFT_PCT}
        single += occasions(stepped) + occasions(drifted)
    return occasions(shared), single


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labs", type=int, default=100, help="how many with a step, for each setting")
    parser.add_argument("--nights", type=int, default=1000, help="of the quiet lab")
    parser.add_argument("--shared", type=float, default=0.02, help="the noise that its devices' series share")
    parser.add_argument("--noise", choices=(*NOISES, "heavy"), default="normal", help="of the quiet lab")
    parser.add_argument("--seed", type=int, default=HELD_OUT_SEED)
    options = parser.parse_args()
    random, missed = np.random.default_rng(options.seed), False
    for name, setting in SETTINGS.items() if options.labs else ():
        found = np.mean([is_found(random, *setting) for _ in range(options.labs)])
        print(f"{name}: {found:.0%} found within {WITHIN_NIGHTS} nights, with the right night and series")
        missed |= found < LEAST_FOUND
    shared, single = false_incidents(make_lab(random, SERIES, options.nights, options.shared, options.noise))
    print(f"false incidents in {options.nights:,} quiet nights: {shared} pooled, {single} of single series")
    print(f"targets: at least {LEAST_FOUND:.0%} found, at most {MOST_FALSE} false in 1,000 nights")
    return bool(missed or shared + single > MOST_FALSE * max(options.nights / 1000, 1))


if __name__ == "__main__":
    sys.exit(main())
