"""The benchmarks that two commands print, matched across their runs."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from benchfleet_contract.analysis.paired import Pairs
from benchfleet_contract.base import Scalar
from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import BUILT_IN, FIELDS, Metric, leading
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.sides import sides_of
from benchfleet_contract.transfer import Entry

Printed = Mapping[str, Sequence[Sequence[Entry]]]
"""By side, what each run printed."""

_TIMES = ("median_ms", "mean_ms", "min_ms")


@dataclass
class Match:
    """One metric of one benchmark."""

    name: str
    params: dict[str, Scalar]
    backend: str | None
    metric: str
    meaning: Metric
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    """By side, from the runs that printed the benchmark."""

    def values(self, side: str) -> list[float]:
        found = (each.value(self.metric) for each in self.entries.get(side, ()))
        return [value for value in found if value is not None]


def matches(case: Case, printed: Printed) -> list[Match]:
    """In the order printed. A metric that the command declares is its own, however many benchmarks it has."""
    declared = {name: each for side in sides_of(case).values() for name, each in side.metrics.items()}
    firsts = {side: [run[0] for run in runs] for side, runs in printed.items()}
    found: dict[Hashable, Match] = {}
    for key, entries in _benchmarks(case, printed).items():
        shown = [own[0] for own in entries.values()]
        for metric in _metrics(case.pairing, shown, declared):
            if metric in declared:
                meaning = BUILT_IN.get(metric, declared[metric])
                found[metric] = Match(case.name, case.series_params(), None, metric, meaning, firsts)
                continue
            told = next((each.metrics[metric].metric for each in shown if metric in each.metrics), Metric())
            params = {name: value for name, value in shown[0].params.items() if name != "command"}
            if shown[0].name != case.name:
                params["command"] = case.name
            meaning = BUILT_IN.get(metric, told)
            found[key] = Match(shown[0].name, params, shown[0].backend, metric, meaning, entries)
    return list(found.values())


def paired(case: Case, found: Sequence[Match], count: int) -> list[Pairs | None]:
    """None for a match that lacks a value in any of the `count` pairs."""
    cases = case.pairing.cases if len(found) == 1 else (case.pairing.cases or 1) * len(found)
    return [
        Pairs(a, b, case.pairing.model_copy(update={"metric": each.metric, "cases": cases}), each.meaning)
        if len(a := each.values("A")) == len(b := each.values("B")) == count
        else None
        for each in found
    ]


def _benchmarks(case: Case, printed: Printed) -> dict[Hashable, dict[str, list[Entry]]]:
    sides = sides_of(case)
    a, b = (side.series_params() for side in sides.values())
    differing = {"command", *(name for name, _ in a.items() ^ b.items())}
    # Two programs given by hand are meant to be compared, whatever they call their one benchmark.
    is_single = not case.pairing.cases and all(len(run) == 1 for runs in printed.values() for run in runs)
    found: dict[Hashable, dict[str, list[Entry]]] = {}
    for side, runs in printed.items():
        for run in runs:
            seen: Counter[Hashable] = Counter()
            for entry in run:
                name = None if entry.name == sides[side].name else entry.name
                params = (
                    each for each in entry.params.items() if each[0].removeprefix("asked.") not in differing
                )
                key = () if is_single else (name, entry.backend, frozenset(params))
                seen[key] += 1
                found.setdefault((key, seen[key]), {}).setdefault(side, []).append(entry)
    return found


def _metrics(pairing: Pairing, entries: Sequence[Entry], declared: Mapping[str, Metric]) -> list[str]:
    """Unless one was asked for: its rate, its time, or else each of the command's own."""
    if not pairing.metric_is_open:
        return [pairing.metric]
    names = (*FIELDS, *entries[0].metrics)
    shared = {name for name in names if all(each.value(name) is not None for each in entries)}
    usual = [*leading(shared), *(name for name in _TIMES if name in shared)]
    return usual[:1] or [*declared] or [pairing.metric]
