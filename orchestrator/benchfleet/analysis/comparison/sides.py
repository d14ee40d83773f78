"""Sets the cases of two sides against each other. Results come newest first."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from benchfleet.analysis.changes import what_changed
from benchfleet.analysis.comparison.gaps import Gaps, OpenJob
from benchfleet.analysis.comparison.outlines import Outline, Read, Traced, filled, in_order, traced_in_memory
from benchfleet.analysis.comparison.pairs import (
    Pair,
    on_same_work,
    on_same_yardstick,
    pairs_of,
    rival_projects,
)
from benchfleet.analysis.comparison.runs import Contrast, Measure, Runs
from benchfleet.analysis.levels import rates_of
from benchfleet_contract.comparisons import Comparison
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result

_HELD_SERIES = 100
"""Where fewer show which side is the wider, they aren't read a second time."""


@dataclass
class Side:
    series: list[Outline] = field(default_factory=list)
    ceded: list[Outline] = field(default_factory=list)
    """Series all of whose matches count for the other side."""
    jobs: Sequence[OpenJob] = ()


def sides_of(traced: Callable[[], Iterable[Traced]]) -> tuple[Side, Side]:
    """A run is evidence for one side: the narrower one, as when a sweep is set against its whole branch."""
    base_has_more = head_has_more = False
    unread, first = iter(traced()), list[Traced]()
    for each in unread:
        if len(first) < _HELD_SERIES:
            first.append(each)
        in_base, in_head = ({trace.key for trace in traces} for traces in each.sides)
        head_has_more |= bool(in_head - in_base)
        if base_has_more := bool(in_base - in_head):
            break
    base, head = Side(), Side()
    wider = base if base_has_more else head if head_has_more else None
    for each in chain(first, unread) if len(first) < _HELD_SERIES else traced():
        for side, traces, others in zip((base, head), each.sides, each.sides[::-1], strict=True):
            taken = {trace.key for trace in others} if side is wider else ()
            if own := [trace for trace in traces if trace.key not in taken]:
                side.series.append(Outline.of(each, own, is_base=side is base))
            elif traces:
                side.ceded.append(Outline.of(each, traces))
    return base, head


def compare(
    base: Sequence[Result],
    head: Sequence[Result],
    history: Sequence[Result] = (),
    *,
    metric: KnownMetric | None = None,
    named: Collection[str] = (),
) -> list[Comparison]:
    """For results that have been read already."""
    traced, read = traced_in_memory([base, head], history)
    return list(comparisons(*sides_of(lambda: traced), read, metric, named))


def comparisons(
    base: Side, head: Side, read: Read, metric: KnownMetric | None, named: Collection[str]
) -> Iterator[Comparison]:
    """`named` are the axes that the sides' filters set apart."""
    bases, heads = in_order(base.series), in_order(head.series)
    pairs = _in_order(pairs_of(bases, heads, named), bases, heads)
    rivals = rival_projects(pairs)
    paired = {each for pair in pairs for each in pair}
    cases: list[Sequence[Outline]] = [*pairs, *([each] for each in (*bases, *heads) if each not in paired)]
    gaps = Gaps(bases, heads, base.jobs, head.jobs, named, read)

    def rows(case: Sequence[Outline], runs: Sequence[Runs]) -> list[Comparison]:
        if len(case) == 1:
            side, marked = ("base", gaps.of_base) if case[0].is_base else ("head", gaps.of_head)
            return [marked(_alone(side, runs[0], _compared(metric, runs[0], runs[0])[0]), case[0])]
        (was, now), projects = runs, rivals.get(case[1]) or rivals.get(case[0])
        own = [
            gaps.of_pair(_paired(was, now, each, named, projects), case[0], case[1], now.newest)
            for each in _compared(metric, was, now)
        ]
        return own[:1] if own[0].job or own[0].missing else own

    def has_metric(runs: Sequence[Runs]) -> bool:
        return bool(metric and any(each.value(metric.name) is not None for own in runs for each in own.used))

    # A suite's other cases don't have the metric. They are shown only if nothing else could be compared.
    is_narrowed = metric and any(
        row.missing or not row.verdict.endswith("only")
        for case, runs in filled(cases, read, metric)
        if has_metric(runs)
        for row in rows(case, runs)
    )
    for case, runs in filled(cases, read, metric):
        yield from (row for row in rows(case, runs) if not is_narrowed or row.job or has_metric(runs))
    for row in gaps.jobs_left():
        yield row.model_copy(update=Measure([], metric).fields()) if metric else row


