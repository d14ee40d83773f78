"""Ranks the variants of each case, for `compare --by`. Results come newest first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import methodcaller
from typing import Any

from benchfleet.analysis.changes import conditions
from benchfleet.analysis.comparison.outlines import (
    Outline,
    Read,
    Trace,
    Traced,
    filled,
    in_order,
    results_of,
    traced_in_memory,
)
from benchfleet.analysis.comparison.pairs import PLACE, axes, on_same_work, on_same_yardstick, values
from benchfleet.analysis.comparison.runs import FIELDS, Contrast, Estimate, Measure, Runs
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.levels import rates_of
from benchfleet.analysis.networks import (
    is_race,
    language_rivals,
    load,
    own_settings,
    own_spellings,
    uneven_terms,
)
from benchfleet_contract.cases import MODEL_FORMAT
from benchfleet_contract.comparisons import Standing
from benchfleet_contract.errors import InputError
from benchfleet_contract.limits import MAX_RIVAL_RUNS
from benchfleet_contract.metrics import KnownMetric, leading
from benchfleet_contract.results import Result

DEVICE_LABEL = "device."


def rank(
    results: Sequence[Result],
    by: Sequence[str],
    history: Sequence[Result] = (),
    labels: Mapping[str, str] = {},
    metric: KnownMetric | None = None,
) -> list[Standing]:
    """For results that have been read already."""

    def split(result: Result) -> dict[str, str]:
        sources = (labels, result.labels), (device_labels(by, labels), result.device_labels)
        return {axis: own[key] for keys, own in sources for axis, key in keys.items() if key in own}

    return list(standings(*traced_in_memory([results], history, split), by, labels, metric))


def device_labels(by: Sequence[str], labels: Mapping[str, str]) -> dict[str, str]:
    """The key of each of `by` that is a device's label, and so pools devices."""
    pooling = (axis for axis in by if axis.startswith(DEVICE_LABEL) and axis not in labels)
    return {axis: axis.removeprefix(DEVICE_LABEL) for axis in pooling}


def standings(
    traced: Iterable[Traced],
    read: Read,
    by: Sequence[str],
    labels: Mapping[str, str],
    metric: KnownMetric | None,
    methods: Sequence[str] = (),
) -> Iterator[Standing]:
    """`labels` gives the label's key of each axis that is a label. Traces have their values as axes.

    `methods` are labels that split a series too, but that a result may lack.
    """
    pooling = list(device_labels(by, labels))
    split = [*labels, *pooling, *methods]

    def labelled(each: Trace | Outline) -> tuple[Any, ...]:
        return tuple(map(each.axes.get, split))

    outlines = [Outline.of(each, own) for each in traced for own in grouped(each.sides[0], labelled).values()]
    groups = grouped(outlines, labelled)
    every = [
        each
        for found in sorted(groups, key=lambda found: [*map(str, found)])
        if None not in found[: len(labels) + len(pooling)]
        for each in in_order(groups[found], split)
    ]
    if unknown := [axis for axis in by if axis not in axes(every)]:
        raise InputError(
            _no_such_key(results_of([key for each in outlines for key in each.keys], read), unknown)
        )
    variants = grouped(every, lambda runs: tuple(runs.axes.get(axis) for axis in by)).values()
    if len(variants) < 2:
        raise InputError(
            f"These results all have the same {' and '.join(by)}, so there is nothing to compare."
        )
    # What goes with the variant, as cuda goes with a GPU, doesn't make another case.
    implied = {
        axis
        for axis in PLACE
        if all(len(values(members, axis)) == 1 for members in variants) and len(values(every, axis)) > 1
    }
    own_params = _params_of_names(every, by) if "name" in by else set()
    swept = _swept_apart(every, {*by, *own_params}) if "name" in by else []
    ignored = {*by, *implied, *own_params, *swept, *(["device"] if pooling else [])}
    builds = ["branch", MODEL_FORMAT, *labels, *methods, *(["project"] if "project" in by else [])]
    is_empty = True
    for found, own, keys in _rivals(every, by, ignored, split, read, metric):
        rivals = [_saying(runs, own_params) for runs in found] if own_params else found
        # Two projects' series of one variant may be of different things.
        is_clear = "project" in by or len({runs.apart_from(["project"]) for runs in rivals}) == len(rivals)
        for case in [rivals] if is_clear else grouped(rivals, lambda runs: runs.newest.project).values():
            shown_without = {
                *ignored,
                *own,
                *keys,
                *(["project"] if len(values(case, "project")) > 1 else []),
            }
            rates = [] if metric else rates_of(runs.newest for runs in case)
            for each in rates or (metric,):
                entered = _each_at_its_best(case, own, each) if own else case
                for standing in _standings(entered, keys, swept, shown_without, builds, pooling, each):
                    is_empty = False
                    yield standing
    if metric and is_empty:
        raise InputError(f"None of these results has {metric.name}.")


