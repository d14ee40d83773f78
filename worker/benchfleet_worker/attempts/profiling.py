"""The profile pass. It has a process of its own, because profiling slows a model several times over."""

from collections.abc import Sequence
from contextlib import closing

from benchfleet_contract.profiles import OperatorTime
from benchfleet_contract.results import Caveat, Measurement
from benchfleet_worker.attempts.agent import ONE_RUN, Agent, Block
from benchfleet_worker.attempts.context import AttemptContext
from benchfleet_worker.attempts.measuring import timeout_for
from benchfleet_worker.faults import JobFault
from benchfleet_worker.runtimes.base import Inspectable, Runner

MAX_TRACE_BYTES = 64 * 2**20
_MIN_RUNS, _MAX_RUNS = 3, 30
_MAX_EVENTS = 15_000  # One for each node in each run, of about a kilobyte.
_NODES_IF_UNKNOWN = 1000
_TIME_S = 1.0


def profile_pass(context: AttemptContext, runner: Runner, folders: Sequence[str]) -> list[OperatorTime]:
    """Each operator's time, slowest first. Any other agent on the device must have been closed."""
    if not isinstance(runner, Inspectable):
        raise JobFault(f"{context.case.runtime} can't be profiled")
    context.announce("measuring", "profiling")
    timeout_s = timeout_for(context.case)
    with closing(Agent(lambda: runner.launch(folders), timeout_s, context.stop, context.log)) as agent:
        nodes = runner.prepare_profile(agent, folders).loaded.nodes or _NODES_IF_UNKNOWN
        runs = max(_MIN_RUNS, min(_MAX_RUNS, _MAX_EVENTS // nodes))
        agent.run(ONE_RUN, Block(_MIN_RUNS, runs, _TIME_S))
        trace = agent.profile(MAX_TRACE_BYTES)
    return runner.operator_times(trace)


def with_profile(
    measurement: Measurement, context: AttemptContext, runner: Runner, folders: Sequence[str]
) -> Measurement:
    """Adds a profile if the case asks for one. A pass that fails costs a note, not the measurement."""
    if not context.case.profile:
        return measurement
    profile, notes = None, []
    try:
        profile = profile_pass(context, runner, folders)
    except JobFault as fault:
        notes.append(Caveat(code="no_profile", message=f"There is no profile: {fault}"))
    if profile and any(operator.ms is None for operator in profile):
        message = (
            f"The profile places each {measurement.backend} operator but gives it no time, since the runtime "
            "sees only how long it takes to queue. Use the GPU's own profiler, such as Nsight Systems."
        )
        notes.append(Caveat(code="host_side_profile", message=message))
    return measurement.model_copy(update={"profile": profile, "caveats": [*measurement.caveats, *notes]})
