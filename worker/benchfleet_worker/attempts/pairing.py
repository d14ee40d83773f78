"""A paired comparison: both sides staged on one device, then run in shuffled pairs of fresh processes."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, TypeVar

from benchfleet_contract.analysis.paired import Pairs, paired_metric, run_value
from benchfleet_contract.analysis.paired_benchmarks import matches, paired
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.attempts import Outcome, Phase
from benchfleet_contract.cases import Case
from benchfleet_contract.commands import COMMAND, ProgramOutput
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.metrics import Metric
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.results import Measurement
from benchfleet_contract.sides import side_titles, sides_that_run
from benchfleet_contract.transfer import Entry
from benchfleet_worker.attempts.context import Announce, AttemptContext
from benchfleet_worker.attempts.measuring import measure
from benchfleet_worker.attempts.profiling import with_profile
from benchfleet_worker.devices.base import kept_awake
from benchfleet_worker.devices.memory import require_memory
from benchfleet_worker.environments.cache import holding_environment
from benchfleet_worker.faults import JobFault, blaming
from benchfleet_worker.programs.command_job import run_program
from benchfleet_worker.runtimes.base import Runner
from benchfleet_worker.runtimes.registry import recipe_for, runner_for
from benchfleet_worker.storage.cache import ArtifactCache
from benchfleet_worker.transports.base import Bundle

if TYPE_CHECKING:
    from benchfleet_worker.answers.accuracy import Scored

# Runs differ from each other by more than a longer one would gain, so many short ones decide sooner.
_RUN_S = 0.1
_RUN_SAMPLES = 2000
_MOST_SAMPLES = 4_000_000
"""In all runs together, which must fit in one request to the coordinator."""
_MOST_CHARS, _MOST_RESULTS = 16 * 2**20, 100_000
"""Likewise, of what commands print."""
_PATIENCE_S = 300

_Run = TypeVar("_Run", Measurement, ProgramOutput)
_Reader = Callable[[ProgramOutput], list[Entry]]


@dataclass
class _Side:
    title: str
    context: AttemptContext
    runner: Runner
    bundles: Mapping[Artifact, Bundle]
    folders: Sequence[str] = ()
    runs: list[tuple[Measurement, float]] = field(default_factory=list)
    """Each with when it ended."""
    scored: "Scored | None" = None

    def with_accuracy(self, run: Measurement, announce: Announce) -> Measurement:
        """It is scored once, after its first run."""
        if not self.context.case.reference:
            return run
        from benchfleet_worker.answers.accuracy import score

        self.scored = self.scored or score(
            replace(self.context, announce=announce), self.runner, self.bundles
        )
        return self.scored.onto(run)


def _tossed_pairs(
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
        pairs for (pairs,) in _tossed_pairs(lambda side: values[side].append(run_side(side)), compare, coin)
    )


def run_pairs(context: AttemptContext, cache: ArtifactCache, read: _Reader) -> Outcome:
    """It has every run, in the order taken."""
    if context.case.runtime == COMMAND:
        return Outcome(status="succeeded", outputs=_in_order(_pair_commands(context, cache, read)))
    with _staged(context, cache) as sides, kept_awake(context.held.device):
        _take_pairs(context, sides)
        for side in sides.values():
            last, ended = side.runs[-1]
            with blaming(side.title):
                side.runs[-1] = with_profile(last, side.context, side.runner, side.folders), ended
    runs = [run for side in sides.values() for run in side.runs]
    return Outcome(status="succeeded", measurements=_in_order(runs))


def _in_order(runs: Sequence[tuple[_Run, float]]) -> list[_Run]:
    ordered = sorted(runs, key=lambda run: run[1])
    return [run.model_copy(update={"age_s": time.monotonic() - ended}) for run, ended in ordered]


def _marked(run: _Run, letter: str, pair: int) -> _Run:
    environment = run.environment | {"ab_side": letter, "ab_pair": pair}
    return run.model_copy(update={"side": letter, "environment": environment})


def _take_pairs(context: AttemptContext, sides: dict[str, _Side]) -> None:
    pairing, progress = context.case.pairing, _PairProgress(context.announce)
    deadline, samples = time.monotonic() + pairing.max_time, 0

    def run_side(letter: str) -> float | None:
        nonlocal samples
        side = sides[letter]
        with blaming(side.title):
            run, ended = measure(replace(side.context, announce=progress), side.runner, side.folders)
            if not any(run.samples_ms):
                raise JobFault("It is too quick for the timer, which read 0 every time.")
            run = side.with_accuracy(run, progress)
        side.runs.append((_marked(run, letter, len(side.runs) + 1), ended))
        samples += len(run.samples_ms) + len(run.warmup_ms)
        return run_value(side.context.case, run, pairing.metric)

    if pairing.unmatched:
        run_side("B")
        return
    for pairs in shuffled_pairs(run_side, pairing, paired_metric(context.case), Random()):
        if time.monotonic() >= deadline or samples + samples / len(pairs.steps) > _MOST_SAMPLES:
            return
        progress.show([pairs])


def _pair_commands(
    context: AttemptContext, cache: ArtifactCache, read: _Reader
) -> list[tuple[ProgramOutput, float]]:
    case, progress = context.case, _PairProgress(context.announce)
    sides, titles = sides_that_run(case), _titles(case)
    printed: dict[str, list[list[Entry]]] = {letter: [] for letter in sides}
    runs: list[tuple[ProgramOutput, float]] = []

    def run_side(letter: str) -> None:
        side = sides[letter]
        del context.log[:-2]  # The last run's output is enough.
        with blaming(titles[letter]):
            bundle = bundles[side.package] if side.package else None
            output, ended = run_program(replace(context, case=side, announce=progress), bundle)
            runs.append((_marked(output, letter, len(printed[letter]) + 1), ended))
            printed[letter].append(_patiently(read, runs[-1][0], context.stop))

    def compare() -> list[Pairs]:
        return [each for each in paired(case, matches(case, printed), len(printed["B"])) if each]

    packages = [side.package for side in sides.values() if side.package]
    with cache.holding(packages, context.stop, context.pushing) as bundles:
        if case.pairing.unmatched:
            run_side("B")
            return runs
        deadline = time.monotonic() + case.pairing.max_time
        for found in _tossed_pairs(run_side, compare, Random()):
            chars = sum(len(output.stdout) + len(output.stderr) for output, _ in runs)
            results = sum(len(run) for own in printed.values() for run in own)
            if time.monotonic() >= deadline or chars > _MOST_CHARS or results > _MOST_RESULTS:
                break
            progress.show(found)
    return runs


def _patiently(read: _Reader, output: ProgramOutput, stop: threading.Event) -> list[Entry]:
    """A coordinator that restarts costs no pairs."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            return read(output)
        except InputError as error:
            raise JobFault(str(error)) from None
        except UnavailableError:
            if time.monotonic() >= deadline or stop.wait(1):
                raise


