"""A long run, as the two results that describe it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from math import ceil
from statistics import median
from typing import NamedTuple

from benchfleet_contract.conditions import RunConditions, Stretch
from benchfleet_contract.metrics import ENERGY
from benchfleet_contract.results import NO_ENERGY, Caveat, Measurement

_MOST_KEPT, _MOST_STRETCHES = 100_000, 60
_BURST_S, _BURST_SHARE, _STEADY_SHARE = 10.0, 0.1, 1 / 3
_NOTABLE_SLOWDOWN = 1.05


def sample_gap_s(sustained_s: float) -> float:
    """Thins a fast model's samples evenly over the whole run, to far fewer than the limit."""
    return sustained_s / _MOST_KEPT


class Phase(NamedTuple):
    kept: slice
    from_s: float
    to_s: float


def phases_of(samples: Sequence[float], sustained_s: float) -> dict[str, Phase]:
    """A run's first tenth, up to 10 s, and its last third. Each has at least one sample."""
    starts = _starts_s(samples, sample_gap_s(sustained_s))
    length_s = starts[-1] + samples[-1] / 1000
    burst = slice(max(1, bisect_left(starts, min(_BURST_S, _BURST_SHARE * length_s))))
    steady = slice(min(len(samples) - 1, bisect_left(starts, (1 - _STEADY_SHARE) * length_s)), None)
    return {
        "burst": Phase(burst, 0, [*starts, length_s][burst.stop]),
        "steady": Phase(steady, starts[steady.start], length_s),
    }


def burst_and_steady(
    run: Measurement, sustained_s: float, rates: Mapping[str, Sequence[float]] = {}
) -> list[Measurement]:
    """`rates` are the samples of the metrics that it leads with, if not its time."""
    samples = run.samples_ms
    burst, steady = (phase.kept for phase in phases_of(samples, sustained_s).values())
    if run.conditions:
        starts = _starts_s(samples, sample_gap_s(sustained_s))
        timeline = _timeline(run.conditions, starts, samples, sustained_s, rates or {"median_ms": samples})
        run = run.model_copy(update={"conditions": run.conditions.model_copy(update={"timeline": timeline})})
    first, last, caveats = median(samples[burst]), median(samples[steady]), list(run.caveats)
    if first and last > _NOTABLE_SLOWDOWN * first:
        message = (
            f"Over {sustained_s:g} s it slowed by {last / first - 1:.0%}, "
            f"from {first:.4g} ms in the burst to {last:.4g} ms in the steady state."
        )
        caveats.append(Caveat(code="sustained_slowdown", message=message))
    return [_phase(run, "burst", burst, run.caveats), _phase(run, "steady", steady, caveats)]


def _phase(run: Measurement, name: str, kept: slice, caveats: list[Caveat]) -> Measurement:
    if f"{name}.{ENERGY}" in run.metered:  # A reason why there is none is the other phase's.
        caveats = [each for each in caveats if each.code != NO_ENERGY]
    parts = {part: times[kept] for part, times in run.parts_ms.items()}
    own = {"samples_ms": run.samples_ms[kept], "parts_ms": parts, "sustained_phase": name, "caveats": caveats}
    metered = {key.partition(".")[2]: each for key, each in run.metered.items() if key.startswith(f"{name}.")}
    return run.model_copy(update=own | {"metered": metered})


def _timeline(
    conditions: RunConditions,
    starts_s: Sequence[float],
    samples_ms: Sequence[float],
    sustained_s: float,
    values: Mapping[str, Sequence[float]],
) -> tuple[Stretch, ...]:
    """The samples end with the last reading. What is untimed between them is taken to be spread evenly."""
    timed_s = starts_s[-1] + samples_ms[-1] / 1000
    ended_s = conditions.after and conditions.after.elapsed_s
    length_s = max(timed_s, min(sustained_s, ended_s or sustained_s))
    began_s, size = max(0, (ended_s or 0) - length_s), ceil(len(samples_ms) / _MOST_STRETCHES)
    stretches = []
    for first in range(0, len(samples_ms), size):
        last = min(first + size, len(samples_ms)) - 1
        middle_s = (starts_s[first] + starts_s[last] + samples_ms[last] / 1000) / 2
        medians = {name: float(f"{median(each[first : last + 1]):.5g}") for name, each in values.items()}
        elapsed_s = began_s + middle_s * length_s / (timed_s or 1)
        stretches.append(Stretch(elapsed_s=round(elapsed_s, 3), values=medians))
    return tuple(stretches)


def _starts_s(samples_ms: Sequence[float], gap_s: float) -> list[float]:
    """A kept run starts when the last has ended, but not before it is due."""
    starts, free_s = [], 0.0
    for index, ms in enumerate(samples_ms):
        starts.append(max(free_s, index * gap_s))
        free_s = starts[-1] + ms / 1000
    return starts
