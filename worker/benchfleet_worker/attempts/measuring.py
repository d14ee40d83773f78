"""One agent process, one measurement."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from pydantic import JsonValue

from benchfleet_contract.analysis.shared_core import sharing_notes
from benchfleet_contract.cases import Case
from benchfleet_contract.results import Caveat, Measurement, read_values
from benchfleet_contract.runtimes import RUNTIMES
from benchfleet_worker.attempts.agent import ONE_RUN, Agent, Output
from benchfleet_worker.attempts.cold_starts import ColdStarts
from benchfleet_worker.attempts.conditioning import cool_down
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.timing import Plan, Timer, plan_for
from benchfleet_worker.devices.base import Gpu
from benchfleet_worker.faults import JobFault
from benchfleet_worker.meters.metering import Meters
from benchfleet_worker.runtimes.base import Inspectable, Runner, TimesItself

_NEVER_FP16 = {"wasm", "webgl"}
_UP_TO_THE_DEVICE = {"cpu", "xnnpack", "nnapi"}
DEFAULT_TIMEOUT_S = 600.0


class Measured(NamedTuple):
    run: Measurement
    ended: float
    """By the monotonic clock."""
    unsteadiness: list[Caveat] | None = None
    """As in `Times`."""


def timeout_for(case: Case) -> float:
    return case.timeout or DEFAULT_TIMEOUT_S + (case.sustained or case.min_time or 0)


def measure(context: AttemptContext, runner: Runner, folders: Sequence[str]) -> Measured:
    case, device = context.case, context.held.device
    gpu_memory_mb: list[float] = []

    def meanwhile() -> None:
        watch.meanwhile()
        if isinstance(device, Gpu) and (held_mb := device.memory_mb(agent.process)):
            gpu_memory_mb.append(held_mb)

    def start_agent() -> Agent:
        return Agent(lambda: runner.launch(folders), timeout_for(case), context.stop, context.log)

    cold_starts = ColdStarts(context, runner, folders, timeout_for(case))
    context.announce("loading")
    # Before the cool-down, because asking a phone about itself is work for it.
    environment = device.environment()
    with closing(start_agent()) as agent, closing(Meters(case, context.held, context.stop)) as meters:
        meters.before_loading()
        with agent.loading_with({"streams": case.concurrency}):
            ready = runner.prepare(agent, folders)
        if not isinstance(runner, TimesItself):
            _require_pinned(case, ready.loaded.runtime_version)
        meters.after_loading(agent.process, loads_again=isinstance(runner, TimesItself))
        watch = cool_down(context, agent.process)
        context.announce("measuring")
        agent.meanwhile = meanwhile
        plan = _plan(context, agent, meters)
        if isinstance(runner, TimesItself):
            ready, times, report = runner.time(agent, folders, plan)
            ended = time.monotonic()
            _require_pinned(case, ready.loaded.runtime_version)
        else:
            times = Timer(agent, plan, ready.loaded.can_batch).measure()
            ended = time.monotonic()
            report = agent.report(times.first_run_ms or 0, median_low(times.samples_ms))
        agent.meanwhile = None
        conditions = watch.finish()
        window = times.window if case.concurrency else None
        calls, runs_per_s = (
            (window.requests, window.requests_per_s) if window else (times.last_block_calls, None)
        )
        metered = meters.read(calls, times.samples_ms, ready.requests_per_run, runs_per_s)
        outputs = fetch_outputs(runner, agent)
    environment = environment | meters.environment | check_outputs(runner, folders, outputs, start_agent)
    if window:
        environment |= window.environment
    if ready.loaded.can_batch is not None:
        environment["calls_per_sample"] = times.calls_per_sample
    assert case.backend is not None
    values, missing = read_values(case.metrics, report.returned)
    measurement = Measurement(
        backend=case.backend,
        runtime_version=ready.loaded.runtime_version,
        samples_ms=times.samples_ms,
        warmup_ms=times.warmup_ms,
        parts_ms=times.parts_ms,
        references=times.references,
        load_ms=ready.loaded.load_ms,
        first_run_ms=times.first_run_ms,
        peak_memory_mb=report.peak_memory_mb,
        peak_gpu_memory_mb=report.peak_gpu_memory_mb or max(gpu_memory_mb, default=None),
        inputs_per_run=ready.inputs_per_run,
        items_per_run=ready.items_per_run,
        requests_per_run=ready.requests_per_run,
        runs_per_s=runs_per_s,
        metrics=values,
        metered=metered,
        cooldown_s=watch.cooldown_s,
        conditions=conditions,
        environment=ready.loaded.environment | report.environment | environment | ready.environment,
        caveats=[
            *ready.caveats,
            *report.caveats,
            *times.caveats,
            *sharing_notes(times.samples_ms, times.references),
            *missing,
            *(window.caveats(plan.streams, case.backend) if window else ()),
            *meters.caveats,
            *watch.caveats,
            *precision_caveats(case, device.transport.platform.arch, ready.loaded.cpu_fallback_nodes),
        ],
    )
    return Measured(cold_starts.added_to(measurement), ended, times.unsteadiness)


def _plan(context: AttemptContext, agent: Agent, meters: Meters) -> Plan:
    """The meters bracket the block of samples alone. Without any, the agent is silent until it is over."""
    plan = plan_for(context.case, context.least_warmup_s, context.max_samples)
    if meters:
        samples = meters.fitted(plan.samples, context.max_samples)
        agent.allow(samples.min_time_s - plan.samples.min_time_s)
        plan = replace(plan, samples=samples)
        agent.on_event = {"began": meters.start, "ended": meters.stop}
    return replace(plan, may_extend=context.may_extend)


def fetch_outputs(runner: Runner, agent: Agent) -> list[Output]:
    """Call it once `agent` has measured. Without a check there is nothing to fetch."""
    checker = runner.checker if isinstance(runner, Inspectable) else None
    return checker.fetch(agent) if checker else []


def check_outputs(
    runner: Runner, folders: Sequence[str], outputs: Sequence[Output], start_agent: Callable[[], Agent]
) -> dict[str, JsonValue]:
    """What a pass adds to the environment. Call it once the timed agent is closed: a phone runs only one."""
    if not isinstance(runner, Inspectable) or (checker := runner.checker) is None:
        return {}

    def run_on_cpu() -> list[Output]:
        try:
            with closing(start_agent()) as agent:
                runner.prepare_reference(agent, folders)
                agent.run(ONE_RUN)
                return checker.fetch(agent)
        except JobFault as fault:
            raise JobFault(f"The CPU backend gave no outputs to check against: {fault}") from fault

    return {"output_checks": checker.check(outputs, run_on_cpu)}


def precision_caveats(case: Case, arch: str, cpu_fallback_nodes: int | None) -> list[Caveat]:
    if not case.operation or not case.operation.fp16:
        return []
    backend = "cpu" if cpu_fallback_nodes and case.runtime == "onnxruntime" else case.backend
    if backend in _NEVER_FP16 or (backend == "cpu" and arch == "x86_64"):
        message = f"The {backend} backend casts fp16 to fp32 and back here, so this is no fp16 arithmetic."
        return [Caveat(code="fp16_as_fp32", message=message)]
    if backend in _UP_TO_THE_DEVICE:
        message = f"The {backend} backend casts fp16 to fp32 where it lacks a kernel, and doesn't say if so."
        return [Caveat(code="fp16_unverified", message=message)]
    return []


def _require_pinned(case: Case, ran: str | None) -> None:
    if case.runtime_version and not RUNTIMES.load(case.runtime).is_release(case.runtime_version, ran or ""):
        found = f"is {ran}" if ran else "does not give its version"
        raise JobFault(
            f"The job pins {case.runtime} {case.runtime_version}, but the one that loaded {found}. "
            "PYTHONPATH or LD_PRELOAD on the worker can put another in its place."
        )
