"""Picks each device's best case within the budgets (docs/reference/budgets.md)."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from operator import itemgetter

from benchfleet.analysis.budgets import doubts, held_to, reasons
from benchfleet.analysis.changes import conditions
from benchfleet.analysis.grouping import grouped
from benchfleet.analysis.levels import by_lead, charted
from benchfleet.analysis.networks import entrant, load
from benchfleet.analysis.work import is_model, work_params
from benchfleet.cells import amount, first_few
from benchfleet_contract.accuracy import accuracy_of
from benchfleet_contract.artifacts import OPERATOR
from benchfleet_contract.base import Scalar
from benchfleet_contract.budgets import Budget, Pick
from benchfleet_contract.metrics import (
    ACCURACY_METRICS,
    BUILT_IN,
    ENERGY_METRICS,
    NOISY,
    KnownMetric,
    meter_of,
)
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.results import Result
from benchfleet_contract.runtimes import installed

_SIZING = re.compile(
    r"batch|size|shape|len(gth)?(?![a-z])|tokens|depth|concurrency|streams|repeat|resolution|width|height"
    r"|frames|prompt|^(dim\.|n$|n_|num_)",
    re.IGNORECASE,
)
_SIZES = re.compile(r"\d+([x,]\d+)*")
_FED = re.compile(r"(^|\.)input(s$|\.)|^sustained")
_MOST_NAMED = 3
_WIDEST_TIE = 0.2
"""A few slow samples can put p90 anywhere, but they don't move a median this far."""


@dataclass(frozen=True)
class Contest:
    """The cases that did the same work on one device."""

    results: list[Result]
    """Each is held to the budgets."""
    metric: KnownMetric
    pick: Pick

    @cached_property
    def title(self) -> Callable[[Result], str]:
        return _titles(self.results)

    @property
    def accuracy(self) -> KnownMetric | None:
        """The score to set against speed: one that has a budget, if any has."""
        found = {name: value for each in self.results for name, value in each.metrics.items()}
        scores = [name for each in self.results for name in scores_of(each)]
        budgeted = {Budget.read(text).metric for text in self.pick.budgets}
        name = min(scores, key=lambda name: name not in budgeted, default=None)
        return KnownMetric(name=name, **dict(found[name].metric)) if name else None


def contests(
    results: Sequence[Result],
    budgets: Sequence[str] = (),
    metric: KnownMetric | None = None,
    across: Collection[str] = (),
) -> list[Contest]:
    """With no `budgets`, each result keeps its own. `across` names params to choose among in any case."""
    entered = [held_to(each, budgets) for each in results if _may_enter(each)]
    found = []
    for own in grouped(entered, lambda each: each.device).values():
        groups = [
            (group, lead)
            for alike in by_lead(own, metric.name if metric else None)
            for lead in [metric or charted(alike)]
            for group in _same_work(alike, lead, across)
        ]
        works = [_described(group, lead, across) for group, lead in groups]
        common = _agreed(works)
        alike_but_shapes = Counter(frozenset(_but_shapes(work).items()) for work in works)
        for (group, lead), work in zip(groups, works, strict=True):
            telling = {key: value for key, value in work.items() if key not in common}
            if telling.keys() - {"shapes"} and alike_but_shapes[frozenset(_but_shapes(work).items())] == 1:
                telling = _but_shapes(telling)
            found.append(Contest(group, lead, _pick(group, lead, telling)))
    return found


def unpicked(entered: Collection[str | None], jobs: Iterable[tuple[str | None, str]]) -> list[Pick]:
    """The devices that were given jobs, and entered no contest. `jobs` has each one's device and state."""
    given = grouped(
        ((device, state) for device, state in jobs if device and state != "skipped"), itemgetter(0)
    )
    found = []
    for device, own in given.items():
        if device not in entered:
            failed = all(state == "failed" for _, state in own)
            why = "every job failed" if failed else "it has no result, but for excluded or software-GPU ones"
            summary = f"On {device}, nothing can be picked: {why}."
            found.append(Pick(device=device, gate="fail" if failed else "unsure", summary=summary))
    return found