def _params_of_names(every: Sequence[Outline], by: Sequence[str]) -> set[str]:
    """Those that go with a benchmark, such as its inputs. As rows, they would leave each without a rival."""
    named = grouped(every, lambda each: each.axes["name"]).values()
    found = set()
    for axis in axes(every) - {*FIELDS, *by}:
        each = [values(own, axis) for own in named]
        had = [value for own in each for value in own - {None}]
        # A value that some share and others don't is a grid with a gap, whose rows stay apart.
        is_own = len(set(had)) in (1, len(had)) and len(values(every, axis)) > 1
        if is_own and all(len(own) == 1 for own in each):
            found.add(axis)
    return found


def _swept_apart(every: Sequence[Outline], without: set[str]) -> list[str]:
    """Params of which no two benchmarks share a value. As rows, they too would leave each without a rival."""
    named = grouped(every, lambda each: each.axes["name"]).values()
    found = []
    for axis in sorted(axes(every) - {*FIELDS, *without}) if len(named) > 1 else ():
        had = [value for own in named for value in values(own, axis) - {None}]
        if len(had) == len(set(had)):
            found.append(axis)
    return found


def _saying(runs: Runs, own: set[str]) -> Runs:
    said = [f"{k}={v}" for k, v in runs.axes.items() if k in own and v != runs.newest.name]
    return replace(runs, remarks=[*runs.remarks, " ".join(["with", *said])]) if said else runs


def _rivals(
    every: Sequence[Outline],
    by: Sequence[str],
    ignored: set[str],
    split: Sequence[str],
    read: Read,
    metric: KnownMetric | None,
) -> Iterator[tuple[list[Runs], set[str], Sequence[str]]]:
    """The series of each case, the axes on which each runtime may go its own way, and its columns' keys."""
    by_runtime = "runtime" in by and "name" not in by
    languages = set[str]()
    if by_runtime:
        heads = results_of([each.keys[0] for each in every], read)
        rated = {(each.name, each.runtime): each for each in heads if leading(each.metrics)}
        languages = language_rivals(list(rated.values()))
        blocks = grouped(
            every, lambda each: each.axes["name"] not in languages and each.axes["name"]
        ).values()
    else:
        blocks = grouped(every, methodcaller("apart_from", {*ignored, *by, "project"})).values()
    if any(sum(len(each.keys) + len(each.history) for each in block) > MAX_RIVAL_RUNS for block in blocks):
        raise InputError(
            f"By {' and '.join(by)}, one row would set over {MAX_RIVAL_RUNS:,} runs side by side. "
            "Narrow it, as with --name or --device."
        )
    for block, found in filled(blocks, read, metric):
        named = [
            replace(runs, labels={axis: each.axes[axis] for axis in split if axis in each.axes})
            for each, runs in zip(block, found, strict=True)
        ]
        newest, own = [runs.newest for runs in named], set[str]()
        keys = ["name", *by] if newest[0].name in languages else by
        is_one_network = by_runtime and is_race(newest)
        if is_one_network:
            own = {"backend", *own_settings(newest), *own_spellings(newest)} - {*by}
        for rivals in grouped(named, methodcaller("apart_from", {*ignored, *own, *keys, "project"})).values():
            loads = list(grouped(rivals, lambda runs: load(runs.newest)).values()) if is_one_network else []
            if len(loads) < 2:
                yield rivals, own, keys
                continue
            for alike in loads:
                fed = _fed(alike[0].newest)
                yield [replace(runs, labels={**runs.labels, **fed}) for runs in alike], own, keys


def _fed(result: Result) -> dict[str, str]:
    found = conditions(result) | {"requests": str(result.environment.get("requests", 1))}
    return {what: found[what] for what in ("shapes", "inputs", "requests") if found.get(what, "1") != "1"}


def _each_at_its_best(rivals: Sequence[Runs], own: set[str], metric: KnownMetric | None) -> list[Runs]:
    """A runtime that ran with several backends or options is ranked by the best that is not suspect."""
    measure = Measure(rivals, metric)

    def merit(runs: Runs) -> tuple[bool, bool, float]:
        value = measure.estimate(runs).value
        return value is None, runs.only_suspect, 0 if value is None else measure.scale.cost(value)

    entered = []
    for tried in grouped(rivals, lambda runs: runs.apart_from(own)).values():
        best = min(tried, key=merit)
        chosen = [f"{axis}={value}" for axis, value in best.newest.params.items() if axis in own]
        remark = [f"the best of {len(tried)}"] * (len(tried) > 1) + ["with", *chosen] * bool(chosen)
        entered.append(replace(best, remarks=[*best.remarks, " ".join(remark)]) if remark else best)
    terms = uneven_terms([runs.newest for runs in entered])
    return [replace(runs, remarks=[*said, *runs.remarks]) for runs, said in zip(entered, terms, strict=True)]


