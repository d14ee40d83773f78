"""A paired comparison: both sides staged on one device, then run in shuffled pairs of fresh processes."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import TYPE_CHECKING

from benchfleet_contract.analysis.paired import Pairs, paired_metric, run_value
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.attempts import Phase
from benchfleet_contract.cases import Case
from benchfleet_contract.metrics import Metric
from benchfleet_contract.pairs import Pairing
from benchfleet_contract.results import Measurement
from benchfleet_contract.sides import side_titles, sides_of
from benchfleet_worker.attempts.context import Announce, AttemptContext
from benchfleet_worker.attempts.measuring import measure
from benchfleet_worker.attempts.profiling import with_profile
from benchfleet_worker.devices.base import kept_awake
from benchfleet_worker.environments.cache import holding_environment
from benchfleet_worker.faults import JobFault, LabFault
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


def shuffled_pairs(
    run_side: Callable[[str], float | None], pairing: Pairing, metric: Metric, coin: Random
) -> Iterator[Pairs]:
    """After each pair, all so far. It ends at a verdict, at `max_pairs`, or when a side has no value."""
    values: dict[str, list[float]] = {"A": [], "B": []}
    for count in range(1, pairing.max_pairs + 1):
        # A fresh toss each time, not a balanced order: the interval's validity rests on it.
        for side in coin.sample("AB", 2):
            if (value := run_side(side)) is not None:
                values[side].append(value)
        if any(len(own) < count for own in values.values()):
            return
        yield (pairs := Pairs(values["A"], values["B"], pairing, metric))
        if pairs.is_settled:
            return


def run_pairs(context: AttemptContext, cache: ArtifactCache) -> list[Measurement]:
    """Every run, in the order taken."""
    with _staged(context, cache) as sides, kept_awake(context.held.device):
        _take_pairs(context, sides)
        for side in sides.values():
            last, ended = side.runs[-1]
            with _blaming(side.title):
                side.runs[-1] = with_profile(last, side.context, side.runner, side.folders), ended
    runs = sorted((run for side in sides.values() for run in side.runs), key=lambda run: run[1])
    return [run.model_copy(update={"age_s": time.monotonic() - ended}) for run, ended in runs]


def _take_pairs(context: AttemptContext, sides: dict[str, _Side]) -> None:
    pairing, progress = context.case.pairing, _PairProgress(context.announce)
    deadline, samples = time.monotonic() + pairing.max_time, 0

    def run_side(letter: str) -> float | None:
        nonlocal samples
        side = sides[letter]
        with _blaming(side.title):
            run, ended = measure(replace(side.context, announce=progress), side.runner, side.folders)
            if not any(run.samples_ms):
                raise JobFault("It is too quick for the timer, which read 0 every time.")
            run = side.with_accuracy(run, progress)
        environment = run.environment | {"ab_side": letter, "ab_pair": len(side.runs) + 1}
        side.runs.append((run.model_copy(update={"side": letter, "environment": environment}), ended))
        samples += len(run.samples_ms) + len(run.warmup_ms)
        return run_value(side.context.case, run, pairing.metric)

    for pairs in shuffled_pairs(run_side, pairing, paired_metric(context.case), Random()):
        if time.monotonic() >= deadline or samples + samples / len(pairs.steps) > _MOST_SAMPLES:
            return
        progress.detail = f"pair {len(pairs.steps) + 1}; {pairs.weigh().estimate}"


class _PairProgress:
    """One line for each pair and each wait, in place of every process's steps."""

    def __init__(self, announce: Announce) -> None:
        self.detail = "pair 1"
        self._announce = announce
        self._shown: str | None = None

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
    titles, sides = side_titles(context.case), {}
    with ExitStack() as held:
        for letter, case in sides_of(context.case).items():
            title = f"Side {letter} ({titles[letter]})"
            with _blaming(title):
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


def _lease_for(context: AttemptContext, case: Case) -> AttemptContext:
    if case.iterations is not None or case.min_time is not None:
        return replace(context, case=case)
    return replace(context, case=case.model_copy(update={"min_time": _RUN_S}), max_samples=_RUN_SAMPLES)


@contextmanager
def _blaming(title: str) -> Iterator[None]:
    try:
        yield
    except JobFault as fault:
        raise JobFault(f"{title}: {fault}") from fault
    except LabFault as fault:
        raise LabFault(f"{title}: {fault}") from fault
