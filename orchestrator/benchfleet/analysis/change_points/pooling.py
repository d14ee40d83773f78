"""Steps that are too small for any one series, and show in the nightly mean of many.

That mean is searched as a series of its own. So noise that its series share, such as a device's warm night,
is in its history, and a step has to stand out from that too.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from benchfleet.analysis.change_points.drift import Ints, find_drifts, tame
from benchfleet.analysis.change_points.evidence import SUSTAINED, Fit, Floats, middle
from benchfleet.analysis.change_points.search import LEVEL_RESULTS, find_steps, with_neighbours
from benchfleet.analysis.watched import FEWEST_POOLED

_FEWEST_NIGHTS = SUSTAINED + 1
_SAME_STEP_NIGHTS = 5
_SPARED_SIGMAS = 4
_HOUR_S, _HOURS = 3600, 24


@dataclass(frozen=True)
class Track:
    """One metric of one series."""

    times: Floats
    """In seconds, oldest first."""
    values: Floats
    """Positive."""
    facets: Sequence[Hashable] = ()
    """What it may have in common with others, such as its device, in an order that all tracks keep."""
    steps: Collection[int] = ()
    """The indexes of those that it shows alone."""


@dataclass(frozen=True)
class SharedStep:
    ratio: float
    members: dict[int, tuple[int, float]]
    """By a track's number, the index of its first value at the new level, and its old level."""


@dataclass(frozen=True)
class _Candidate:
    """A step at `night`, between levels that last from `start` and to `end`."""

    start: int
    night: int
    end: int
    members: Ints
    size: float

    @property
    def explained(self) -> float:
        return len(self.members) * self.size**2


def find_shared_steps(tracks: Sequence[Track]) -> list[SharedStep]:
    """Those of every size, each with the series that have no step of their own there."""
    tracks_by_number = {
        number: each for number, each in enumerate(tracks) if len(each.values) >= 2 * _FEWEST_NIGHTS
    }
    if len(tracks_by_number) < FEWEST_POOLED:
        return []
    lab, numbers = _Lab(list(tracks_by_number.values())), list(tracks_by_number)
    return [
        SharedStep(math.exp(step.size), {numbers[row]: lab.place(row, step) for row in step.members.tolist()})
        for step in lab.steps()
    ]


