"""Drift on made-up series, in one import and as the nights arrive one by one."""

import argparse
import sys
from itertools import cycle

from benchfleet.analysis.watched import LEAST_DRIFT_PCT, size_pct
from benchmarks._nights import HELD_OUT_SEED, NOISES, alerts_in, make_creep, make_set, nightly

LEAST_FOUND, MOST_FALSE = 0.9, 0.01
KINDS = (*NOISES, "heavy")


def has_drifted(timings):
    _, drifts = alerts_in(timings)
    return [drift for drift in drifts if size_pct(drift.before, drift.after) >= LEAST_DRIFT_PCT]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=1400)
    parser.add_argument("--replayed", type=int, default=280, help="how many to run night by night as well")
    parser.add_argument("--seed", type=int, default=HELD_OUT_SEED)
    options = parser.parse_args()
    made = list(zip(range(options.seed, options.seed + options.series), cycle(KINDS)))
    creeps = [make_creep(seed, kind) for seed, kind in made]
    flats = [make_creep(seed + options.series, kind, flat=True) for seed, kind in made]

    def right(timings):
        drifts = has_drifted(timings)
        return len(drifts) == 1 and (drifts[0].after > drifts[0].before) == (
            timings[-50:].sum() > timings[:50].sum()
        )

    def ever(timings):
        return any(map(has_drifted, nightly(timings)))

    def share(test, series):
        return sum(bool(test(timings)) for timings in series) / len(series)

    found = share(right, creeps), share(ever, creeps[: options.replayed])
    false = share(has_drifted, flats), share(ever, flats[: options.replayed])
    print("creeps found: {:.1%} in one import, {:.1%} night by night".format(*found))
    print(
        "  "
        + ", ".join(f"{kind} {share(right, creeps[n :: len(KINDS)]):.0%}" for n, kind in enumerate(KINDS))
    )
    print("flat series with a drift: {:.2%} in one import, {:.2%} on any night".format(*false))
    stepped = [timings for _, timings, true in make_set(options.seed, options.series) if true]
    print(f"series of one to three steps with a drift: {share(has_drifted, stepped):.2%}")
    print(f"targets: at least {LEAST_FOUND:.0%} found, at most {MOST_FALSE:.0%} false")
    return min(found) < LEAST_FOUND or max(false) > MOST_FALSE


if __name__ == "__main__":
    sys.exit(main())
