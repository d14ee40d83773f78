"""Which steps are one incident, and which of them only undo an earlier one."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from statistics import median

from benchfleet.analysis.changes import CAUSES
from benchfleet.analysis.grouping import grouped

# An upgrade reaches some devices nights after the others.
SAME_OCCASION = timedelta(days=7)
# Two things can happen on one night by chance. Three of a kind have one cause.
_NO_COINCIDENCE = 3
# Doubts are log likelihood ratios. A result at the worse level may be a spike, so it settles no date alone.
_DOUBT_OF_A_SPIKE, _PLAUSIBLE_DOUBT, _MOST_DOUBT = 6.0, 3.5, 15.0
_CROWD = 10
_FURTHEST_RESULTS, _NOISE_RESULTS = 10, 30
_MEDIAN_GAP_IN_SIGMAS, _NOISE_MARGIN = 0.954, 1.2
_WEIGHT_OF_A_CHANGE = 3
_DATING_ROUNDS = 4
_WORK = "work"


@dataclass(frozen=True)
class Date:
    """A place where a step may lie: between the results at `since` and `until`."""

    since: datetime
    until: datetime
    changes: tuple[tuple[str, str], ...] = ()
    """What changed between the two, and to what."""
    doubt: float = 0
    as_step: bool = False
    """Of a drift: one step here would explain its results nearly as well."""

    @property
    def middle(self) -> datetime:
        return self.since + (self.until - self.since) / 2


@dataclass(frozen=True)
class Step:
    id: int
    series: int
    metric: str
    worse: bool
    dates: tuple[Date, ...]
    """The one that the search chose, and then the others that its series allows."""
    project: str = ""
    name: str = ""
    device: Hashable = None
    runtime: str | None = None
    kind: str = "step"
    commits: tuple[str, str] | None = None
    confirmed_cause: str | None = None
    pool: str | None = None
    """Equal for steps that were only found together."""

    @property
    def date(self) -> Date:
        return self.dates[0]


Group = list[Step]


def other_places(
    values: Sequence[float], place: int, before: float, after: float, *, worse: bool
) -> dict[int, float]:
    """The doubt of each other index at which the step from `before` to `after` may lie. All are positive."""
    low, high = math.log(before), math.log(after)
    near = values[max(place - _NOISE_RESULTS, 0) : place + _NOISE_RESULTS]
    sigma = _noise([*map(math.log, near)])
    slope = (high - low) / max(sigma, 1e-9) ** 2

    def for_the_new_level(index: int) -> float:
        odds = slope * (math.log(values[index]) - (low + high) / 2)
        return min(odds, _DOUBT_OF_A_SPIKE) if worse else max(odds, -_DOUBT_OF_A_SPIKE)

    later = range(place + 1, min(place + _FURTHEST_RESULTS + 1, len(values)))
    earlier = range(place - 1, max(place - _FURTHEST_RESULTS - 1, 0), -1)
    doubts = dict(zip(later, accumulate(for_the_new_level(index - 1) for index in later), strict=True))
    doubts |= zip(earlier, accumulate(-for_the_new_level(index) for index in earlier), strict=True)
    return {index: doubt for index, doubt in doubts.items() if doubt < _MOST_DOUBT}


def _noise(values: Sequence[float]) -> float:
    """At its likely most, since the series whose noise is underrated are the ones that stray."""
    return _NOISE_MARGIN * median(abs(b - a) for a, b in pairwise(values)) / _MEDIAN_GAP_IN_SIGMAS


def group(steps: Iterable[Step]) -> list[Group]:
    """Every step is in one group, with the date that it has there first."""
    groups = []
    in_order = sorted(_without_false_drifts(list(steps)), key=lambda step: (step.date.until, step.id))
    for alike in grouped(in_order, lambda step: (step.worse, step.kind)).values():
        dated = _dated_together(alike)
        found = list(_by_change(dated))
        for night in _by_moment([[step] for step in dated if not _keys(step, step.date)]):
            found += _by_place([step for (step,) in night])
        found = [merged for night in _by_moment(found) for merged in _of_one_occasion(night)]
        found = _joined(found, lambda each: {step.pool for step in each if step.pool})
        groups += [part for each in found for part in _once_a_series(each)]
    return groups


def _without_false_drifts(steps: Sequence[Step]) -> Iterator[Step]:
    """Of a crowd that steps together, a noisy series may take its step for a drift."""
    crowds = {
        key: sorted(step.date.middle for step in alike)
        for key, alike in grouped(steps, lambda step: (step.project, step.worse, step.kind)).items()
    }
    for step in steps:
        moments = crowds.get((step.project, step.worse, "step"), [])
        odds = {
            date: math.log(count) - date.doubt
            for date in step.dates
            if date.as_step
            and (count := bisect_right(moments, date.until) - bisect_right(moments, date.since)) >= _CROWD
        }
        if odds and odds[date := max(odds, key=odds.__getitem__)] >= 0:
            yield replace(step, kind="step", dates=(date,), commits=None)
        else:
            yield replace(step, dates=tuple(date for date in step.dates if not date.as_step))


def _keys(step: Step, date: Date) -> list[tuple[str, str | None, str]]:
    """One for each recorded change that may be the step's cause."""
    blamed = [change for change in date.changes if CAUSES.get(change[0]) == step.confirmed_cause]
    return [
        (what, step.runtime if CAUSES.get(what) == "runtime" else None, after)
        for what, after in blamed or date.changes
    ]