def pareto_front(results: Sequence[Result], first: KnownMetric, second: KnownMetric) -> list[Result]:
    """Those that no other beats on one metric without losing on the other, best on `first` first."""
    front: list[Result] = []
    for each in sorted(results, key=lambda each: (_cost(each, first), _cost(each, second))):
        if _cost(each, first) < inf and _cost(each, second) < (_cost(front[-1], second) if front else inf):
            front.append(each)
    return front


def _may_enter(result: Result) -> bool:
    return result.final and not result.excluded and not result.params.get("software_gpu")


def scores_of(result: Result) -> list[str]:
    """Its metrics that say how good its answers are: accuracy, then the user's own that aren't of speed."""
    own = (
        name
        for name in result.metrics.keys() - BUILT_IN
        if not result.metrics[name].metric.follows_speed(name)
    )
    return [*(name for name in ACCURACY_METRICS if name in result.metrics), *sorted(own)]


def _same_work(results: Sequence[Result], metric: KnownMetric, across: Collection[str]) -> list[list[Result]]:
    """Unlike a ranking of devices, this sets different files against each other: they are the candidates."""
    work = _works(results, across)
    groups = list(grouped(results, lambda each: repr(sorted(work[each.id].items()))).values())
    if not across:
        groups = [part for group in groups for part in _same_shapes(group)]
    stated = {each.id: _stated(each, metric, across) for each in results}
    # A case that doesn't say, such as one without a reference, differs from none that agree.
    for key in sorted({key for own in stated.values() for key in own}):
        split = (grouped(group, lambda each: stated[each.id].get(key)) for group in groups)  # noqa: B023
        groups = [
            part
            for group, parts in zip(groups, split, strict=True)
            for part in (parts.values() if len(parts.keys() - {None}) > 1 else [group])
        ]
    return groups


def _works(results: Sequence[Result], across: Collection[str]) -> dict[str, dict[str, Scalar]]:
    """By id, the params that make other work whether another case has another value or none."""
    # With a score to trade for speed, a function's number is as likely a beam's width as a load.
    has_scores = any(map(scores_of, results))
    found = {}
    for each in results:
        is_operator = (each.model_source or "").startswith(OPERATOR)
        sized_by_params = not each.environment.get("shapes")
        own = {
            key: value
            for key, value in work_params(each).items()
            if is_operator
            or _FED.search(key)
            or (key == "concurrency" and value != 1)
            or (
                sized_by_params
                and key != "concurrency"
                and _is_size(key, value, named=has_scores or is_model(each))
            )
        }
        # Only their repeats count, since stages may be named for their variants.
        if "stages" not in across and (stages := each.params.get("stages")):
            own["repeats"] = ",".join(stage.partition("*")[2] or "1" for stage in str(stages).split(","))
        own |= {"op": each.name} if is_operator else {}
        found[each.id] = {key: value for key, value in own.items() if key not in across}
    return found


def _is_size(key: str, value: Scalar, *, named: bool) -> bool:
    is_number = type(value) in (int, float) or (isinstance(value, str) and _SIZES.fullmatch(value))
    return bool(is_number and (not named or _SIZING.search(key)))


def _same_shapes(results: Sequence[Result]) -> Iterator[list[Result]]:
    """Formats lay their inputs out differently. Within one format, 8x1 is not 1x8."""

    def exact(result: Result) -> str:
        shapes = _from_outside(result).environment.get("shapes")
        return repr(sorted(map(repr, shapes.values())) if isinstance(shapes, dict) else None)

    for alike in grouped(results, lambda each: (is_model(each), load(_from_outside(each)))).values():
        agree = all(len(set(map(exact, own))) == 1 for own in grouped(alike, entrant).values())
        yield from [alike] if agree else grouped(alike, exact).values()


