"""Series without their results. A comparison is planned on these, and then reads a few series at a time."""

from array import array
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias, TypeVar

from benchfleet.analysis.comparison.runs import FIELDS, Axes, Runs, axes_of, by_series, judged_for
from benchfleet.analysis.grouping import grouped
from benchfleet_contract.base import Scalar
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result

T = TypeVar("T", bound=Hashable)

Read: TypeAlias = Callable[[Sequence[int]], Sequence[Result]]
"""Gives the results of these keys, in their order."""

_RESULTS_AT_ONCE = 400


class Trace(NamedTuple):
    """Where to find one result."""

    key: int
    place: int
    """Higher is newer."""
    origin: str | None
    """Its sweep or import."""
    axes: Axes


class Traced(NamedTuple):
    """One series. Results come newest first."""

    sides: Sequence[Sequence[Trace]]
    history: Sequence[int]
    """The keys of results on no side, which only show how its runs vary."""


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """What `Runs` will hold, in a few hundred bytes."""

    items: tuple[tuple[str, Scalar], ...]
    place: int
    origins: tuple[str | None, ...]
    keys: Sequence[int]
    history: Sequence[int]
    is_base: bool

    @classmethod
    def of(cls, traced: Traced, traces: Sequence[Trace], *, is_base: bool = False) -> "Outline":
        return cls(
            tuple(map(_shared, sorted(traces[0].axes.items()))),
            traces[0].place,
            _shared(tuple(dict.fromkeys(each.origin for each in traces))),
            array("q", [each.key for each in traces]),
            array("q", traced.history) or (),
            is_base,
        )

    @property
    def axes(self) -> Axes:
        return dict(self.items)

    def apart_from(self, ignored: Collection[str]) -> tuple[tuple[str, Scalar], ...]:
        return tuple(item for item in self.items if item[0] not in ignored)

    def order(self, ignored: Collection[str] = ()) -> tuple[tuple[str, bool, object], ...]:
        """By name, with numbers in their own order."""
        axes = dict(self.apart_from(ignored))
        names = ["name", *(axis for axis in axes if axis not in FIELDS), *FIELDS[1:]]
        return tuple(_shared((axis, isinstance(value := axes.get(axis, ""), str), value)) for axis in names)


@lru_cache(maxsize=4096)
def _shared(value: T) -> T:
    """An equal one that is in memory already, if there is one."""
    return value


def newest_first(outlines: Iterable[Outline]) -> list[Outline]:
    return sorted(outlines, key=lambda each: each.place, reverse=True)


def in_order(outlines: Iterable[Outline], ignored: Collection[str] = ()) -> list[Outline]:
    return sorted(newest_first(outlines), key=lambda each: each.order(ignored))


def results_of(keys: Sequence[int], read: Read) -> Iterator[Result]:
    for start in range(0, len(keys), _RESULTS_AT_ONCE):
        yield from read(keys[start : start + _RESULTS_AT_ONCE])


def filled(
    cases: Iterable[Sequence[Outline]], read: Read, metric: KnownMetric | None
) -> Iterator[tuple[Sequence[Outline], list[Runs]]]:
    """Each case, with the runs of each of its series."""
    for batch, keys in _batches(cases):
        found = {
            key: judged_for(metric, each) for key, each in zip(keys, results_of(keys, read), strict=True)
        }
        for case in batch:
            own = [[[found[key] for key in part] for part in (each.keys, each.history)] for each in case]
            yield case, [Runs(new, old, each.is_base) for each, (new, old) in zip(case, own, strict=True)]
        found.clear()


def _batches(cases: Iterable[Sequence[Outline]]) -> Iterator[tuple[list[Sequence[Outline]], list[int]]]:
    batch, keys = [], set[int]()
    for case in cases:
        batch.append(case)
        keys.update(*(part for each in case for part in (each.keys, each.history)))
        if len(keys) >= _RESULTS_AT_ONCE:
            yield batch, sorted(keys)
            batch, keys = [], set()
    yield batch, sorted(keys)


def traced_in_memory(
    sides: Sequence[Sequence[Result]],
    history: Sequence[Result],
    split: Callable[[Result], Axes] = lambda _: {},
) -> tuple[list[Traced], Read]:
    """For results that have been read already. `split` gives further axes."""
    every = list({each.id: each for side in (*sides, history) for each in side}.values())
    keys = {each.id: key for key, each in enumerate(every)}
    compared = {each.id for side in sides for each in side}
    past = by_series(each for each in history if each.id not in compared)

    def trace(index: int, result: Result) -> Trace:
        axes = axes_of(vars(result) | {"branch": result.labels.get("branch")}, result.params)
        return Trace(keys[result.id], -index, result.sweep or result.import_id, {**axes, **split(result)})

    members = [grouped(enumerate(side), lambda placed: placed[1].series) for side in sides]
    traced = [
        Traced(
            [[trace(*placed) for placed in side.get(series, ())] for side in members],
            [keys[each.id] for each in past.get(series, ())],
        )
        for series in dict.fromkeys(series for side in members for series in side)
    ]
    return traced, lambda wanted: [every[key] for key in wanted]