def _dated_together(steps: Sequence[Step]) -> list[Step]:
    """A noisy series often dates a step a night or two off. It takes its peers' date, if it allows that."""
    chosen = [step.date for step in steps]
    moments = sorted(date.middle for date in chosen)
    holders = Counter(key for step in steps for key in _keys(step, step.date))

    def peers(step: Step, date: Date) -> int:
        at_the_time = bisect_right(moments, date.until) - bisect_right(moments, date.since)
        return at_the_time + _WEIGHT_OF_A_CHANGE * max((holders[key] for key in _keys(step, date)), default=0)

    for _ in range(_DATING_ROUNDS):
        for number, step in enumerate(steps):
            if len(step.dates) == 1:
                continue
            del moments[bisect_left(moments, chosen[number].middle)]
            holders.subtract(_keys(step, chosen[number]))
            own, changed = peers(step, step.date), {what for what, _ in step.date.changes}
            # A step at a recorded change stays there, unless the same thing changes at the other date too.
            odds = {
                date: _pull(count / max(own, 1)) - date.doubt
                for date in step.dates[1:]
                if changed <= {what for what, _ in date.changes} and (count := peers(step, date)) > own
            }
            allowed = [date for date in odds if odds[date] >= -_PLAUSIBLE_DOUBT]
            chosen[number] = max(
                allowed, key=lambda date: (peers(step, date), -date.doubt), default=step.date
            )
            insort(moments, chosen[number].middle)
            holders.update(_keys(step, chosen[number]))
    dated = [
        # Its commits are those of the date that it has given up.
        step if date == step.date else replace(step, dates=(date,), commits=None)
        for step, date in zip(steps, chosen, strict=True)
    ]
    return sorted(dated, key=lambda step: (step.date.until, step.id))


def _pull(outnumbered: float) -> float:
    """Among hundreds of series, a few are sure to be further off than one would be."""
    return math.log(outnumbered) + 2 * math.log(max(outnumbered / _CROWD, 1))


def _largest_first(candidates: Iterable[Group]) -> Iterator[Group]:
    """Each step goes to the candidate with the most series left. Of equals, the first wins."""
    waiting, taken = [each for each in candidates if each], set[int]()
    while waiting:
        waiting.sort(key=lambda each: -_series_count(each))
        size, shrunk = _series_count(waiting[0]), []
        for each in waiting:
            left = [step for step in each if step.id not in taken]
            if _series_count(left) == size:
                taken |= {step.id for step in left}
                yield left
            elif left:
                shrunk.append(left)
        waiting = shrunk


def _series_count(steps: Group) -> int:
    return len({step.series for step in steps})


def _by_change(steps: Sequence[Step]) -> Iterator[Group]:
    """Steps at the same upgrade, or the same new model."""
    holding = grouped(((key, step) for step in steps for key in _keys(step, step.date)), lambda pair: pair[0])
    candidates = []
    for key in sorted(holding, key=lambda key: _sort_of(key[0]) != _WORK):
        occasions: list[Group] = []
        for _, step in holding[key]:
            if not occasions or step.date.until - occasions[-1][0].date.until > SAME_OCCASION:
                occasions.append([])
            occasions[-1].append(step)
        candidates += occasions
    return _largest_first(candidates)


def _sort_of(what: str) -> str:
    return CAUSES[what] if CAUSES.get(what) in ("runtime", "device") else _WORK


def _by_moment(groups: Sequence[Group]) -> Iterator[list[Group]]:
    """Groups that began between the same two runs. The hours that a night's results take don't part them."""
    firsts = {each[0].id: each for each in groups}
    moments = sorted({each[0].date.middle for each in groups})
    candidates: list[Group] = [[] for _ in moments]
    for step, *_ in groups:
        for place in range(bisect_left(moments, step.date.since), bisect_right(moments, step.date.until)):
            candidates[place].append(step)
    return ([firsts[step.id] for step in night] for night in _largest_first(candidates))