def _in_order(pairs: list[Pair], bases: Sequence[Outline], heads: Sequence[Outline]) -> list[Pair]:
    places = {each: place for side in (bases, heads) for place, each in enumerate(side)}
    return sorted(pairs, key=lambda pair: (places[pair[1]], places[pair[0]]))


def _compared(asked: KnownMetric | None, base: Runs, head: Runs) -> Sequence[KnownMetric | None]:
    """A case gets a row for each of its rates, or a gate would pass a slower prompt. None is the time."""
    rates = [] if asked else rates_of(base.used)
    return [each for each in rates if each in rates_of(head.used)] or rates[:1] or [asked]


def _paired(
    base: Runs,
    head: Runs,
    metric: KnownMetric | None,
    named: Collection[str],
    projects: Sequence[str] | None,
) -> Comparison:
    both = {axis: (base.axes.get(axis), head.axes.get(axis)) for axis in {**base.axes, **head.axes}}
    differs = {axis: pair for axis, pair in both.items() if pair[0] != pair[1]}
    refusal = None
    if projects:
        refusal = f"the projects {', '.join(projects)} each have it; add project=NAME to their side"
    # Two runs of one case are compared to see what a new model did. Two devices are not.
    elif differs.keys() - {"project"} or "runtime_version" in named:
        (head, base), strangers = on_same_work([head, base], ["branch"])
        refusal = next((f"base ran only {why}" for why in strangers.values()), None)
    (head, base), strangers = on_same_yardstick([head, base], metric)
    refusal = refusal or next((f"base has {why}" for why in strangers.values()), None)
    measure = Measure([base, head], metric)
    found = measure.step(base, head)
    if lacking := [side for side in ("base", "head") if getattr(found, side).value is None]:
        refusal = refusal or (f"{measure.lack} on {' or '.join(lacking)}" if metric else measure.lack)
    notes = [f"{side}: {note}" for side in ("base", "head") for note in getattr(found, side).notes]
    changed = [change.what for change in what_changed(base.newest, head.newest)]
    if "device" in differs:
        changed = [what for what in changed if what not in ("device", "driver", "os")]
    if refusal or changed:
        notes.append(refusal or f"changed: {', '.join(changed)}")
    return Comparison(
        **head.identity,
        **({} if refusal else found.figures),
        **measure.fields(base_ms=found.base.value, head_ms=found.head.value),
        differs=differs,
        base_value=found.base.value,
        head_value=found.head.value,
        base_runs=found.base.runs,
        head_runs=found.head.runs,
        base_result=base.used[0].id,
        head_result=head.used[0].id,
        caveats=head.reasons or base.reasons,
        verdict="incomparable" if refusal else _verdict(found, measure.metric.is_time),
        suspect=base.suspect or head.suspect,
        only_suspect=base.only_suspect or head.only_suspect,
        note="; ".join(notes) or None,
    )


def _verdict(found: Contrast, is_time: bool) -> str:
    if found.interval == (0, 0) and not is_time:
        return "same"
    low, high = found.interval or (0, 0)
    worse, better = ("slower", "faster") if is_time else ("worse", "better")
    return worse if low > 0 else better if high < 0 else "unsure"


def _alone(side: str, runs: Runs, metric: KnownMetric | None) -> Comparison:
    measure = Measure([runs], metric)
    found = measure.estimate(runs)
    return Comparison(
        **(runs.identity | {f"{side}_value": found.value, f"{side}_runs": found.runs}),
        **measure.fields(**{f"{side}_ms": found.value}),
        **{f"{side}_result": runs.used[0].id},
        caveats=runs.reasons,
        verdict=f"{side} only",
        suspect=runs.suspect,
        note="; ".join(found.notes) or None,
    )
