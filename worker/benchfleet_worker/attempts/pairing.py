"""A paired comparison: both sides staged on one device, then run in shuffled pairs of fresh processes."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import TYPE_CHECKING

from benchfleet_contract.analysis.paired import paired_metric, run_value
from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.attempts import Outcome
from benchfleet_contract.cases import Case
from benchfleet_contract.results import Measurement
from benchfleet_contract.sides import sides_that_run
from benchfleet_worker.attempts.context import Announce, AttemptContext
from benchfleet_worker.attempts.measuring import measure
from benchfleet_worker.attempts.profiling import with_profile
from benchfleet_worker.attempts.shuffling import PairProgress, in_order, marked, shuffled_pairs, titled
from benchfleet_worker.devices.base import kept_awake
from benchfleet_worker.devices.memory import require_memory
from benchfleet_worker.environments.cache import holding_environment
from benchfleet_worker.faults import JobFault, blaming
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


def run_pairs(context: AttemptContext, cache: ArtifactCache) -> Outcome:
    """It has every run, in the order taken."""
    with _staged(context, cache) as sides, kept_awake(context.held.device):
        _take_pairs(context, sides)
        for side in sides.values():
            last, ended = side.runs[-1]
            with blaming(side.title):
                side.runs[-1] = with_profile(last, side.context, side.runner, side.folders), ended
    runs = [run for side in sides.values() for run in side.runs]
    return Outcome(status="succeeded", measurements=in_order(runs))


def _take_pairs(context: AttemptContext, sides: dict[str, _Side]) -> None:
    pairing, progress = context.case.pairing, PairProgress(context.announce)
    deadline, samples = time.monotonic() + pairing.max_time, 0

    def run_side(letter: str) -> float | None:
        nonlocal samples
        side = sides[letter]
        with blaming(side.title):
            run, ended, _ = measure(replace(side.context, announce=progress), side.runner, side.folders)
            if not any(run.samples_ms):
                raise JobFault("It is too quick for the timer, which read 0 every time.")
            run = side.with_accuracy(run, progress)
        side.runs.append((marked(run, letter, len(side.runs) + 1), ended))
        samples += len(run.samples_ms) + len(run.warmup_ms)
        return run_value(side.context.case, run, pairing.metric)

    if pairing.unmatched:
        run_side("B")
        return
    for pairs in shuffled_pairs(run_side, pairing, paired_metric(context.case), Random()):
        if time.monotonic() >= deadline or samples + samples / len(pairs.steps) > _MOST_SAMPLES:
            return
        progress.show([pairs])


@contextmanager
def _staged(context: AttemptContext, cache: ArtifactCache) -> Iterator[dict[str, _Side]]:
    device, home, stop, pushing = context.held.device, context.home, context.stop, context.pushing
    titles, sides = titled(context.case), {}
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


def _lease_for(context: AttemptContext, case: Case) -> AttemptContext:
    if case.iterations is not None or case.min_time is not None:
        return replace(context, case=case)
    return replace(context, case=case.model_copy(update={"min_time": _RUN_S}), max_samples=_RUN_SAMPLES)