def _by_place(steps: Sequence[Step]) -> Iterator[Group]:
    """Where nothing that is recorded changed, steps of one benchmark or on one device."""
    of_name = grouped(steps, lambda step: (step.project, step.name))
    on_device = grouped((step for step in steps if step.device), lambda step: step.device)
    return _largest_first([*of_name.values(), *on_device.values()])


def _reason(steps: Group) -> Hashable:
    """The sort of thing that holds a group together."""
    if shared := set.intersection(*({*_keys(step, step.date)} for step in steps)):
        sorts = {(_sort_of(what), runtime) for what, runtime, _ in shared}
        return _WORK if (_WORK, None) in sorts else min(sorts, key=str)
    if len({step.name for step in steps}) > 1:
        return "device"
    return "name" if _series_count(steps) > 1 else "lone"


def _of_one_occasion(groups: Sequence[Group]) -> list[Group]:
    """Of one night's groups, join those that one build or one fault of the lab explains."""
    reasons = {each[0].id: _reason(each) for each in groups}
    counts = Counter(
        (project, reasons[each[0].id]) for each in groups for project in {step.project for step in each}
    )

    def links(steps: Group) -> set[Hashable]:
        reason, found = reasons[steps[0].id], set[Hashable]()
        unrecorded = reason in ("device", "name", "lone")
        for project, commits in {(step.project, step.commits) for step in steps}:
            several = counts[project, "device"] > 1 or counts[project, "name"] > 1
            if unrecorded and (several or counts[project, "lone"] >= _NO_COINCIDENCE):
                found.add((project, "unrecorded"))
            elif not unrecorded and counts[project, reason] >= _NO_COINCIDENCE:
                found.add((project, reason))
            # A commit doesn't update a device, and one device is apart from one benchmark on all of them.
            of_device = reason == ("device", None) or (
                reason == "device" and not several and counts[project, "name"] + counts[project, _WORK]
            )
            if commits and not of_device:
                found.add((commits, _WORK if unrecorded else reason))
        return found

    return _joined(groups, links)


def _joined(groups: Sequence[Group], links: Callable[[Group], Iterable[Hashable]]) -> list[Group]:
    """Groups that share a link become one."""
    parents = list(range(len(groups)))

    def root(number: int) -> int:
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number

    first_with: dict[Hashable, int] = {}
    for number, each in enumerate(groups):
        for link in links(each):
            parents[root(number)] = root(first_with.setdefault(link, number))
    parts = grouped(range(len(groups)), root).values()
    return [[step for number in numbers for step in groups[number]] for numbers in parts]


def _once_a_series(steps: Group) -> Iterable[Group]:
    """A series that steps twice has had two things happen to it."""
    seen = Counter[Hashable]()

    def turn(step: Step) -> int:
        seen[key := (step.series, step.metric, step.pool is None)] += 1
        return seen[key]

    return grouped(sorted(steps, key=lambda step: (step.date.until, step.id)), turn).values()


def is_back(before: float, after: float, level: float, *, leaving: float = 1 / 3) -> bool:
    """Whether a later level has given up most of the step from `before` to `after`, or more than all."""
    return after != before and (level - before) / (after - before) <= leaving


def still_holds(before: float, after: float, latest: Sequence[float]) -> bool:
    """Whether nearly all of the latest results are at the step's new level."""
    back = sum(is_back(before, after, value, leaving=1 / 2) for value in latest)
    return 5 * back <= len(latest) and not is_back(before, after, median(latest), leaving=2 / 3)


def beats_chance(before: float, latest: Sequence[float], since_step: Sequence[float], among: int) -> bool:
    """Whether the latest results are further from the old level than noise takes one `among` so many."""
    if len(since_step) < 2:
        return False
    error = _noise(since_step) * math.sqrt(1 / len(latest) + 1 / _NOISE_RESULTS)
    return abs(median(latest) - before) > error * (1 + math.sqrt(2 * math.log(among)))


def returns(levels: Sequence[tuple[float, float]]) -> dict[int, int]:
    """Which step ends which, by their indexes. `levels` are one series' steps, each as before and after."""
    ended: dict[int, int] = {}
    for number, (start, end) in enumerate(levels):
        for earlier, (before, after) in enumerate(levels[:number]):
            if earlier not in ended and (end - start) * (after - before) < 0 and is_back(before, after, end):
                ended[earlier] = number
    return ended
