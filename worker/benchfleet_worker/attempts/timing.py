"""The timing policy: how long to warm up, when to batch, how many samples to take, and when to take more.

Agents only run blocks. The device idles between messages, so samples share one with the end of the warm-up.
"""

import math
import time
from dataclasses import dataclass, field, replace

from benchfleet_contract.analysis.shared_core import levelled
from benchfleet_contract.analysis.steadiness import lasting_slowdown, sample_faults
from benchfleet_contract.analysis.sustained import sample_gap_s
from benchfleet_contract.cases import Case
from benchfleet_contract.limits import MAX_SAMPLES
from benchfleet_contract.results import Caveat, ReferenceReading
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_worker.attempts.agent import Agent, Block
from benchfleet_worker.attempts.streams import Window, overlapped

LEAST_WARMUP_S, MOST_WARMUP_S, _WARMUP_SHARE = 0.05, 5.0, 0.02
_REFERENCE_S = 0.005
_EXTENSIONS, _LONGEST_TO_EXTEND_S = 2, 5.0
_STEADY_RATIO, _MOST_RUNS_TO_DOUBLE = 0.96, 250_000
_PAUSES_IN_A_LONG_RUN, _MOST_LEAD_IN_S = 100, 0.25
_SHORT_CALL_NS, _BATCH_NS, _MOST_GROWTH = 50_000, 200_000, 16
_TRIES = 3  # A pause can lengthen one, but hardly all.
_KEPT_CALLS = 1000


@dataclass(frozen=True)
class Plan:
    samples: Block
    warmup_runs: int | None = None
    """None to warm up until steady."""
    least_warmup_s: float = LEAST_WARMUP_S
    streams: int = 1
    may_extend: bool = False

    @property
    def is_plain(self) -> bool:
        """One stream, with every run kept and no meter reading."""
        return self.streams == 1 and not (self.samples.gap_s or self.samples.marked)


@dataclass(frozen=True)
class Times:
    first_run_ms: float | None
    warmup_ms: list[float]
    samples_ms: list[float]
    calls_per_sample: int
    last_block_calls: int
    parts_ms: dict[str, list[float]]
    window: Window | None = None
    references: list[ReferenceReading] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    unsteadiness: list[Caveat] | None = None
    """The faults of these very samples, if they have been judged."""


def plan_for(case: Case, least_warmup_s: float | None = None, max_samples: int = MAX_SAMPLES) -> Plan:
    spec = RUNTIMES.load(case.runtime)
    if case.iterations is not None:
        samples = Block(case.iterations, min(case.iterations, max_samples))
    elif (seconds := case.sustained or case.min_time) is not None:
        # Few runs, or a slow model would far outlast the time.
        samples = Block(3, max_samples, seconds, sample_gap_s(case.sustained or 0))
    elif spec.sample_runs:
        samples = Block(spec.sample_runs, spec.sample_runs)
    else:
        samples = Block(10, max_samples, 1.0)
    usual = spec.warmup_runs
    usual_runs = usual if isinstance(usual, int) else usual.get(case.backend or "")
    streams = case.concurrency or 1
    if streams > 1 and case.iterations is None:
        samples = replace(samples, min_runs=max(samples.min_runs, 3 * streams))
    if least_warmup_s is None:
        least_warmup_s = min(LEAST_WARMUP_S, _WARMUP_SHARE * (case.min_time or math.inf))
    return Plan(samples, usual_runs if case.warmup is None else case.warmup, least_warmup_s, streams)


