"""What all paired comparisons share: the order of their runs, and how each is marked and announced."""

import time
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import TypeVar

from benchfleet_contract.analysis.paired import Pairs
from benchfleet_contract.attempts import Phase
from benchfleet_contract.cases import Case
from benchfleet_contract.commands import ProgramOutput
from benchfleet_contract.metrics import Metric
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.results import Measurement
from benchfleet_contract.sides import side_titles
from benchfleet_worker.attempts.context import Announce
from benchfleet_worker.faults import JobFault

_Run = TypeVar("_Run", Measurement, ProgramOutput)


def tossed_pairs(
    run_side: Callable[[str], object], compare: Callable[[], list[Pairs]], coin: Random
) -> Iterator[list[Pairs]]:
    """After each pair, the comparisons so far. It ends when none of them is open."""
    while True:
        # A fresh toss each time, not a balanced order: the interval's validity rests on it.
        first, second = coin.sample("AB", 2)
        try:
            run_side(first)
        except JobFault:
            if first == "A":  # That B is broken too matters more to a gate.
                run_side(second)
            raise
        run_side(second)
        if found := compare():
            yield found
        if not any(each.is_open for each in found):
            return


def shuffled_pairs(
    run_side: Callable[[str], float | None], pairing: Pairing, metric: Metric, coin: Random
) -> Iterator[Pairs]:
    """After each pair, all so far. It ends at a verdict, at the budget, or when a side has no value."""
    values: dict[str, list[float | None]] = {"A": [], "B": []}

    def compare() -> list[Pairs]:
        a, b = ([value for value in own if value is not None] for own in values.values())
        return [Pairs(a, b, pairing, metric)] if len(a) == len(b) == len(values["A"]) else []

    return (
        pairs for (pairs,) in tossed_pairs(lambda side: values[side].append(run_side(side)), compare, coin)
    )


def in_order(runs: Sequence[tuple[_Run, float]]) -> list[_Run]:
    ordered = sorted(runs, key=lambda run: run[1])
    return [run.model_copy(update={"age_s": time.monotonic() - ended}) for run, ended in ordered]


def marked(run: _Run, letter: str, pair: int) -> _Run:
    environment = run.environment | {"ab_side": letter, "ab_pair": pair}
    return run.model_copy(update={"side": letter, "environment": environment})


def titled(case: Case) -> dict[str, str]:
    return {letter: f"Side {letter} ({title})" for letter, title in side_titles(case).items()}


class PairProgress:
    """One line for each pair and each wait, in place of every process's steps."""

    def __init__(self, announce: Announce) -> None:
        self.detail = "pair 1"
        self._announce = announce
        self._shown: str | None = None

    def show(self, found: Sequence[Pairs]) -> None:
        so_far = found[0].weigh().estimate
        if len(found) > 1:
            so_far = f"{sum(each.is_open for each in found)} of {len(found)} benchmarks are open"
        self.detail = f"pair {len(found[0].steps) + 1}; {so_far}"

    def __call__(self, phase: Phase, detail: str | None = None) -> None:
        if phase == "cooling":
            self._announce(phase, f"{self.detail}; {detail}" if detail else self.detail)
            self._shown = None
        elif self._shown != self.detail:
            self._announce("measuring", self.detail)
            self._shown = self.detail