class _PairProgress:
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


@contextmanager
def _staged(context: AttemptContext, cache: ArtifactCache) -> Iterator[dict[str, _Side]]:
    device, home, stop, pushing = context.held.device, context.home, context.stop, context.pushing
    titles, sides = _titles(context.case), {}
    with ExitStack() as held:
        # B first, so that a gate hears of its failure where both would fail.
        for letter, case in reversed(sides_that_run(context.case).items()):
            with blaming(title := titles[letter]):
                require_memory(case, device)
                artifacts = [case.package] if case.function and case.package else case.artifacts
                bundles = held.enter_context(cache.holding(artifacts, stop, pushing))
                held.enter_context(
                    holding_environment(recipe_for(case, device), home, bundles, stop, pushing)
                )
                sides[letter] = _Side(
                    title, _lease_for(context, case), runner_for(case, device, bundles, home), bundles
                )
        # In one call, or a full device could evict one side to make room for the other.
        wanted = [bundle for side in sides.values() for bundle in side.runner.bundles]
        folders = iter(device.transport.stage(wanted, stop, pushing))
        for side in sides.values():
            side.folders = list(islice(folders, len(side.runner.bundles)))
        yield sides


def _titles(case: Case) -> dict[str, str]:
    return {letter: f"Side {letter} ({title})" for letter, title in side_titles(case).items()}


def _lease_for(context: AttemptContext, case: Case) -> AttemptContext:
    if case.iterations is not None or case.min_time is not None:
        return replace(context, case=case)
    return replace(context, case=case.model_copy(update={"min_time": _RUN_S}), max_samples=_RUN_SAMPLES)