class Timer:
    """Takes one agent through a plan. `can_batch` is what it said on loading."""

    def __init__(self, agent: Agent, plan: Plan, can_batch: bool | None = None) -> None:
        self._agent, self._plan, self._can_batch = agent, plan, can_batch
        self._warmup_ns: list[int] = []
        self._parts_ns: dict[str, list[int]] = {}
        self._began_ns = self._ended_ns = 0
        self._pause_s = 0.0
        self._window: Window | None = None
        self._references: list[ReferenceReading] = []
        self._reference_s = _REFERENCE_S if plan.is_plain else 0.0

    def measure(self) -> Times:
        times = self._as_planned()
        may_extend = self._plan.may_extend and self._plan.is_plain and self._plan.samples.min_time_s
        return self._extended(times) if may_extend else times

    def _extended(self, times: Times) -> Times:
        """An unsteady run goes on, since a passing disturbance is over sooner than a fresh try would be."""
        length_s = sum(times.samples_ms) * times.calls_per_sample / 1000
        first_ms = whole_ms = levelled(times.samples_ms, times.references)
        count, slowed = len(times.samples_ms) // _EXTENSIONS, None
        for _ in range(_EXTENSIONS):
            faults = sample_faults(whole_ms, None)
            codes = {fault.code for fault in faults}
            has_room = len(times.samples_ms) + count <= self._plan.samples.max_runs
            has_time = length_s <= _LONGEST_TO_EXTEND_S and self._agent.has_time_for(2 * length_s)
            if not ((slowed or codes & {"drift", "noisy"}) and has_room and has_time):
                times = replace(times, unsteadiness=faults)
                break
            times = self._with_more(
                times, Block(1, count, length_s / _EXTENSIONS, reference_s=self._reference_s)
            )
            whole_ms = levelled(times.samples_ms, times.references)
            slowed = lasting_slowdown(first_ms, whole_ms)
        return replace(times, caveats=[slowed] if slowed else [])

    def _with_more(self, times: Times, more: Block) -> Times:
        size, taken = times.calls_per_sample, len(times.samples_ms)
        blocks = [*self._lead_in(int(times.samples_ms[-1] * size * 1e6)), more]
        more_ns = self._run(*(replace(block, batch=size if self._can_batch else 0) for block in blocks))
        return replace(
            times,
            samples_ms=times.samples_ms + [ns / (size * 1e6) for ns in more_ns],
            parts_ms={
                part: ms + [ns / 1e6 for ns in self._parts_ns[part]] for part, ms in times.parts_ms.items()
            },
            references=times.references + self._references_after(taken),
        )

    def _references_after(self, taken: int) -> list[ReferenceReading]:
        return [(taken + place, value) for place, value in self._references]

    def _as_planned(self) -> Times:
        samples = replace(self._plan.samples, reference_s=self._reference_s)
        runs, warmup_ns = self._plan.warmup_runs, self._warmup_ns
        if runs is None:
            self._warm_up_until_steady()
            warm_up = self._lead_in(min(warmup_ns[-_TRIES:]))
        else:
            runs = min(runs * self._plan.streams, MAX_SAMPLES)
            warm_up = [Block(runs, runs)] if runs else []
        first_ns: list[int] = []
        if self._can_batch and runs is not None:
            # These show whether it is short. If not, they are samples, so a slow function gets no extra call.
            tries = min(_TRIES, samples.min_runs, samples.max_runs)
            first_ns, warm_up = self._run(*warm_up, Block(tries, tries, marked=samples.marked)), []
        size = self._batch_size([*warmup_ns[-_TRIES:], *first_ns]) if self._can_batch else 0
        if size > 1:
            batches = [replace(block, batch=size) for block in (*self._lead_in(_BATCH_NS), samples)]
            samples_ns = last_ns = self._run(*batches)
        else:
            rest = _after(samples, first_ns)
            last_ns = self._run(*warm_up, replace(rest, batch=size)) if rest else first_ns
            samples_ns = first_ns + last_ns if rest else first_ns
        size, kept = size or 1, MAX_SAMPLES if self._can_batch is None else runs or _KEPT_CALLS
        return Times(
            first_run_ms=(warmup_ns or first_ns or samples_ns)[0] / 1e6,
            warmup_ms=[ns / 1e6 for ns in warmup_ns[:kept]],
            samples_ms=[ns / (size * 1e6) for ns in samples_ns],
            calls_per_sample=size,
            last_block_calls=size * len(last_ns),
            parts_ms={part: [ns / 1e6 for ns in times] for part, times in self._parts_ns.items()},
            window=self._window,
            references=self._references_after(len(samples_ns) - len(last_ns)),
        )

    def _run(self, *blocks: Block) -> list[int]:
        """The runs of the last. Single runs before it are warm-up."""
        asked = time.monotonic()
        ran, streams = self._agent.run(*blocks), self._plan.streams
        waited_s = time.monotonic() - asked
        if streams > 1:
            merged = [
                overlapped(each, ran[at * streams : (at + 1) * streams]) for at, each in enumerate(blocks)
            ]
            ran, self._window = [whole for whole, _ in merged], merged[-1][1]
        else:
            self._window = Window.of_one(ran[-1])
        self._began_ns, self._ended_ns = self._began_ns or ran[0].began_ns, ran[-1].ended_ns
        self._pause_s = waited_s - (self._ended_ns - ran[0].began_ns) / 1e9
        for block, done in zip(blocks[:-1], ran, strict=False):
            if not block.batch:
                self._warmup_ns += done.runs_ns
        self._parts_ns, self._references = ran[-1].parts_ns, ran[-1].references
        return ran[-1].runs_ns

    def _warm_up_until_steady(self) -> None:
        """The least warm-up, doubled for as long as its later half sets a clearly better time."""
        runs = self._warmup_ns
        runs += self._run(Block(3 * self._plan.streams, min_time_s=self._plan.least_warmup_s))
        while len(runs) <= _MOST_RUNS_TO_DOUBLE:
            half, left_s = (len(runs) + 1) // 2, MOST_WARMUP_S - (self._ended_ns - self._began_ns) / 1e9
            if half == len(runs) or left_s <= 0 or min(runs[half:]) >= _STEADY_RATIO * min(runs[:half]):
                break
            runs += self._run(Block(1, len(runs), left_s))

    def _lead_in(self, run_ns: int) -> list[Block]:
        """Runs that win back the clocks and caches lost in the pause between two messages."""
        has_set_ups = self._can_batch is False  # Each is a longer pause.
        if has_set_ups or run_ns / 1e9 > _PAUSES_IN_A_LONG_RUN * self._pause_s:
            return []
        return [Block(1, min_time_s=min(2 * self._pause_s, _MOST_LEAD_IN_S))]

    def _batch_size(self, latest_ns: list[int]) -> int:
        """1, or for calls so short that reading the clock is much of one, a power of two that lasts."""
        size = 1
        if min(latest_ns) < _SHORT_CALL_NS:
            while (fastest_ns := min(self._run(Block(_TRIES, _TRIES, batch=size)))) < _BATCH_NS:
                size *= min(_MOST_GROWTH, 2 ** math.ceil(math.log2(_BATCH_NS / max(fastest_ns, 1))))
        return size


def _after(block: Block, done_ns: list[int]) -> Block | None:
    """What is left of it."""
    min_runs, max_runs = block.min_runs - len(done_ns), block.max_runs - len(done_ns)
    left_s = block.min_time_s - sum(done_ns) / 1e9
    if max_runs < 1 or (min_runs < 1 and left_s <= 0):
        return None
    return replace(block, min_runs=max(1, min_runs), max_runs=max_runs, min_time_s=max(0, left_s))
