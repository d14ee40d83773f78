"""What to ship from a sweep: the picks, and speed against accuracy. See templates/choices.html."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from benchfleet.analysis.budgets import doubts
from benchfleet.analysis.levels import heading, metrics_of
from benchfleet.analysis.picks import Contest, contests, pareto_front, scores_of
from benchfleet.analysis.work import with_method
from benchfleet.cells import amount
from benchfleet.web.charts import Figure, Trace, axis, figure, result_address, scale, text
from benchfleet_contract.budgets import Pick
from benchfleet_contract.metrics import ACCURACY_METRICS, MODEL_SIZE, KnownMetric
from benchfleet_contract.results import Result

MOST_CHOICES = 12
MOST_CASES = 200
_MOST_LABELLED = 8


@dataclass(frozen=True)
class Choice:
    pick: Pick
    metrics: list[KnownMetric]
    rows: list[tuple[str, Result, bool]]
    """Each case's title and result, and whether it is on the front."""
    left_out: int
    chart: tuple[str, Figure] | None


def choices(results: Sequence[Result], chosen: str | None = None) -> tuple[list[Choice], int]:
    """The first few, and how many more there are. One that no case is within comes first."""
    # With neither a budget nor a score, the fastest is all there is to say.
    if not any(each.gate or scores_of(each) for each in results):
        return [], 0
    return _first_choices([results], metrics_of(results).get(chosen or ""))


def choices_by_device(results: Iterable[Result], metric: KnownMetric | None) -> tuple[list[Choice], int]:
    """For results that come device by device, so that only one's need be in memory."""
    return _first_choices((own for _, own in groupby(results, lambda each: each.device)), metric)


def _first_choices(parts: Iterable[Iterable[Result]], metric: KnownMetric | None) -> tuple[list[Choice], int]:
    first, count = list[Contest](), 0
    for part in parts:
        found = [
            contest
            for contest in contests([*map(with_method, part)], metric=metric)
            if contest.pick.budgets or (contest.accuracy and contest.results[1:])
        ]
        count += len(found)
        first = sorted(first + found, key=lambda contest: contest.pick.result is not None)[:MOST_CHOICES]
    return [*map(_choice, first)], count - len(first)


def _choice(contest: Contest) -> Choice:
    speed, score, known = contest.metric, contest.accuracy, metrics_of(contest.results)
    if score and score.name == speed.name:
        speed = known.get("median_ms", speed)
    front = pareto_front(contest.results, speed, score) if score and score != speed else []
    budgeted = [check.metric for each in contest.results for check in each.budgets or ()]
    names = [speed.name, MODEL_SIZE, "peak_memory_mb", *ACCURACY_METRICS, (score or speed).name, *budgeted]
    on_front = {each.id for each in front}
    named = (contest.pick.result, contest.pick.nearest)
    notable = sorted(contest.results, key=lambda each: (each.id not in named, each.id not in on_front))
    kept = {each.id for each in notable[:MOST_CASES]}
    return Choice(
        contest.pick,
        [known[name] for name in dict.fromkeys(names) if name in known],
        [(contest.title(each), each, each.id in on_front) for each in contest.results if each.id in kept],
        len(contest.results) - len(kept),
        _chart(contest, front, speed, score) if score and front and contest.results[1:] else None,
    )


def _chart(
    contest: Contest, front: Sequence[Result], speed: KnownMetric, score: KnownMetric
) -> tuple[str, Figure]:
    def point(result: Result) -> tuple[float, float]:
        return result.value(speed.name) or 0, result.value(score.name) or 0

    drawn = [each for each in contest.results if None not in map(each.value, (speed.name, score.name))]
    xs = sorted(point(each)[0] for each in drawn)

    def trace(name: str, role: str, own: Sequence[Result], symbol: str, size: int = 10) -> Trace:
        return {
            "name": name,
            "meta": role,
            "mode": "markers+text" if len(drawn) <= _MOST_LABELLED or symbol == "star" else "markers",
            "x": [point(each)[0] for each in own],
            "y": [point(each)[1] for each in own],
            "text": [text(contest.title(each)) for each in own],
            # Labels point inwards, and neighbours' to either side, so that none is cut off or covered.
            "textposition": [
                f"{'bottom' if xs.index(x) % 2 else 'top'} {'left' if 2 * x > xs[0] + xs[-1] else 'right'}"
                for x, _ in map(point, own)
            ],
            "cliponaxis": False,
            "marker": {"size": size, "symbol": symbol},
            "hovertext": [
                text(
                    contest.title(each),
                    *(f"{m.name} {amount(each.value(m.name) or 0, m.unit)}" for m in (speed, score)),
                    "suspect" if doubts(each, speed.name, speed) else "",
                )
                for each in own
            ],
            "customdata": [result_address(each) for each in own],
        }

    others = [each for each in drawn if each.id != contest.pick.result]
    traces = [
        trace("Pareto front", "muted", front, "circle")
        | {"mode": "lines", "line": {"shape": "hv", "dash": "dot"}, "hoverinfo": "skip"},
        trace("the pick", "main", [each for each in drawn if each.id == contest.pick.result], "star", 16),
        trace("other cases", "main", [each for each in others if each.gate in (None, "pass")], "circle"),
        trace("over budget", "alert", [each for each in others if each.gate == "fail"], "x"),
        trace("can't tell", "suspect", [each for each in others if each.gate == "unsure"], "diamond"),
    ]
    x_axis = axis(heading(speed, directed=True), **scale(xs), minorloglabels="complete")
    y_axis = {
        "title": {"text": text(heading(score, directed=True)), "standoff": 12},
        "exponentformat": "none",
    }
    label = f"{heading(speed)} against {score.name}, with the Pareto front"
    return label, figure([each for each in traces if each["x"]], x_axis, y_axis, showlegend=True)
