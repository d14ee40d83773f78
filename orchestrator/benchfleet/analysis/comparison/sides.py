"""Sets the cases of two sides against each other. Results come newest first."""

from collections.abc import Collection, Mapping, Sequence

from benchfleet.analysis.changes import what_changed
from benchfleet.analysis.comparison.gaps import Gaps
from benchfleet.analysis.comparison.pairs import on_same_work, on_same_yardstick, pairs_of, rival_projects
from benchfleet.analysis.comparison.runs import Contrast, Measure, Runs, gather, judged_for
from benchfleet.analysis.levels import rates_of
from benchfleet_contract.comparisons import Comparison
from benchfleet_contract.metrics import KnownMetric
from benchfleet_contract.results import Result
from benchfleet_contract.sweeps import Job


def compare(
    base: Sequence[Result],
    head: Sequence[Result],
    history: Sequence[Result] = (),
    *,
    metric: KnownMetric | None = None,
    named: Collection[str] = (),
    base_jobs: Sequence[Job] = (),
    head_jobs: Sequence[Job] = (),
) -> list[Comparison]:
    """`named` are the axes that the sides' filters set apart. The jobs are those that left no result."""
    base, head, history = ([judged_for(metric, each) for each in own] for own in (base, head, history))
    in_base, in_head = {result.id for result in base}, {result.id for result in head}
    # A run is evidence for one side: the narrower one, as when a sweep is set against its whole branch.
    if in_base < in_head:
        head = [result for result in head if result.id not in in_base]
    elif in_base != in_head:
        base = [result for result in base if result.id not in in_head]
    compared = in_base | in_head
    others = [result for result in history if result.id not in compared]
    bases, heads = gather(base, others, is_base=True), gather(head, others)
    pairs = sorted(pairs_of(bases, heads, named), key=lambda pair: (pair[1].order, pair[0].order))
    paired = {id(runs) for pair in pairs for runs in pair}
    rivals = rival_projects(pairs)
    gaps = Gaps(base, head, base_jobs, head_jobs, named)
    rows = []
    for pair in pairs:
        own = [gaps.of_pair(_paired(*pair, each, named, rivals), *pair) for each in _compared(metric, *pair)]
        rows += own[:1] if own[0].job or own[0].missing else own
    for side, every, marked in (("base", bases, gaps.of_base), ("head", heads, gaps.of_head)):
        rows += [marked(_alone(side, r, _compared(metric, r, r)[0]), r) for r in every if id(r) not in paired]
    if metric is None:
        return rows + gaps.jobs_left()
    # A suite's other cases don't have the metric. They are shown only if nothing else could be compared.
    cases = [*pairs, *([runs] for runs in (*bases, *heads) if id(runs) not in paired)]
    has = [any(r.value(metric.name) is not None for runs in case for r in runs.used) for case in cases]
    if any(
        own and (row.missing or not row.verdict.endswith("only")) for row, own in zip(rows, has, strict=True)
    ):
        rows = [row for row, own in zip(rows, has, strict=True) if own or row.job]
    return rows + [row.model_copy(update=Measure([], metric).fields()) for row in gaps.jobs_left()]


def _compared(asked: KnownMetric | None, base: Runs, head: Runs) -> Sequence[KnownMetric | None]:
    """A case gets a row for each of its rates, or a gate would pass a slower prompt. None is the time."""
    rates = [] if asked else rates_of(base.used)
    return [each for each in rates if each in rates_of(head.used)] or rates[:1] or [asked]


def _paired(
    base: Runs,
    head: Runs,
    metric: KnownMetric | None,
    named: Collection[str],
    rivals: Mapping[int, list[str]],
) -> Comparison:
    both = {axis: (base.axes.get(axis), head.axes.get(axis)) for axis in {**base.axes, **head.axes}}
    differs = {axis: pair for axis, pair in both.items() if pair[0] != pair[1]}
    refusal = None
    if projects := rivals.get(id(head)) or rivals.get(id(base)):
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