def _from_outside(result: Result) -> Result:
    """Without the shapes that its stages pass on, which are the candidate's own, as a hidden layer's are."""
    shapes, stages = result.environment.get("shapes"), result.environment.get("stages")
    if not (isinstance(shapes, dict) and isinstance(stages, dict)):
        return result
    inner = {
        f"{stage}.{name}"
        for stage, own in stages.items()
        if isinstance(own, dict) and isinstance(fed := own.get("fed"), dict)
        for name in fed
    }
    outer = {name: shape for name, shape in shapes.items() if name not in inner}
    return result.model_copy(update={"environment": result.environment | {"shapes": outer}})


def _stated(result: Result, metric: KnownMetric, across: Collection[str]) -> dict[str, Scalar]:
    """What makes other work only where two cases both state it."""
    spec = installed(result.runtime or "")
    found = {
        key: value
        for key, value in work_params(result).items()
        if key not in across and (_is_size(key, value, named=not across) or (spec and spec.option(key)))
    }
    if metric.name in ENERGY_METRICS and (meter := meter_of(result.environment)):
        found["meter"] = meter
    if accuracy := accuracy_of(result.environment):
        found["reference"] = accuracy.reference_sha256[:12]
    return found


def _described(results: Sequence[Result], metric: KnownMetric, across: Collection[str]) -> dict[str, Scalar]:
    first = results[0]
    found = _works(results, across)[first.id] | _stated(first, metric, across)
    if not across and (shapes := conditions(_from_outside(first)).get("shapes")):
        found["shapes"] = first_few(shapes.split(", "), _MOST_NAMED)
    return found | ({"name": first.name} if len({each.name for each in results}) == 1 else {})


def _but_shapes(work: Mapping[str, Scalar]) -> dict[str, Scalar]:
    return {key: value for key, value in work.items() if key != "shapes"}


def _cost(result: Result, metric: KnownMetric) -> float:
    """Lower is better."""
    value = result.value(metric.name)
    return inf if value is None else value if metric.better == "lower" else -value


def _spread(result: Result, metric: KnownMetric) -> float:
    """As a share of its value, how far its slower samples lie."""
    if not (metric.follows_speed(metric.name) and result.p90_ms and result.median_ms):
        return 0
    return result.p90_ms / result.median_ms - 1


def _merit(result: Result, metric: KnownMetric) -> tuple[bool, float, float]:
    """A call that had nothing to do only looks fast. Time settles a draw."""
    is_idle = "spent_input" in doubts(result, metric.name, metric)
    return is_idle, _cost(result, metric), result.median_ms or inf


def _best(ranked: Sequence[Result], metric: KnownMetric) -> Result:
    """A suspect run wins only by a clear lead over the sound ones."""
    sound = next((each for each in ranked if not doubts(each, metric.name, metric)), None)
    return sound if sound and _are_tied(ranked[0], sound, metric) else ranked[0]


def _are_tied(best: Result, second: Result, metric: KnownMetric) -> bool:
    one, other = _cost(best, metric), _cost(second, metric)
    if metric.name not in NOISY and not metric.follows_speed(metric.name):
        return one == other
    noise = max(_spread(best, metric), _spread(second, metric))
    noise = max(Pairing().margin_pct / 100, min(noise, _WIDEST_TIE))
    return abs(other - one) <= noise * min(abs(one), abs(other))


def _overlaps(best: Result, second: Result, metric: KnownMetric) -> bool:
    """Whether the best's slower samples are no better than the second's usual ones."""
    one, other = _cost(best, metric), _cost(second, metric)
    return 0 < other - one <= _spread(best, metric) * min(abs(one), abs(other))


