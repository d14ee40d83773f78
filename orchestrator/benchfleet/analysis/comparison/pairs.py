"""Which series of two sides are set against each other, and which of their runs did the same work."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from operator import methodcaller
from typing import TypeAlias

from benchfleet.analysis.comparison.outlines import Outline
from benchfleet.analysis.comparison.runs import FIELDS, Runs
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.work import content, work_params
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_COMPARED_PAIRS
from benchfleet_contract.metrics import KnownMetric, yardstick, yardstick_of
from benchfleet_contract.results import Result

Pair: TypeAlias = tuple[Outline, Outline]

PLACE = frozenset({"device", "runtime", "backend"})
"""Axes that go together, as cuda goes with a GPU."""


def pairs_of(bases: Sequence[Outline], heads: Sequence[Outline], named: Collection[str]) -> list[Pair]:
    """`named` are the axes that the sides' own filters set apart."""
    pairs: list[Pair] = []

    def add(found: Iterable[Pair]) -> None:
        pairs.extend(islice(found, MAX_COMPARED_PAIRS + 1))
        if len(pairs) > MAX_COMPARED_PAIRS:
            raise InputError(
                f"The sides make over {MAX_COMPARED_PAIRS:,} pairs of series. Narrow them, as with --name."
            )

    add(_pairs(bases, heads, set()))
    across_names = "name" in named and values(bases, "name").isdisjoint(values(heads, "name"))

    def unpaired() -> Iterator[tuple[list[Outline], list[Outline], bool]]:
        """Of each benchmark: what is left on either side, and whether any of it has paired."""
        taken = {each for pair in pairs for each in pair}
        of_base, of_head = (
            grouped(side, lambda runs: across_names or runs.axes["name"]) for side in (bases, heads)
        )
        for name in of_base.keys() & of_head.keys():
            ours, theirs = ([runs for runs in side[name] if runs not in taken] for side in (of_base, of_head))
            yield ours, theirs, len(theirs) < len(of_head[name])

    implied = {"branch", *(PLACE if PLACE.intersection(named) else ())}
    asked = {*named} - PLACE - (set() if across_names else {"name"})
    for ours, theirs, _ in unpaired():
        add(_pairs(ours, theirs, asked | (implied & _unshared(ours, theirs))))
    # A branch that changed a case's parameters changed the work, and a device that HEAD used lacks a case.
    free_params, used = not pairs and "branch" not in named, values(heads, "device") if pairs else set()
    for ours, theirs, has_paired in unpaired():
        if not has_paired and (ours := [runs for runs in ours if runs.axes.get("device") not in used]):
            unshared = {axis for axis in _unshared(ours, theirs) if axis in FIELDS or free_params}
            add(_pairs(ours, theirs, asked | unshared))
    return pairs


def on_same_work(rivals: Sequence[Runs], builds: Collection[str]) -> tuple[list[Runs], dict[int, str]]:
    """Rivals cut down to the files and shapes that most of them ran, and by index why any has no such run.

    Only rivals that should agree are held to it. Another benchmark has its own model by design, as has
    another value of one of the axes in `builds`, such as the branch.
    """
    kept, strangers = list(rivals), {}
    scopes: list[tuple[Callable[[Result], Hashable], Sequence[str]]] = [
        (lambda result: result.model_source or result.id, ["model"]),
        (_intended_work, ["model", "inputs", "shapes"]),
    ]
    for scope, parts in scopes:
        groups = grouped(range(len(rivals)), _within_build(rivals, builds, scope))
        for members, what in product([own for own in groups.values() if own[1:]], parts):
            ran = {index: _ran(kept[index], what) for index in members if index not in strangers}
            votes = Counter(value for own in ran.values() for value in own)
            if len(votes) < 2 or len(ran) < 2:
                continue
            ((common, _),) = votes.most_common(1)
            for index, own in ran.items():
                if common in own:
                    kept[index] = _only(kept[index], what, common)
                elif own:
                    strangers[index] = f"other {what}: {own[0]}, not {common}"
    return kept, strangers


