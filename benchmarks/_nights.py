"""Made-up nightly series whose steps are known, and how a detector's answers are scored."""

import numpy as np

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
    timings = level * (1 + sigma * _noise(random, kind))
    if kind == "coarse":
        tick = 100 * sigma * random.uniform(1, 2.5)
        timings = np.round(timings / tick) * tick
    return timings, sorted(points)


def make_set(first_seed, count):
    """Every kind of noise in turn; half of each kind are flat, and half have one to three steps."""
    for number in range(count):
        turn, kind = divmod(number, len(NOISES))
        steps = turn % 2 * (1 + turn // 2 % 3)
        yield NOISES[kind], *make_series(first_seed + number, NOISES[kind], steps)


def _noise(random, kind):
    """Of standard deviation 1, before any spikes."""
    noise = random.normal(size=NIGHTS)
    if kind == "skewed":
        return (np.exp(0.7 * noise) - 1.278) / 1.016
    if kind == "spiky":
        return noise + (random.random(NIGHTS) < 0.05) * random.uniform(5, 15, NIGHTS)
    if kind == "bimodal":
        share = random.uniform(0.15, 0.5)
        modes = ((random.random(NIGHTS) < share) - share) / np.sqrt(share * (1 - share))
        return 0.9 * modes + 0.436 * noise
    if kind == "autocorrelated":
        carried = random.uniform(0.4, 0.7)
        for night in range(1, NIGHTS):
            noise[night] = carried * noise[night - 1] + np.sqrt(1 - carried**2) * noise[night]
    return noise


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
