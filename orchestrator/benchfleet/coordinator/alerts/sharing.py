"""Searching the lab's series together for the small steps that they share. It only reads."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import attrgetter
from statistics import median

import numpy as np

from benchfleet.analysis import watched
from benchfleet.analysis.change_points.drift import Ints
from benchfleet.analysis.change_points.pooling import SharedStep, Track, find_shared_steps
from benchfleet.analysis.grouping import grouped
from benchfleet.coordinator.alerts.findings import comparable, metrics_in
from benchfleet.coordinator.alerts.pooled import Share
from benchfleet.store import metrics, pooling, thresholds
from benchfleet.store.database import Transaction
from benchfleet.store.stale_series import Counted, value_of, values_of
from benchfleet.store.tables.history import SeriesRow
from benchfleet_contract.alerts import TIME
from benchfleet_contract.metrics import ACCURACY_METRICS, RATES, Metric, leading

REACH = timedelta(days=30)
"""The results this near to a step are its evidence, so a new one revises the steps that far back."""

_PERIOD = 4 * REACH
_SERIES_PER_QUERY = 200
_LAST_TIME = datetime.max.replace(tzinfo=UTC) - 2 * _PERIOD


@dataclass(frozen=True)
class _Member:
    series: SeriesRow
    statistic: str
    result_ids: Ints
    newest_sweep: str | None
    track: Track


class Pool:
    def __init__(self, tx: Transaction) -> None:
        self._tx, self.series, self._known = tx, pooling.every_series(tx), metrics.known(tx)
        limits = thresholds.listing(tx)
        names = {row.name for row in self.series.values()}
        self._thresholds = {name: thresholds.covering(limits, name) for name in names}

    def steps_from(self, since: datetime) -> dict[str, list[list[Share]]]:
        """By metric. A long history is read a period at a time, with the evidence either side."""
        found = defaultdict(list)
        while (start := pooling.first_from(self._tx, since)) and start < _LAST_TIME:
            since = start + _PERIOD
            for metric, members in self._read(earlier(start), since + REACH).items():
                for step in find_shared_steps([member.track for member in members]):
                    shares = self._shares(metric, members, step)
                    if shares and start <= min(share.first_after.measured_at for share in shares) < since:
                        found[metric].append(shares)
        return found

    def _read(self, start: datetime, end: datetime) -> dict[str, list[_Member]]:
        own = grouped(pooling.own_steps(self._tx, start, end), lambda step: step[:2])
        found, ids = defaultdict(list), sorted(self.series)
        for first in range(0, len(ids), _SERIES_PER_QUERY):
            readings = pooling.readings(self._tx, ids[first : first + _SERIES_PER_QUERY], start, end)
            for series_id, history in groupby(readings, attrgetter("series_id")):
                series = self.series[series_id]
                facets = _facets(series)
                for metric, statistic, rows in self._watched(series, list(history)):
                    values = np.array(values_of(rows, statistic), dtype=float)
                    if not rows or values.min() <= 0:
                        continue
                    times = [row.measured_at.timestamp() for row in rows]
                    steps = [
                        bisect_left(times, at.timestamp()) for *_, at in own.get((series_id, metric), ())
                    ]
                    result_ids = np.array([*map(attrgetter("id"), rows)])
                    track = Track(np.array(times), values, facets, steps)
                    found[metric].append(_Member(series, statistic, result_ids, rows[-1].sweep, track))
        return found

    def _watched(self, series: SeriesRow, history: list[Counted]) -> Iterator[tuple[str, str, list[Counted]]]:
        """Each metric, what is read for it, and the results that count."""
        sound = [row for row in history if row.validity != "suspect"]
        timed = next(comparable([row for row in sound if not (row.metrics and leading(row.metrics))]), None)
        if timed:
            yield TIME, *timed
        names = metrics_in(history)
        names |= self._thresholds[series.name].keys() - RATES
        # An accuracy repeats exactly, so each series shows its own steps.
        for name in sorted(names - {TIME, timed and timed[0], *ACCURACY_METRICS}):
            rows = sound if self._known.get(name, Metric()).follows_speed(name) else history
            yield name, name, [row for row in rows if value_of(row, name) is not None]

    def _shares(self, metric: str, members: Sequence[_Member], step: SharedStep) -> list[Share]:
        """None of a series for which the step is under the threshold."""
        # Coarse, or every night would rewrite them all.
        ratio, level = round(step.ratio, 3), median(before for _, before in step.members.values())
        notable = watched.is_notable(metric, level, level * ratio, noiseless=False)
        kept = [
            (members[number], index, before)
            for number, (index, before) in step.members.items()
            if thresholds.admits(
                self._thresholds[members[number].series.name].get(metric), 1, ratio, notable=notable
            )
        ]
        sides = [member.result_ids[index - 1 : index + 1].tolist() for member, index, _ in kept]
        rows = pooling.by_id(self._tx, [each for side in sides for each in side]) if kept else {}
        return [
            Share(
                member.series.id,
                member.statistic,
                rows[last],
                rows[first],
                before,
                before * ratio,
                member.newest_sweep,
            )
            for (member, _, before), (last, first) in zip(kept, sides, strict=True)
        ]


def earlier(at: datetime) -> datetime:
    """By `REACH`, or as far as dates go."""
    return at - REACH if at.year > 1 else at


def _facets(series: SeriesRow) -> list[Hashable]:
    own: Mapping[str, Hashable] = {
        key: getattr(series, key) for key in ("project", "name", "device_id", "runtime", "backend", "branch")
    }
    return [*own.items(), *(("param", key, str(value)) for key, value in sorted(series.params.items()))]
