"""Telling a virtual machine's neighbours, who come and go, from a change in the work or the device."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from benchfleet_contract.results import Caveat, ReferenceReading

# Readings gather at 1 and at 1.5 to 1.9 times the lowest.
_SHARED_READING, _MOST_SLOWDOWN = 1.3, 2.5
_LEAST_SAMPLES, _BORDERS_IN_A_RUN = 20, 40
_NOTED_SLOWDOWN = 1.15


class _Stretch(NamedTuple):
    is_shared: bool
    samples_ms: Sequence[float]


def levelled(samples_ms: Sequence[float], readings: Sequence[ReferenceReading]) -> Sequence[float]:
    """The samples as if the core had never been shared. They are for judging, and never for a figure."""
    stretches = _stretches(samples_ms, readings)
    if not stretches:
        return samples_ms
    slowdown = _slowdown(stretches, width=max(1, len(samples_ms) // _BORDERS_IN_A_RUN))
    return [ms / slowdown if is_shared else ms for is_shared, times in stretches for ms in times]


def sharing_notes(samples_ms: Sequence[float], readings: Sequence[ReferenceReading]) -> list[Caveat]:
    stretches = _stretches(samples_ms, readings)
    alone = [ms for is_shared, times in stretches if not is_shared for ms in times]
    if len(alone) < _LEAST_SAMPLES or median(samples_ms) <= _NOTED_SLOWDOWN * median(alone):
        return []
    message = (
        f"This virtual machine shared its core for {1 - sum(alone) / sum(samples_ms):.0%} of the run. The "
        f"median is {median(samples_ms):.4g} ms, and was {median(alone):.4g} ms while it had the core alone. "
        "Compare with `ab`, or use a machine with dedicated cores."
    )
    return [Caveat(code="shared_core", message=message)]


def _stretches(samples_ms: Sequence[float], readings: Sequence[ReferenceReading]) -> list[_Stretch]:
    """Those between readings that agree. None unless both kinds are there, and they hold most of the run."""
    if len(readings) < _LEAST_SAMPLES:
        return []
    alone = sorted(value for _, value in readings)[1]
    stretches = []
    for is_shared, alike in groupby(readings, lambda reading: reading[1] > _SHARED_READING * alone):
        places = [place for place, _ in alike]
        if times := samples_ms[places[0] : places[-1]]:
            stretches.append(_Stretch(is_shared, times))
    covered = sum(len(each.samples_ms) for each in stretches)
    has_both = len({each.is_shared for each in stretches}) == 2
    return stretches if has_both and covered >= max(_LEAST_SAMPLES, len(samples_ms) / 2) else []


def _slowdown(stretches: Sequence[_Stretch], width: int) -> float:
    """What sharing costs this work. It is read across the borders, so that a drift is no part of it."""
    kinds = groupby(stretches, lambda each: each.is_shared)
    joined = [(is_shared, [ms for each in alike for ms in each.samples_ms]) for is_shared, alike in kinds]
    ratios = []
    for (was_shared, earlier), (_, later) in pairwise(joined):
        before, after = median(earlier[-width:]), median(later[:width])
        if before and after:
            ratios.append(before / after if was_shared else after / before)
    return min(max(median(ratios or [1.0]), 1.0), _MOST_SLOWDOWN)