def on_same_yardstick(
    rivals: Sequence[Runs], metric: KnownMetric | None
) -> tuple[list[Runs], dict[int, str]]:
    """As `on_same_work`, for energy and accuracy. A package's joules are not a whole board's."""
    kept, strangers = list(rivals), dict[int, str]()
    if not metric or not (kind := yardstick(metric.name)):
        return kept, strangers

    def yardsticks(results: Iterable[Result]) -> list[str]:
        found = (each for each in results if metric.name in each.metrics)
        return [yardstick_of(metric.name, each.environment) or f"no named {kind}" for each in found]

    # Only a side's newest counts, or an older run would stand in for it.
    newest = {index: used[0] for index, runs in enumerate(rivals) if (used := yardsticks(runs.results))}
    for common, _ in Counter(newest.values()).most_common(1):
        for index, own in newest.items():
            runs = rivals[index]
            alike = [each for each in runs.results if yardsticks([each]) in ([], [own])]
            others = len(runs.results) - len(alike)
            remarks = [*runs.remarks, *([f"left out {others} with another {kind}"] if others else [])]
            history = [each for each in runs.history if yardsticks([each]) == [own]]
            kept[index] = replace(runs, results=alike, history=history, remarks=remarks)
            if own != common:
                strangers[index] = f"another {kind}: {own}, not {common}"
    return kept, strangers


def axes(every: Iterable[Outline | Runs]) -> set[str]:
    return {axis for runs in every for axis in runs.axes}


def values(every: Iterable[Outline | Runs], axis: str) -> set[object]:
    return {runs.axes.get(axis) for runs in every}


def _pairs(bases: Sequence[Outline], heads: Sequence[Outline], ignored: set[str]) -> Iterator[Pair]:
    """Series are never pooled: one CPU against two GPUs makes two pairs. Their own project comes first."""
    case_of = methodcaller("apart_from", {*ignored, "project"})
    of_base = grouped(bases, case_of)
    matched = grouped(
        (head for head in heads if case_of(head) in of_base), lambda head: of_base[case_of(head)][0]
    )
    for first, theirs in matched.items():
        ours = of_base[case_of(first)]
        is_shared = not values(ours, "project").isdisjoint(values(theirs, "project"))
        yield from (
            pair for pair in product(ours, theirs) if not is_shared or len(values(pair, "project")) == 1
        )


def rival_projects(pairs: Sequence[Pair]) -> dict[Outline, list[str]]:
    """The projects of a head's or a base's partners, where it could take its pick."""
    first: dict[Outline, str] = {}
    several: dict[Outline, set[str]] = defaultdict(set)
    for pair in pairs:
        for own, partner in (pair, pair[::-1]):
            if first.setdefault(own, project := str(partner.axes.get("project"))) != project:
                several[own] |= {first[own], project}
    return {own: sorted(projects) for own, projects in several.items()}


def _unshared(ours: Sequence[Outline], theirs: Sequence[Outline]) -> set[str]:
    """The axes on which the sides share no value. Two grids over one parameter are different cases."""
    unshared = set()
    for axis in axes([*ours, *theirs]):
        left, right = values(ours, axis), values(theirs, axis)
        if left.isdisjoint(right) and (axis in FIELDS or len(left) == 1 or len(right) == 1):
            unshared.add(axis)
    return unshared


def _intended_work(result: Result) -> Hashable:
    return result.name, result.runtime, frozenset(work_params(result).items())


def _within_build(
    rivals: Sequence[Runs], builds: Collection[str], scope: Callable[[Result], Hashable]
) -> Callable[[int], Hashable]:
    return lambda index: (*map(rivals[index].axes.get, builds), scope(rivals[index].newest))


def _ran(runs: Runs, what: str) -> list[str]:
    """Newest first."""
    return list(dict.fromkeys(value for each in runs.results if (value := content(each).get(what))))


def _only(runs: Runs, what: str, value: str) -> Runs:
    alike = [each for each in runs.results if content(each).get(what, value) == value]
    if not (others := len(runs.results) - len(alike)):
        return runs
    return replace(runs, results=alike, remarks=[*runs.remarks, f"left out {others} with other {what}"])