def _nights(tracks: Sequence[Track]) -> tuple[list[Ints], int]:
    """Each value's night, and their count. Nights part at the idlest hours, so midnight splits no run."""
    hours = (np.concatenate([track.times for track in tracks]) // _HOUR_S).astype(np.int64)
    busy = np.bincount(hours % _HOURS, minlength=_HOURS)
    apart = (np.arange(_HOURS)[:, None] - np.arange(_HOURS) + 1 / 2 + _HOURS / 2) % _HOURS - _HOURS / 2
    days, nights = np.unique((hours - (1 / apart**2 @ busy).argmin() - 1) // _HOURS, return_inverse=True)
    return np.split(nights, np.cumsum([len(track.times) for track in tracks])[:-1]), len(days)


def _groups(tracks: Sequence[Track]) -> list[Ints]:
    """All the series, and those that share one facet or two."""
    sharing = defaultdict(list)
    for row, track in enumerate(tracks):
        for count in range(3):
            for facets in combinations(track.facets, count):
                sharing[facets].append(row)
    distinct = dict.fromkeys(tuple(rows) for rows in sharing.values() if len(rows) >= FEWEST_POOLED)
    return [np.array(rows) for rows in distinct]


class _Lab:
    """A row for each series and a column for each night, of how far it was from its own level."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self._tracks, self._groups = tracks, _groups(tracks)
        self._nights, count = _nights(tracks)
        self._offsets = np.zeros((len(tracks), count))
        self._ran, self._told = np.zeros((2, len(tracks), count), dtype=bool)
        noises = []
        for row, (track, nights) in enumerate(zip(tracks, self._nights, strict=True)):
            own = sorted({index for index in track.steps if 0 < index < len(nights)})
            logs, noise = tame(np.log(track.values), own)
            for start, end in pairwise([0, *own, len(logs)]):
                logs[start:end] -= logs[start:end].mean()
            runs = np.bincount(nights, minlength=count)
            self._offsets[row] = np.bincount(nights, logs, count) / np.maximum(runs, 1)
            self._ran[row] = runs > 0
            for index in own:
                self._tell(row, nights[index])
            noises.append(noise)
        # A very noisy series counts for less, but a very quiet one mustn't speak for all.
        self._weights = 1 / np.maximum(noises, 1.5 * np.median(noises)) ** 2
        # The more groups are tried, the likelier that one steps by chance.
        self._bar = 2 * math.log(len(self._groups))

    def steps(self) -> Iterator[_Candidate]:
        """Groups overlap, so the one that explains most has the step, and the rest must stand without it."""
        proposed = [each for rows in self._groups for each in self._search(rows)]
        for step in sorted(proposed, key=lambda each: -each.explained):
            if left := self._tested(step.start, step.night, step.end, step.members):
                found = self._without_spared(left)
                self._tell(found.members, found.night)
                yield found

    def place(self, row: int, step: _Candidate) -> tuple[int, float]:
        start, index = np.searchsorted(self._nights[row], [step.start, step.night]).tolist()
        start = max([start, *(own for own in self._tracks[row].steps if own < index)])
        return index, middle(self._tracks[row].values[start:index])

    def _tell(self, rows: int | Ints, night: int) -> None:
        self._told[rows, max(night - _SAME_STEP_NIGHTS, 0) : night + _SAME_STEP_NIGHTS + 1] = True

    def _mean(self, rows: Ints) -> tuple[Ints, Floats]:
        """The nights on which enough of the series ran, and their mean on each."""
        weights = self._weights[rows]
        totals = weights @ self._ran[rows]
        nights = np.flatnonzero(totals >= middle(totals[totals > 0]) / 2)
        return nights, (weights @ self._offsets[rows])[nights] / totals[nights]

    def _search(self, rows: Ints) -> Iterator[_Candidate]:
        nights, logs = self._mean(rows)
        points = [step.index for step in find_steps(np.exp(logs), min_change_pct=0)]
        stairs = {at for drift in find_drifts(np.exp(logs), points) for at in drift.stairs} if points else ()
        for start, point, end in with_neighbours(points, len(logs)):
            first, last = (
                nights[max(start, point - LEVEL_RESULTS)],
                nights[min(end, point + LEVEL_RESULTS) - 1],
            )
            if point not in stairs and (step := self._tested(first, nights[point], last + 1, rows)):
                yield step

    def _changes(self, start: int, night: int, end: int, rows: Ints) -> Floats:
        before, after = (
            self._offsets[rows, side].sum(axis=1) / self._ran[rows, side].sum(axis=1)
            for side in (slice(start, night), slice(night, end))
        )
        changes: Floats = after - before
        return changes

    def _tested(self, start: int, night: int, end: int, rows: Ints) -> _Candidate | None:
        """On just the series that ran either side, and whose step isn't told already."""
        ran = self._ran[rows]
        rows = rows[
            ran[:, start:night].any(axis=1) & ran[:, night:end].any(axis=1) & ~self._told[rows, night]
        ]
        if len(rows) < FEWEST_POOLED:
            return None
        nights, logs = self._mean(rows)
        first, point, last = np.searchsorted(nights, [start, night, end]).tolist()
        if min(point - first, last - point) < _FEWEST_NIGHTS:
            return None
        logs, point = logs[first:last], point - first
        if Fit(logs, [point], set()).margin(0, point, len(logs), clear_by=self._bar) < 0:
            return None
        size = float(np.average(self._changes(start, night, end, rows), weights=self._weights[rows]))
        return _Candidate(start, night, end, rows, size)

    def _without_spared(self, step: _Candidate) -> _Candidate:
        """Four devices of five are nearly as well explained by the whole lab."""
        changes, inside = np.zeros(len(self._tracks)), np.zeros(len(self._tracks), dtype=bool)
        changes[step.members] = self._changes(step.start, step.night, step.end, step.members) / step.size
        inside[step.members] = True
        while True:
            count, total, spread = inside.sum(), changes[inside].sum(), changes[inside].std() + 1e-9
            most, spared = float(_SPARED_SIGMAS), None
            for group in self._groups:
                rows = group[inside[group]]
                if not len(rows) or count - len(rows) < FEWEST_POOLED:
                    continue
                own = changes[rows].mean()
                rest = (total - own * len(rows)) / (count - len(rows))
                sigmas = (rest - own) / spread / math.sqrt(1 / len(rows) + 1 / (count - len(rows)))
                if sigmas > most and own < rest * 0.4:
                    most, spared = sigmas, rows
            if spared is None:
                break
            inside[spared] = False
        size = float(np.average(changes[inside], weights=self._weights[inside])) * step.size
        return _Candidate(step.start, step.night, step.end, np.flatnonzero(inside), size)
