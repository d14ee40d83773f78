"""Pairs the cases of two sides, or ranks the variants of each case. Results come newest first."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import product

from benchfleet.analysis.changes import what_changed
from benchfleet.analysis.comparison_runs import FIELDS, Runs, gather, ratio_fields, statistic_of
from benchfleet_contract.comparisons import Comparison, Standing
from benchfleet_contract.errors import InputError
from benchfleet_contract.results import Result

_NO_RATIO = "no statistic in common, or a time of zero"


def compare(
    base: Sequence[Result],
    head: Sequence[Result],
    history: Sequence[Result] = (),
    *,
    across_names: bool = False,
) -> list[Comparison]:
    """Different benchmarks are paired only if `across_names`."""
    in_base, in_head = {result.id for result in base}, {result.id for result in head}
    # A run is evidence for one side: the narrower one, as when a sweep is set against its whole branch.
    if in_base < in_head:
        head = [result for result in head if result.id not in in_base]
    elif in_base != in_head:
        base = [result for result in base if result.id not in in_head]
    compared = in_base | in_head
    others = [result for result in history if result.id not in compared]
    bases, heads = gather(base, others), gather(head, others)
    pairs = list(_pairs(bases, heads, set())) or list(_loose_pairs(bases, heads, across_names))
    if not pairs:
        raise InputError(
            f"The two sides have no case in common. BASE has {_some(bases)}; HEAD has {_some(heads)}."
        )
    paired = {id(runs) for pair in pairs for runs in pair}
    rows = [_paired(*pair) for pair in sorted(pairs, key=lambda pair: (_order(pair[1]), _order(pair[0])))]
    for side, every in (("base", bases), ("head", heads)):
        rows += [_alone(side, runs) for runs in sorted(every, key=_order) if id(runs) not in paired]
    return rows


def rank(results: Sequence[Result], by: Sequence[str], history: Sequence[Result] = ()) -> list[Standing]:
    ranked = {result.id for result in results}
    every = sorted(gather(results, [each for each in history if each.id not in ranked]), key=_order)
    known = _axes(every)
    if unknown := [axis for axis in by if axis not in known]:
        raise InputError(f"These results have no {unknown[0]!r}. They have {', '.join(sorted(known))}.")
    variants = _grouped(every, lambda runs: tuple(runs.axes.get(axis) for axis in by)).values()
    if len(variants) < 2:
        raise InputError(
            f"These results all have the same {' and '.join(by)}, so there is nothing to compare."
        )
    # What goes with the variant, as cuda goes with a GPU, doesn't make another case.
    implied = {
        axis
        for axis in {"device", "runtime", "backend"}
        if all(len(_values(members, axis)) == 1 for members in variants) and len(_values(every, axis)) > 1
    }
    ignored = {*by, *implied}
    cases = _grouped(every, lambda runs: runs.apart_from(ignored)).values()
    return [standing for rivals in cases for standing in _standings(rivals, by, ignored)]


def _standings(rivals: Sequence[Runs], by: Sequence[str], ignored: set[str]) -> Iterator[Standing]:
    statistic = statistic_of(rivals)
    timed = [runs for runs in rivals if runs.level(statistic)]
    best = min(timed, key=lambda runs: runs.level(statistic) or 0, default=None)
    for runs in rivals:
        figures = {"ratio": 1.0} if runs is best else ratio_fields(best, runs, statistic) if best else {}
        yield Standing(
            **runs.identity,
            **figures,
            case={axis: value for axis, value in runs.axes.items() if axis not in ignored},
            variant={axis: runs.axes.get(axis) for axis in by},
            statistic=statistic,
            time_ms=runs.level(statistic),
            runs=len(runs.times(statistic)),
            winner=len(timed) > 1 and figures.get("ratio") == 1,
            suspect=runs.suspect,
            note="; ".join([*runs.notes, *([] if figures else [_NO_RATIO])]) or None,
        )


def _pairs(bases: Sequence[Runs], heads: Sequence[Runs], ignored: set[str]) -> Iterator[tuple[Runs, Runs]]:
    """Series are never pooled: one CPU against two GPUs makes two pairs."""
    partners = _grouped(bases, lambda runs: runs.apart_from(ignored))
    for head in heads:
        yield from product(partners.get(head.apart_from(ignored), []), [head])


def _loose_pairs(
    bases: Sequence[Runs], heads: Sequence[Runs], across_names: bool
) -> Iterator[tuple[Runs, Runs]]:
    """Pairs on what is left once the axes on which the sides share no value are set aside."""
    across_names = across_names and _values(bases, "name").isdisjoint(_values(heads, "name"))
    of_base, of_head = (
        _grouped(side, lambda runs: across_names or runs.newest.name) for side in (bases, heads)
    )
    for name in of_base.keys() & of_head.keys():
        ours, theirs = of_base[name], of_head[name]
        ignored = set()
        for axis in _axes([*ours, *theirs]):
            left, right = _values(ours, axis), _values(theirs, axis)
            if left.isdisjoint(right) and (axis in FIELDS or len(left) == 1 or len(right) == 1):
                ignored.add(axis)
        yield from _pairs(ours, theirs, ignored)


def _paired(base: Runs, head: Runs) -> Comparison:
    statistic = statistic_of([base, head])
    figures = ratio_fields(base, head, statistic)
    values = {axis: (base.axes.get(axis), head.axes.get(axis)) for axis in {**base.axes, **head.axes}}
    notes = [f"{side}: {note}" for side, runs in (("base", base), ("head", head)) for note in runs.notes]
    if base.newest.device == head.newest.device and (changes := what_changed(base.newest, head.newest)):
        notes.append(f"changed: {', '.join(change.what for change in changes)}")
    verdict = "slower" if figures.get("low", 1) > 1 else "faster" if figures.get("high", 1) < 1 else "unsure"
    return Comparison(
        **head.identity,
        **figures,
        differs={axis: pair for axis, pair in values.items() if pair[0] != pair[1]},
        statistic=statistic,
        base_ms=base.level(statistic),
        head_ms=head.level(statistic),
        base_runs=len(base.times(statistic)),
        head_runs=len(head.times(statistic)),
        verdict=verdict if figures else "incomparable",
        suspect=base.suspect or head.suspect,
        note="; ".join(notes if figures else [*notes, _NO_RATIO]) or None,
    )


def _alone(side: str, runs: Runs) -> Comparison:
    statistic = statistic_of([runs])
    figures = {f"{side}_ms": runs.level(statistic), f"{side}_runs": len(runs.times(statistic))}
    return Comparison(
        **(runs.identity | figures),
        statistic=statistic,
        verdict=f"{side} only",
        suspect=runs.suspect,
        note="; ".join(runs.notes) or None,
    )


def _grouped(every: Iterable[Runs], key: Callable[[Runs], Hashable]) -> dict[Hashable, list[Runs]]:
    groups = defaultdict(list)
    for runs in every:
        groups[key(runs)].append(runs)
    return groups


def _axes(every: Iterable[Runs]) -> set[str]:
    return {axis for runs in every for axis in runs.axes}


def _values(every: Iterable[Runs], axis: str) -> set[object]:
    return {runs.axes.get(axis) for runs in every}


def _order(runs: Runs) -> list[tuple[str, bool, object]]:
    """By name, with numbers in their own order."""
    axes = ["name", *sorted(runs.axes.keys() - FIELDS), *FIELDS[1:]]
    return [(axis, isinstance(value := runs.axes.get(axis, ""), str), value) for axis in axes]


def _some(every: Sequence[Runs]) -> str:
    first = " ".join(f"{axis}={value}" for axis, value in every[0].axes.items())
    return first + (f" and {len(every) - 1} more" if len(every) > 1 else "")