def _pick(results: Sequence[Result], metric: KnownMetric, work: dict[str, Scalar]) -> Pick:
    budgets = list(dict.fromkeys(each.budget for result in results for each in result.budgets or ()))
    doing = " ".join(f"{key}={value}" for key, value in work.items())
    place = f"On {results[0].device or 'an unknown device'}{f', for {doing}' if doing else ''}"
    row = Pick(
        device=results[0].device, work=work, metric=metric.name, budgets=budgets, gate="pass", summary=""
    )
    ranked = sorted((each for each in results if _cost(each, metric) < inf), key=lambda r: _merit(r, metric))
    if not ranked:
        summary = f"{place}, nothing can be picked: no case has {metric.name}."
        return row.model_copy(update={"gate": "unsure", "summary": summary})
    title = _titles(results)
    within = [each for each in ranked if each.gate in (None, "pass")]
    if not within:
        nearest = min(ranked, key=_miss)
        gate = "fail" if all(each.gate == "fail" for each in ranked) else "unsure"
        summary = (
            f"{place}, {'no case meets' if gate == 'fail' else 'no case was seen to meet'} "
            f"{_unmet(ranked, budgets)}. The nearest is {title(nearest)}: "
            f"{reasons(nearest.budgets or ())}."
        )
        return row.model_copy(update={"gate": gate, "nearest": nearest.id, "summary": summary})

    def said(result: Result) -> str:
        return f"{metric.name} {amount(result.value(metric.name) or 0, metric.unit)}"

    best = _best(within, metric)
    second = next((each for each in within if each is not best), None)
    tied = bool(second and _are_tied(best, second, metric))
    own = [each.budget for each in best.budgets or ()]
    standing = f"the best of {len(within)} cases" if second else "the only case"
    standing += f" within {' and '.join(own)}" if own else ", with no budget"
    sentences = [f"{place}, the pick is {title(best)}, at {said(best)}: {standing}."]
    if second:
        likeness = "is not distinguishable from it, at" if tied else "has"
        sentences.append(f"The runner-up, {title(second)}, {likeness} {said(second)}.")
        if not tied and _overlaps(best, second, metric):
            slow = amount(best.p90_ms or 0, "ms")
            sentences.append(f"The pick's times vary by more than its lead: its p90_ms is {slow}.")
    if codes := doubts(best, metric.name, metric):
        sentences.append(f"The pick's run is suspect ({', '.join(codes)}), so run it again.")
    if (accuracy := accuracy_of(best.environment)) and accuracy.generated and not accuracy.inputs:
        sentences.append("Its accuracy is from generated inputs.")
    if rival := next((each for each in ranked[: ranked.index(best)] if each.gate == "unsure"), None):
        sentences.append(f"{title(rival)} may be better: {reasons(rival.budgets or ())}.")
    fields = {name: getattr(best, name) for name in ("name", "params", "metrics", "runtime", "backend")}
    fields |= {"result": best.id, "runner_up": second and second.id, "tied": tied}
    return row.model_copy(update=fields | {"summary": " ".join(sentences)})


def _unmet(results: Sequence[Result], budgets: Sequence[str]) -> str:
    met = {each.budget for result in results for each in result.budgets or () if each.gate == "pass"}
    alone = [text for text in budgets if text not in met]
    return " or ".join(alone) or f"{' and '.join(budgets)} together"


def _miss(result: Result) -> tuple[int, float]:
    """How many budgets it has no value for, then its misses as shares of their limits."""
    checks, total = result.budgets or [], 0.0
    for each in checks:
        if each.gate == "fail" and each.value is not None:
            metric = BUILT_IN.get(each.metric) or result.metrics[each.metric].metric
            limit = Budget.read(each.budget).converted(metric).limit
            total += abs(each.value - limit) / (abs(limit) or 1)
    return sum(each.value is None for each in checks), total


def _agreed(every: Sequence[Mapping[str, Scalar]]) -> set[str]:
    """The keys that all have, with one value."""
    return {key for key, value in every[0].items() if all(each.get(key) == value for each in every)}


def _titles(among: Sequence[Result]) -> Callable[[Result], str]:
    """Each one's name, and what tells it from the others of that name."""
    named = grouped(among, lambda each: each.name)
    common = {name: _agreed([each.params for each in own]) for name, own in named.items()}
    fields = [name for name in ("runtime", "backend") if len({getattr(each, name) for each in among}) > 1]

    def title(result: Result) -> str:
        params = [f"{key}={value}" for key, value in result.params.items() if key not in common[result.name]]
        return " ".join(filter(None, [result.name, *params, *(getattr(result, name) for name in fields)]))

    return title