def _standings(
    rivals: Sequence[Runs],
    by: Sequence[str],
    swept: Sequence[str],
    ignored: set[str],
    builds: Sequence[str],
    pooling: Sequence[str],
    metric: KnownMetric | None,
) -> Iterator[Standing]:
    """A rival's variant is its values of `by`, and of those of `swept` that it has."""
    rivals, strangers = on_same_work(rivals, [*builds, *swept])
    rivals, judged_otherwise = on_same_yardstick(rivals, metric)
    measure = Measure(rivals, metric)
    found = [measure.estimate(runs) for runs in rivals]
    reasons = {index: measure.lack for index, each in enumerate(found) if each.value is None}
    if metric and len(reasons) == len(rivals):
        return
    reasons |= judged_otherwise | strangers
    variants = [
        {axis: runs.axes.get(axis) for axis in (*by, *swept) if axis in by or axis in runs.axes}
        for runs in rivals
    ]
    cells = list(grouped(range(len(rivals)), lambda index: tuple(variants[index].items())).values())
    if pooling:
        reasons = _unmatched(rivals, cells, reasons, pooling) | reasons
    kept = [[index for index in cell if index not in reasons] or cell[:1] for cell in cells]
    pooled = [_pooled([found[index] for index in members], measure) for members in kept]
    ranked = {
        place: pooled[place].value or 0 for place, members in enumerate(kept) if members[0] not in reasons
    }
    best = min(ranked, key=lambda place: measure.scale.cost(ranked[place]), default=0)
    for place, (cell, members, own) in enumerate(zip(cells, kept, pooled, strict=True)):
        runs, figures = rivals[members[0]], {}
        if place in ranked:
            # Devices differ by more than their runs do, so a pool has no interval.
            is_lone = place != best and len(members) == len(kept[best]) == 1
            step = measure.step(rivals[kept[best][0]], runs) if is_lone else Contrast(own, own)
            # The change is that of the values shown, whatever a lone run does to its interval.
            figures = step.figures | measure.scale.change(ranked[best], ranked[place], step.interval or ())
        left_out = [f"left out {rivals[i].newest.device}: {reasons[i]}" for i in cell if i not in members]
        yield Standing(
            **runs.identity | ({"device": None} if len(members) > 1 else {}),
            **figures,
            **measure.fields(time_ms=own.value),
            case={axis: value for axis, value in runs.axes.items() if axis not in ignored},
            variant=variants[members[0]],
            value=own.value,
            runs=own.runs,
            devices=len(members),
            result=runs.used[0].id if len(members) == 1 else None,
            caveats=runs.reasons,
            winner=len(ranked) > 1 and ranked.get(place) == ranked[best],
            suspect=any(rivals[index].suspect for index in members),
            note="; ".join([*own.notes, *left_out, *([] if figures else [reasons[members[0]]])]) or None,
        )


def _unmatched(
    rivals: Sequence[Runs], cells: Sequence[Sequence[int]], reasons: Mapping[int, str], pooling: Sequence[str]
) -> dict[int, str]:
    """A pool's columns hold the same devices, or a phone that joined would pass for a change in the model."""
    unmatched: dict[int, str] = {}
    for columns in grouped(cells, lambda cell: tuple(map(rivals[cell[0]].axes.get, pooling))).values():
        devices = [
            {rivals[index].newest.device for index in cell if index not in reasons} for cell in columns
        ]
        if common := set.intersection(*devices):
            strays = (
                index for cell in columns for index in cell if rivals[index].newest.device not in common
            )
            unmatched |= dict.fromkeys(strays, "it is not in every column of its pool")
    return unmatched


def _pooled(devices: Sequence[Estimate], measure: Measure) -> Estimate:
    """Each device counts once, however often it ran."""
    if len(devices) == 1:
        return devices[0]
    return Estimate(
        measure.scale.middle([each.value or 0 for each in devices]), sum(each.runs for each in devices)
    )


def _no_such_key(results: Iterable[Result], unknown: Sequence[str]) -> str:
    keys: set[str] = set()
    for each in results:
        keys.update(Runs([each]).axes, each.labels, (DEVICE_LABEL + key for key in each.device_labels))
    if not (absent := [axis for axis in unknown if axis.removeprefix("label.") not in keys]):
        return f"None of these results has both {' and '.join(unknown)}."
    hint = " A result keeps the labels that its device had when it ran." * absent[0].startswith(DEVICE_LABEL)
    return f"These results have no {absent[0]!r}. They have {', '.join(sorted(keys))}.{hint}"
