"""Made-up nightly series whose steps are known, and how a detector's answers are scored."""

import numpy as np

from benchfleet.analysis.change_points.drift import find_drifts
from benchfleet.analysis.change_points.search import find_steps
from benchfleet.analysis.watched import DEFAULT_MIN_CHANGE_PCT
from benchfleet.store.stale_series import CONTEXT_RESULTS

# The detector's constants are tuned, and its tests run, on seeds below this.
HELD_OUT_SEED = 1_000_000
NIGHTS = 150
TOLERANCE_NIGHTS = 3
NOISES = ("normal", "skewed", "spiky", "bimodal", "autocorrelated", "coarse")
_APART_NIGHTS = 10


def make_series(seed, kind, steps):
    """The timings, and the first night of each new level."""
    random = np.random.default_rng(seed)
    sigma = random.uniform(0.01, 0.04)
    points = []
    while len(points) < steps:
        point = int(random.integers(_APART_NIGHTS, NIGHTS - _APART_NIGHTS + 1))
        if all(abs(point - other) >= _APART_NIGHTS for other in points):
            points.append(point)
    level = np.full(NIGHTS, 100.0)
    for point in points:
        level[point:] *= (1 + sigma * random.uniform(3, 8)) ** random.choice([-1, 1])
    return _measured(random, level, kind, sigma), sorted(points)


def make_creep(seed, kind, *, flat=False):
    """Timings with 1 to 5% noise that creep 10 to 25% up or down, a third of them after 60 flat nights."""
    random = np.random.default_rng(seed)
    sigma, total = random.uniform(0.01, 0.05), random.uniform(1.1, 1.25) ** random.choice([-1, 1])
    lead = 60 * (random.random() < 1 / 3)
    level = 100 * total ** (np.append(np.zeros(lead), np.linspace(0, 1, NIGHTS)) * (not flat))
    return _measured(random, level, kind, sigma)


def _measured(random, level, kind, sigma):
    timings = level * np.maximum(1 + sigma * noise_of_kind(random, kind, len(level)), 0.2)
    if kind == "coarse":
        tick = 100 * sigma * random.uniform(1, 2.5)
        timings = np.round(timings / tick) * tick
    return timings


def make_set(first_seed, count):
    """Every kind of noise in turn; half of each kind are flat, and half have one to three steps."""
    for number in range(count):
        turn, kind = divmod(number, len(NOISES))
        steps = turn % 2 * (1 + turn // 2 % 3)
        yield NOISES[kind], *make_series(first_seed + number, NOISES[kind], steps)


def noise_of_kind(random, kind, nights):
    """Of standard deviation 1, before any spikes."""
    noise = random.normal(size=nights)
    if kind == "skewed":
        return (np.exp(0.7 * noise) - 1.278) / 1.016
    if kind == "heavy":
        return random.standard_t(3, nights) / np.sqrt(3)
    if kind == "spiky":
        return noise + (random.random(nights) < 0.05) * random.uniform(5, 15, nights)
    if kind == "bimodal":
        share = random.uniform(0.15, 0.5)
        modes = ((random.random(nights) < share) - share) / np.sqrt(share * (1 - share))
        return 0.9 * modes + 0.436 * noise
    if kind == "autocorrelated":
        carried = random.uniform(0.4, 0.7)
        for night in range(1, nights):
            noise[night] = carried * noise[night - 1] + np.sqrt(1 - carried**2) * noise[night]
    return noise


def alerts_in(timings):
    """The steps that don't give way to a drift, and the drifts."""
    steps = find_steps(timings, min_change_pct=0)
    drifts = find_drifts(timings, [step.index for step in steps])
    stairs = {index for drift in drifts for index in drift.stairs}
    large = [step for step in steps if abs(step.change_pct) >= DEFAULT_MIN_CHANGE_PCT]
    return [step for step in large if step.index not in stairs], drifts


def nightly(timings):
    """What the search reads on each night."""
    return (timings[max(night - CONTEXT_RESULTS, 0) : night + 1] for night in range(len(timings)))


def score(found, true):
    """Hits, false alarms and misses. A found point is a hit for at most one step."""
    unmatched = list(found)
    for point in true:
        near = [other for other in unmatched if abs(other - point) <= TOLERANCE_NIGHTS]
        if near:
            unmatched.remove(min(near, key=lambda other: abs(other - point)))
    hits = len(found) - len(unmatched)
    return np.array([hits, len(unmatched), len(true) - hits])


def f1(hits, false_alarms, misses):
    return 2 * hits / max(2 * hits + false_alarms + misses, 1)
