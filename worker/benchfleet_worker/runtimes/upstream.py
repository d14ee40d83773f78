"""Runtimes whose timing is done by an upstream program (docs/design/agents.md#upstream-programs)."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchfleet_contract.artifacts import Artifact
from benchfleet_contract.cases import Case
from benchfleet_worker.attempts.agent import Agent, Block, Exited, Loaded, Marks, Report
from benchfleet_worker.attempts.timing import Plan, Times
from benchfleet_worker.devices.base import LabDevice
from benchfleet_worker.devices.cores import affinity_for
from benchfleet_worker.runtimes.base import Ready
from benchfleet_worker.runtimes.launch import AgentLauncher
from benchfleet_worker.transports.base import Bundle, Process


@dataclass(frozen=True)
class Round:
    """What to have the program do, in as few starts as it needs."""

    warmup: int
    runs: int
    sustained_s: float = 0
    """A program that can should run for this long without a pause, in place of `runs`."""
    marked: bool = False
    """Meters are waiting for the `Marks` of the timed runs."""


@dataclass(frozen=True)
class Timed:
    """What the program said of a round."""

    ready: Ready
    runs_ns: list[int]
    """At least one, without the warm-up."""
    peak_memory_mb: float | None
    parts_ns: dict[str, list[int]] = field(default_factory=dict)
    warmup_ns: list[int] = field(default_factory=list)
    """From the very first run on, if it tells them."""


class UpstreamRunner(ABC):
    """The agent only starts the program, so that all around the timing is as for any other runtime."""

    warmup_runs = 1
    """Where neither the case nor the spec says."""

    def __init__(
        self,
        case: Case,
        device: LabDevice,
        bundles: Mapping[Artifact, Bundle],
        home: Path,
        program: Bundle | str,
        name: str,
    ) -> None:
        """`program` holds the file `name` and its libraries, or is the path of one that the device has."""
        self.case, self.name, self._program = case, name, program
        self.affinity = affinity_for(case, device)
        self.threads = case.threads or (len(self.affinity) if self.affinity else None)
        self._launcher = AgentLauncher(case, device, home, for_programs=True)
        own = [program] if isinstance(program, Bundle) else []
        self.bundles = [bundles[case.model], *self._launcher.bundles, *own]

    @abstractmethod
    def take(self, agent: Agent, folders: Sequence[str], round: Round) -> Timed:
        """By way of `execute`. Raises JobFault if the program fails, or its time is not the backend's."""

    def launch(self, folders: Sequence[str]) -> Process:
        return self._launcher.launch(folders[1:])

    def prepare(self, agent: Agent, folders: Sequence[str]) -> Ready:
        """For checks before the cool-down. The model is loaded after it, by the program."""
        return Ready(Loaded())

    def model_path(self, folders: Sequence[str]) -> str:
        return f"{folders[0]}/{self.case.model.entry}"

    def execute(
        self,
        agent: Agent,
        folders: Sequence[str],
        args: Sequence[str],
        marks: Marks | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Exited:
        program, folder = self._program, None
        if isinstance(program, Bundle):
            folder = folders[1 + len(self._launcher.bundles)]
            program = f"{folder}/{self.name}"
        return agent.execute([program, *args], marks, env=env, libraries=folder, affinity=self.affinity)

    def time(self, agent: Agent, folders: Sequence[str], plan: Plan) -> tuple[Ready, Times, Report]:
        """One round, unless the plan is for a time, which only the runs so far can turn into a count."""
        block = plan.samples
        warmup = self.warmup_runs if plan.warmup_runs is None else plan.warmup_runs
        rounds: list[Timed] = []
        runs_ns: list[int] = []
        # Loading lies between two rounds, so a meter reads only the last, which must fill the time.
        is_metered = bool(self.case.energy and block.marked and not self.case.sustained)
        began, left_s = time.monotonic(), block.min_time_s
        while runs := _runs_left(block, runs_ns, left_s, is_metered):
            sustained_s = max(0, left_s) if self.case.sustained else 0
            rounds.append(self.take(agent, folders, Round(warmup, runs, sustained_s, block.marked)))
            runs_ns += rounds[-1].runs_ns
            spent_s = time.monotonic() - began if self.case.sustained else sum(runs_ns) / 1e9
            left_s = block.min_time_s - spent_s
            if is_metered and sum(rounds[-1].runs_ns) < block.min_time_s * 1e9:
                left_s = block.min_time_s
        first, kept = rounds[0], _kept(block, runs_ns)
        parts_ns = {part: [ns for each in rounds for ns in each.parts_ns[part]] for part in first.parts_ns}
        from_start_ns = first.warmup_ns if warmup else runs_ns
        times = Times(
            first_run_ms=from_start_ns[0] / 1e6 if from_start_ns else None,
            warmup_ms=[ns / 1e6 for ns in first.warmup_ns],
            samples_ms=[runs_ns[at] / 1e6 for at in kept],
            calls_per_sample=1,
            last_block_calls=len(rounds[-1].runs_ns),
            parts_ms={part: [own[at] / 1e6 for at in kept] for part, own in parts_ns.items()},
        )
        environment = {**self._launcher.environment, "agent": self.name, **first.ready.environment}
        if self.affinity:
            environment |= {"affinity": list(self.affinity), "threads": self.threads}
        peak_mb = max(filter(None, (each.peak_memory_mb for each in rounds)), default=None)
        return replace(first.ready, environment=environment), times, Report(peak_memory_mb=peak_mb)


def _runs_left(block: Block, done_ns: Sequence[int], left_s: float, is_metered: bool) -> int:
    lacking, spent_ns = block.min_runs - len(done_ns), sum(done_ns)
    if spent_ns and left_s > 0:
        # A tenth more, since falling short would cost another load.
        lacking = max(lacking, math.ceil(1.1 * left_s * 1e9 * len(done_ns) / spent_ns))
    if is_metered and done_ns and block.gap_s:
        return max(0, lacking)
    # A sustained run is thinned afterwards, so it isn't over at `max_runs`.
    return max(0, min(lacking, block.max_runs - (0 if block.gap_s else len(done_ns))))


def _kept(block: Block, runs_ns: Sequence[int]) -> list[int]:
    """As an agent applies `gap_s`."""
    kept: list[int] = []
    start_ns = 0
    for at, ns in enumerate(runs_ns):
        if start_ns >= len(kept) * block.gap_s * 1e9:
            kept.append(at)
        start_ns += ns
    return kept[: block.max_runs]
