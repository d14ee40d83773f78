"""A paired comparison of two commands, whose output the coordinator reads after each run."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from random import Random

from benchfleet_contract.analysis.paired import Pairs
from benchfleet_contract.analysis.paired_benchmarks import matches, paired
from benchfleet_contract.attempts import Outcome
from benchfleet_contract.commands import ProgramOutput
from benchfleet_contract.errors import InputError, UnavailableError
from benchfleet_contract.sides import sides_that_run
from benchfleet_contract.transfer import Entry
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.shuffling import (
    PairProgress,
    in_order,
    marked,
    titled,
    tossed_pairs,
)
from benchfleet_worker.faults import JobFault, blaming
from benchfleet_worker.programs.command_job import run_program
from benchfleet_worker.storage.cache import ArtifactCache

_MOST_CHARS, _MOST_RESULTS = 16 * 2**20, 100_000
"""In all runs together, which must fit in one request to the coordinator."""
_PATIENCE_S = 300

_Reader = Callable[[ProgramOutput], list[Entry]]


def pair_commands(context: AttemptContext, cache: ArtifactCache, read: _Reader) -> Outcome:
    """It has every run, in the order taken."""
    case, progress = context.case, PairProgress(context.announce)
    sides, titles = sides_that_run(case), titled(case)
    printed: dict[str, list[list[Entry]]] = {letter: [] for letter in sides}
    runs: list[tuple[ProgramOutput, float]] = []

    def run_side(letter: str) -> None:
        side = sides[letter]
        del context.log[:-2]  # The last run's output is enough.
        with blaming(titles[letter]):
            bundle = bundles[side.package] if side.package else None
            output, ended = run_program(replace(context, case=side, announce=progress), bundle)
            runs.append((marked(output, letter, len(printed[letter]) + 1), ended))
            printed[letter].append(_patiently(read, runs[-1][0], context.stop))

    def compare() -> list[Pairs]:
        return [each for each in paired(case, matches(case, printed), len(printed["B"])) if each]

    packages = [side.package for side in sides.values() if side.package]
    with cache.holding(packages, context.stop, context.pushing) as bundles:
        if case.pairing.unmatched:
            run_side("B")
            return Outcome(status="succeeded", outputs=in_order(runs))
        deadline = time.monotonic() + case.pairing.max_time
        for found in tossed_pairs(run_side, compare, Random()):
            chars = sum(len(output.stdout) + len(output.stderr) for output, _ in runs)
            results = sum(len(run) for own in printed.values() for run in own)
            if time.monotonic() >= deadline or chars > _MOST_CHARS or results > _MOST_RESULTS:
                break
            progress.show(found)
    return Outcome(status="succeeded", outputs=in_order(runs))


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
